//! Partial order sampling (Yuan, Yang and Gu, CAV 2018).
//!
//! The access that each thread is about to make has a random priority, and the highest goes first. The accesses that
//! conflict with it then get new priorities. So one that has lost keeps waiting through steps that do not concern it, and
//! has a fresh chance after each that does.

use super::policy::Policy;
use super::wait::ThreadId;
use ndwasm_model::scramble;
use std::collections::VecDeque;

/// It gives way to the baseline's order after this many switches, so that a world that fails is quick to reduce.
const MOST_SWITCHES: u32 = 500;

#[derive(Clone, Copy, Default)]
struct NextAccess {
    address: u64,
    writes: bool,
    /// Negative only for a thread that has used up its slice.
    priority: i64,
}

#[derive(Default)]
pub struct Pos {
    seed: u32,
    draws: u32,
    switches: u32,
    lowest: i64,
    by_thread: Vec<NextAccess>,
}

impl Pos {
    pub fn new(seed: u32) -> Pos {
        Pos { seed, ..Pos::default() }
    }

    fn redraw(&mut self, thread: ThreadId) {
        self.draws = self.draws.wrapping_add(1);
        self.by_thread[thread].priority =
            (scramble(u64::from(self.seed) << 32 | u64::from(self.draws)) >> 1) as i64;
    }
}

impl Policy for Pos {
    fn thread_added(&mut self, thread: ThreadId, _: u32) {
        self.by_thread.resize(self.by_thread.len().max(thread + 1), NextAccess::default());
        self.redraw(thread);
    }

    fn note_access(&mut self, current: ThreadId, address: u64, writes: bool, ready: &VecDeque<ThreadId>) {
        let made =
            std::mem::replace(&mut self.by_thread[current], NextAccess { address, writes, priority: 0 });
        self.redraw(current);
        for thread in ready {
            let next = self.by_thread[*thread];
            if next.address == made.address && made.address != 0 && (next.writes || made.writes) {
                self.redraw(*thread);
            }
        }
    }

    fn at_point(&mut self, _: u64, current: ThreadId, ready: &VecDeque<ThreadId>) -> Option<ThreadId> {
        let priority = |thread: ThreadId| self.by_thread[thread].priority;
        let higher = self.pick(ready).filter(|highest| priority(*highest) > priority(current));
        self.switches += u32::from(higher.is_some());
        higher
    }

    fn slice_ended(&mut self, current: ThreadId) {
        self.lowest -= 1;
        self.by_thread[current].priority = self.lowest;
    }

    fn pick(&self, ready: &VecDeque<ThreadId>) -> Option<ThreadId> {
        let ready = ready.iter().copied().filter(|_| self.switches < MOST_SWITCHES);
        ready.max_by_key(|thread| self.by_thread[*thread].priority)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In how many of 10,000 runs a write to address 1 waits until another thread has written to all of `addresses`.
    fn times_last(addresses: &[u64]) -> usize {
        let is_last = |seed: &u32| {
            let (mut policy, ready) = (Pos::new(*seed), VecDeque::from([1]));
            (0..2).for_each(|thread| policy.thread_added(thread, 0));
            policy.note_access(1, 1, true, &VecDeque::new());
            addresses.iter().all(|address| {
                policy.note_access(0, *address, true, &ready);
                policy.at_point(0, 0, &ready).is_none()
            })
        };
        (0..10_000).filter(is_last).count()
    }

    /// The paper's point: a coin for each step would give 1 in 512 for both.
    #[test]
    fn an_access_waits_through_nine_others_one_time_in_ten_unless_they_conflict_with_it() {
        assert!((900..1_100).contains(&times_last(&[2; 9])));
        assert!((5..40).contains(&times_last(&[1; 9])));
    }
}
