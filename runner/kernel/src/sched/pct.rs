//! Scheduling by priorities, for probabilistic concurrency testing (Burckhardt and others, ASPLOS 2010).
//!
//! Each thread gets a random priority, and the ready thread with the highest one runs. At each of a few change points
//! the running thread drops below all others. With n threads, k points and d - 1 random change points, one run finds a
//! bug that needs d orderings with a probability of at least 1 / (n k^(d-1)). The model's `strategies/pct.rs` draws the
//! seed and the change points.

use super::policy::Policy;
use super::wait::ThreadId;
use ndwasm_model::scramble;
use std::collections::VecDeque;

pub struct Pct {
    seed: u32,
    change_points: Vec<u64>,
    /// By thread. A first priority is never negative, and a lowered one always is.
    priorities: Vec<i64>,
    lowest: i64,
}

impl Pct {
    pub fn new(seed: u32, change_points: Vec<u64>) -> Pct {
        Pct { seed, change_points, priorities: Vec::new(), lowest: 0 }
    }

    fn demote(&mut self, thread: ThreadId) {
        self.lowest -= 1;
        self.priorities[thread] = self.lowest;
    }
}

impl Policy for Pct {
    fn thread_added(&mut self, thread: ThreadId, name: u32) {
        self.priorities.resize(self.priorities.len().max(thread + 1), 0);
        self.priorities[thread] = (scramble(u64::from(self.seed) << 32 | u64::from(name)) >> 1) as i64;
    }

    fn at_point(&mut self, point: u64, current: ThreadId, ready: &VecDeque<ThreadId>) -> Option<ThreadId> {
        if self.change_points.contains(&point) {
            self.demote(current);
        }
        self.pick(ready).filter(|highest| self.priorities[*highest] > self.priorities[current])
    }

    /// Otherwise a thread that spins with the highest priority would starve the one that it waits for.
    fn slice_ended(&mut self, current: ThreadId) {
        self.demote(current);
    }

    fn pick(&self, ready: &VecDeque<ThreadId>) -> Option<ThreadId> {
        ready.iter().copied().max_by_key(|thread| self.priorities[*thread])
    }
}

/// The three bugs with which the paper explains depth, and its example against a scheduler that tosses a coin at each step.
#[cfg(test)]
mod tests {
    use super::*;
    use crate::sched::run_queue::{RunQueue, State};
    use crate::sched::wait::{WaitReason, WakeCause};
    use Step::{Lock, Require, ReturnUnless, Set, Unlock, Work};

    const SEEDS: u32 = 200;

    /// One step of a thread, on one flag and two locks.
    #[derive(Clone, Copy)]
    enum Step {
        Work,
        Set(bool),
        ReturnUnless,
        /// The bug shows unless the flag is set.
        Require,
        Lock(usize),
        Unlock(usize),
    }

    /// Whether a step's requirement fails or the threads deadlock. There is a scheduling point before each step.
    fn goes_wrong(threads: [&[Step]; 2], mut flag: bool, mut policy: Pct) -> bool {
        let (mut queue, mut left, mut locked) = (RunQueue::default(), threads, [false; 2]);
        queue.add();
        (0..2).for_each(|thread| policy.thread_added(thread, thread as u32));
        for point in 0.. {
            let Some(running) = queue.current() else { break };
            if let Some(higher) = policy.at_point(point, running, queue.ready()) {
                queue.stop_current(State::Runnable);
                queue.run(Some(higher));
            }
            let thread = queue.current().unwrap();
            let (step, mut rest) = left[thread].split_first().unwrap();
            match *step {
                Work => {}
                Set(value) => flag = value,
                ReturnUnless => rest = if flag { rest } else { &[] },
                Require if flag => {}
                Require => return true,
                Lock(lock) if locked[lock] => {
                    queue.stop_current(State::Blocked { reason: WaitReason::Futex(0), deadline: None });
                    queue.run(policy.pick(queue.ready()));
                    continue;
                }
                Lock(lock) => locked[lock] = true,
                Unlock(lock) => {
                    locked[lock] = false;
                    let waiter = queue.waiting().next().map(|(waiter, _)| waiter);
                    waiter.into_iter().for_each(|waiter| queue.wake(waiter, WakeCause::Notified));
                }
            }
            left[thread] = rest;
            if rest.is_empty() {
                queue.stop_current(State::Exited);
                queue.run(policy.pick(queue.ready()));
            }
        }
        queue.waiting().next().is_some()
    }

    /// The share of runs that go wrong with no change point, and with one. Also gives the number of steps.
    fn rates(threads: [&[Step]; 2], flag: bool) -> ([f64; 2], f64) {
        let steps = (threads[0].len() + threads[1].len()) as u64;
        let share = |changes: Vec<Vec<u64>>| {
            let runs =
                changes.iter().flat_map(|points| (0..SEEDS).map(|seed| Pct::new(seed, points.clone())));
            let wrong = runs.map(|policy| u32::from(goes_wrong(threads, flag, policy))).sum::<u32>();
            f64::from(wrong) / f64::from(SEEDS) / changes.len() as f64
        };
        ([share(vec![vec![]]), share((0..steps).map(|point| vec![point]).collect())], steps as f64)
    }

    /// The paper's bound holds for the mean over all seeds, so a sample of them gets some room.
    #[track_caller]
    fn assert_meets(rate: f64, bound: f64) {
        assert!(rate >= 0.8 * bound, "{rate} is below {bound}");
    }

    #[test]
    fn a_use_before_initialisation_has_depth_one() {
        let ([rate, _], _) = rates([&[Work, Set(true)], &[Work, Require]], false);
        assert_meets(rate, 1.0 / 2.0);
    }

    #[test]
    fn a_write_between_a_check_and_a_use_has_depth_two() {
        let ([without, with], steps) = rates([&[Work, Set(false)], &[Work, ReturnUnless, Require]], true);
        assert_eq!(without, 0.0);
        assert_meets(with, 1.0 / (2.0 * steps));
    }

    #[test]
    fn two_locks_in_opposite_orders_have_depth_two() {
        let locking = |first, second| [Lock(first), Lock(second), Unlock(second), Unlock(first)];
        let ([without, with], steps) = rates([&locking(0, 1), &locking(1, 0)], false);
        assert_eq!(without, 0.0);
        assert_meets(with, 1.0 / (2.0 * steps));
    }

    #[test]
    fn a_bug_that_needs_one_thread_far_ahead_is_no_rarer_for_it() {
        let long = [&[Work; 100][..], &[Set(false)]].concat();
        let ([rate, _], _) = rates([&[Require], &long], true);
        assert_meets(rate, 1.0 / 2.0);
    }
}
