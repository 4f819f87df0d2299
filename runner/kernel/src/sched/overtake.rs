//! Lets other threads overtake one at a single access, and then switches straight back.
//!
//! That is the schedule of a check that is out of date when it is acted on, as in a lost wakeup. Where the baseline has the
//! change before the check, the act is on a branch that it never takes, so no switch can be aimed there by its number.

use super::policy::Policy;
use super::wait::ThreadId;
use std::collections::VecDeque;

/// How often the overtaken thread is put first. It may have to wait for the other to leave a lock, and an async lock has
/// further locks inside.
const MOST_SWITCHES_BACK: u32 = 12;

#[derive(Clone, Copy, Default)]
struct Access {
    address: u64,
    writes: bool,
}

impl Access {
    fn conflicts_with(self, other: Access) -> bool {
        self.address == other.address && (self.writes || other.writes)
    }
}

#[derive(Clone, Copy)]
enum Stage {
    Before,
    Waiting { thread: ThreadId, access: Access },
    Overtaken { thread: ThreadId, switches: u32 },
    Over,
}

pub struct Overtake {
    point: u64,
    /// How many more conflicting accesses are to come first.
    accesses: u32,
    stage: Stage,
    /// What the current thread is about to do.
    next: Access,
}

impl Overtake {
    pub fn new(point: u64, accesses: u32) -> Overtake {
        Overtake { point, accesses, stage: Stage::Before, next: Access::default() }
    }
}

impl Policy for Overtake {
    fn thread_added(&mut self, _: ThreadId, _: u32) {}

    fn note_access(&mut self, _: ThreadId, address: u64, writes: bool, _: &VecDeque<ThreadId>) {
        self.next = Access { address, writes };
    }

    fn at_point(&mut self, point: u64, current: ThreadId, ready: &VecDeque<ThreadId>) -> Option<ThreadId> {
        match self.stage {
            Stage::Before if point == self.point => {
                self.stage = Stage::Waiting { thread: current, access: self.next };
                return self.pick(ready);
            }
            // It runs again because no other thread could.
            Stage::Waiting { thread, .. } if thread == current => self.stage = Stage::Over,
            Stage::Waiting { thread, access } if access.conflicts_with(self.next) => {
                self.accesses = self.accesses.saturating_sub(1);
                if self.accesses == 0 {
                    self.stage = Stage::Overtaken { thread, switches: 0 };
                }
            }
            Stage::Overtaken { thread, switches }
                if switches < MOST_SWITCHES_BACK && ready.contains(&thread) =>
            {
                self.stage = Stage::Overtaken { thread, switches: switches + 1 };
                return Some(thread);
            }
            _ => {}
        }
        None
    }

    /// A thread that spins may be waiting for the one that is kept back.
    fn slice_ended(&mut self, _: ThreadId) {
        if matches!(self.stage, Stage::Waiting { .. }) {
            self.stage = Stage::Over;
        }
    }

    fn pick(&self, ready: &VecDeque<ThreadId>) -> Option<ThreadId> {
        let Stage::Waiting { thread, .. } = self.stage else { return None };
        ready.iter().copied().find(|it| *it != thread)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLAG: u64 = 8;
    const OTHER: u64 = 16;

    /// Thread 0 is kept back from an access to the flag, and thread 1 runs.
    fn waiting(writes: bool, accesses: u32) -> Overtake {
        let (mut policy, ready) = (Overtake::new(7, accesses), VecDeque::from([1, 2]));
        policy.note_access(0, FLAG, writes, &ready);
        assert_eq!([6, 7].map(|point| policy.at_point(point, 0, &ready)), [None, Some(1)]);
        policy
    }

    /// The steps of thread 1 before which thread 0 is to run.
    fn switches(mut policy: Overtake, steps: &[(u64, bool)]) -> Vec<usize> {
        let ready = VecDeque::from([2, 0]);
        let switches_back = |step: &usize| {
            policy.note_access(1, steps[*step].0, steps[*step].1, &ready);
            policy.at_point(1 << 32 | *step as u64, 1, &ready) == Some(0)
        };
        (0..steps.len()).filter(switches_back).collect()
    }

    #[test]
    fn the_switches_back_begin_just_after_enough_conflicts_and_are_few() {
        let steps = [(OTHER, true), (FLAG, false), (OTHER, true), (FLAG, true), (OTHER, false), (FLAG, true)];
        assert_eq!(switches(waiting(true, 1), &steps), [2, 3, 4, 5]);
        assert_eq!(switches(waiting(true, 2), &steps), [4, 5]);
        assert_eq!(switches(waiting(false, 1), &steps), [4, 5]);
        assert_eq!(switches(waiting(true, 1), &[(FLAG, true); 100]).len(), MOST_SWITCHES_BACK as usize);
    }

    #[test]
    fn the_thread_is_passed_over_only_until_another_spins() {
        let (mut policy, ready) = (waiting(true, 1), VecDeque::from([0, 2]));
        assert_eq!(policy.pick(&ready), Some(2));
        policy.slice_ended(1);
        assert_eq!(policy.pick(&ready), None);
    }
}
