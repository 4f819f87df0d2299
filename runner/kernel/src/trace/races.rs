//! Finds data races: two accesses to the same plain memory, one of them a write, with no order between them.
//!
//! Order is tracked with vector clocks, as in FastTrack (Flanagan and Freund, PLDI 2009). A race is no finding. It only
//! makes its accesses scheduling points, so an order that is missed here costs some worlds and raises no alarm.

use super::event::{AccessKind, Event, Origin, PlainAccess, Resource, Stack};
use super::stream::Reader;
use crate::sched::wait::ThreadId;
use std::collections::{BTreeMap, BTreeSet};

/// Memory is tracked in words of this many bytes.
const WORD: u64 = 8;
/// How many earlier accesses to one word are remembered.
const MOST_USES_OF_A_WORD: usize = 8;
/// Each race costs a backtrace.
const MOST_RACES: usize = 256;
/// No more words and atomics than this are tracked, and no threads after these, which bounds the memory.
const MOST_ADDRESSES: usize = 1 << 16;
const MOST_THREADS: usize = 256;

/// By thread: up to which of its steps all is known to come before.
#[derive(Clone, Default)]
struct Clock(Vec<u32>);

impl Clock {
    fn of(&self, thread: ThreadId) -> u32 {
        self.0.get(thread).copied().unwrap_or(0)
    }

    fn tick(&mut self, thread: ThreadId) {
        self.0.resize(self.0.len().max(thread + 1), 0);
        self.0[thread] = self.0[thread].saturating_add(1);
    }

    fn join(&mut self, other: &Clock) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own = *other.max(own));
    }
}

#[derive(Default)]
struct ThreadState {
    clock: Clock,
    /// What a runtime locks to start a thread would order it after all that have ended, and hide their races. So a thread
    /// acquires nothing until it has come to a real scheduling point.
    has_begun: bool,
    /// An access is announced before it is made, and other threads may run between. So this is acquired at the next event.
    announced: Option<u64>,
}

/// One earlier access to a word.
struct Use {
    thread: ThreadId,
    step: u32,
    id: u32,
    /// A bit for each byte.
    bytes: u8,
    writes: bool,
}

/// What one run has shown. Accesses are named by their ids.
#[derive(Clone, Debug, Default)]
pub struct Races {
    /// The two accesses of each race, with the stack of the later one.
    pub unordered: BTreeMap<[u32; 2], Stack>,
    /// The accesses that conflict with another thread's, in order or not. In another schedule they may race.
    pub conflicting: BTreeSet<u32>,
}

#[derive(Default)]
pub struct RaceDetector {
    pub found: Races,
    without_stack: Vec<[u32; 2]>,
    threads: BTreeMap<ThreadId, ThreadState>,
    /// By atomic or channel: all that came before its writes.
    released: BTreeMap<u64, Clock>,
    words: BTreeMap<u64, Vec<Use>>,
}

impl RaceDetector {
    fn synchronise(&mut self, thread: ThreadId, key: u64, kind: AccessKind) {
        let state = self.threads.entry(thread).or_default();
        state.announced = state.has_begun.then_some(key);
        if kind == AccessKind::Write
            && (self.released.len() < MOST_ADDRESSES || self.released.contains_key(&key))
        {
            self.released.entry(key).or_default().join(&state.clock);
            state.clock.tick(thread);
        }
    }

    fn access(&mut self, thread: ThreadId, PlainAccess { id, address, bytes, kind }: PlainAccess) {
        if self.words.len() == MOST_ADDRESSES && !self.words.contains_key(&(address / WORD)) {
            return;
        }
        let (clock, writes) = (&self.threads.entry(thread).or_default().clock, kind == AccessKind::Write);
        // The part of an unaligned access that lies in the next word is left out.
        let bytes = (((1_u32 << bytes.min(8)) - 1) << (address % WORD)) as u8;
        let uses = self.words.entry(address / WORD).or_default();
        for earlier in uses.iter().filter(|it| it.bytes & bytes != 0 && (it.writes || writes)) {
            let pair = [earlier.id, id];
            if earlier.thread != thread && self.found.conflicting.len() < MOST_RACES {
                self.found.conflicting.extend(pair);
            }
            if earlier.step > clock.of(earlier.thread)
                && self.found.unordered.len() < MOST_RACES
                && !self.found.unordered.contains_key(&pair)
            {
                self.found.unordered.insert(pair, Stack::default());
                self.without_stack.push(pair);
            }
        }
        uses.retain(|it| (it.thread, it.id, it.bytes) != (thread, id, bytes));
        uses.drain(..(uses.len() + 1).saturating_sub(MOST_USES_OF_A_WORD));
        uses.push(Use { thread, step: clock.of(thread), id, bytes, writes });
    }
}

impl Reader for RaceDetector {
    fn read(&mut self, origin: Origin, event: &Event) {
        let thread = origin.actor.thread;
        if thread >= MOST_THREADS {
            return;
        }
        let state = self.threads.entry(thread).or_default();
        if matches!(event, Event::Synchronises { .. } | Event::Plain(_) | Event::Spawned(_))
            && let Some(released) = state.announced.take().and_then(|key| self.released.get(&key))
        {
            state.clock.join(released);
        }
        match *event {
            Event::Access { .. } => state.has_begun = true,
            Event::Synchronises { resource: it @ (Resource::Memory { .. } | Resource::Channel(_)), kind } => {
                self.synchronise(thread, it.key(), kind);
            }
            Event::Plain(access) => self.access(thread, access),
            Event::Spawned(child) if child < MOST_THREADS => {
                let mut clock = state.clock.clone();
                state.clock.tick(thread);
                state.has_begun = true;
                clock.tick(child);
                self.threads.insert(child, ThreadState { clock, ..ThreadState::default() });
            }
            Event::Allocated(ref block) if !block.is_empty() => {
                self.words
                    .extract_if(block.start / WORD..block.end.div_ceil(WORD), |_, _| true)
                    .for_each(drop);
            }
            Event::Stack(stack) => {
                self.found.unordered.extend(self.without_stack.drain(..).map(|pair| (pair, stack.clone())))
            }
            _ => {}
        }
    }

    fn wants_stack(&self) -> bool {
        !self.without_stack.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::event::{Actor, Region};
    use AccessKind::{Read, Write};
    use ndwasm_model::Requester;

    fn plain(address: u64, bytes: u8, kind: AccessKind) -> Event<'static> {
        Event::Plain(PlainAccess { id: address as u32, address, bytes, kind })
    }

    fn atomic(address: u64, kind: AccessKind) -> Event<'static> {
        Event::Synchronises { resource: Resource::Memory { address, region: Region::Other }, kind }
    }

    /// Whether these events race, after thread 0 has spawned threads 1 and 2 and both have begun.
    fn race<const N: usize>(events: [(ThreadId, Event); N]) -> bool {
        let begin = || Event::Access { resource: Resource::ThreadLife, kind: Write, deviates: false };
        let start = [(0, Event::Spawned(1)), (0, Event::Spawned(2)), (1, begin()), (2, begin())];
        let mut detector = RaceDetector::default();
        for (thread, event) in start.into_iter().chain(events) {
            detector.read(
                Origin { actor: Actor { thread, is_other_test: false }, requester: Requester::TEST },
                &event,
            );
        }
        !detector.found.unordered.is_empty()
    }

    #[test]
    fn a_race_takes_two_threads_a_write_and_a_common_byte() {
        assert!(race([(1, plain(8, 4, Write)), (2, plain(11, 1, Read))]));
        assert!(race([(1, plain(8, 8, Read)), (0, plain(8, 8, Write))]));
        assert!(!race([(1, plain(8, 4, Write)), (2, plain(12, 4, Write))]));
        assert!(!race([(1, plain(8, 4, Read)), (2, plain(8, 4, Read))]));
        assert!(!race([(1, plain(8, 4, Write)), (1, plain(8, 4, Write))]));
    }

    #[test]
    fn a_spawn_the_same_lock_or_a_new_allocation_gives_an_order() {
        let write = || plain(8, 8, Write);
        assert!(!race([(1, write()), (1, Event::Spawned(3)), (3, write())]));
        assert!(race([(1, Event::Spawned(3)), (1, write()), (3, write())]));
        assert!(!race([(1, write()), (1, atomic(64, Write)), (2, atomic(64, Read)), (2, write())]));
        assert!(race([(1, write()), (1, atomic(64, Write)), (2, atomic(72, Write)), (2, write())]));
        assert!(!race([(1, write()), (2, Event::Allocated(8..16)), (2, write())]));
    }

    #[test]
    fn a_thread_that_is_switched_out_before_it_locks_sees_the_unlock_that_comes_between() {
        let write = || plain(8, 8, Write);
        assert!(!race([(2, atomic(64, Write)), (1, write()), (1, atomic(64, Write)), (2, write())]));
    }
}
