//! Which threads can run, in which order they became ready, and why the others cannot.
//!
//! It makes no choice and reads no clock. Left to itself it is first in, first out.

use super::wait::{ThreadId, WaitReason, WakeCause};
use std::collections::VecDeque;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    /// Running, or ready to.
    Runnable,
    /// Until its reason is gone, or until this many nanoseconds from the start of the run.
    Blocked {
        reason: WaitReason,
        deadline: Option<u64>,
    },
    /// It could run, but is kept back so that another test gets ahead of it.
    Held,
    Exited,
}

struct Slot {
    state: State,
    last_wake: WakeCause,
}

pub struct RunQueue {
    /// By thread.
    slots: Vec<Slot>,
    current: Option<ThreadId>,
    /// The runnable threads but for the current one, the longest ready first.
    ready: VecDeque<ThreadId>,
    /// The blocked and the held threads, the longest waiting first.
    waiting: Vec<ThreadId>,
}

impl Default for RunQueue {
    /// The main thread is running.
    fn default() -> RunQueue {
        let main = Slot { state: State::Runnable, last_wake: WakeCause::Notified };
        RunQueue { slots: vec![main], current: Some(0), ready: VecDeque::new(), waiting: Vec::new() }
    }
}

impl RunQueue {
    /// `None` if the last thread to run has stopped and no other was ready.
    pub fn current(&self) -> Option<ThreadId> {
        self.current
    }

    pub fn ready(&self) -> &VecDeque<ThreadId> {
        &self.ready
    }

    pub fn state(&self, thread: ThreadId) -> &State {
        &self.slots[thread].state
    }

    pub fn last_wake(&self, thread: ThreadId) -> WakeCause {
        self.slots[thread].last_wake
    }

    /// How many threads there have been.
    pub fn spawned(&self) -> usize {
        self.slots.len()
    }

    /// The threads that have not ended, but for the current one.
    pub fn others(&self) -> impl Iterator<Item = ThreadId> {
        self.ready.iter().chain(&self.waiting).copied()
    }

    /// The blocked and the held threads, the longest waiting first.
    pub fn waiting(&self) -> impl Iterator<Item = (ThreadId, &State)> {
        self.waiting.iter().map(|thread| (*thread, self.state(*thread)))
    }

    /// Adds a thread at the back of the queue.
    pub fn add(&mut self) -> ThreadId {
        self.slots.push(Slot { state: State::Runnable, last_wake: WakeCause::Notified });
        self.ready.push_back(self.slots.len() - 1);
        self.slots.len() - 1
    }

    /// Stops the current thread. If it stays runnable, it goes to the back of the queue.
    pub fn stop_current(&mut self, state: State) {
        let Some(thread) = self.current.take() else { return };
        match state {
            State::Runnable => self.ready.push_back(thread),
            State::Blocked { .. } | State::Held => self.waiting.push(thread),
            State::Exited => {}
        }
        self.slots[thread].state = state;
    }

    /// Runs `chosen` if it is ready, and else the thread that has been ready longest. None may be running.
    pub fn run(&mut self, chosen: Option<ThreadId>) {
        let position = self.ready.iter().position(|thread| Some(*thread) == chosen);
        self.current = self.ready.remove(position.unwrap_or(0));
    }

    /// Keeps a ready thread from running until it is woken.
    pub fn hold(&mut self, thread: ThreadId) {
        self.ready.retain(|other| *other != thread);
        self.slots[thread].state = State::Held;
        self.waiting.push(thread);
    }

    /// Ends a thread that is not the current one, wherever it is.
    pub fn remove(&mut self, thread: ThreadId) {
        self.ready.retain(|other| *other != thread);
        self.waiting.retain(|other| *other != thread);
        self.slots[thread].state = State::Exited;
    }

    /// Puts a blocked or held thread at the back of the queue.
    pub fn wake(&mut self, thread: ThreadId, cause: WakeCause) {
        self.waiting.retain(|other| *other != thread);
        self.slots[thread] = Slot { state: State::Runnable, last_wake: cause };
        self.ready.push_back(thread);
    }

    /// Ends a wait of the current thread that never had to leave the processor.
    pub fn wake_in_place(&mut self, cause: WakeCause) {
        self.current.into_iter().for_each(|thread| self.slots[thread].last_wake = cause);
    }

    /// The earliest deadline, and the thread that has waited longest for it.
    pub fn next_deadline(&self) -> Option<(u64, ThreadId)> {
        let deadline = |(thread, state): (ThreadId, &State)| match state {
            State::Blocked { deadline, .. } => Some(((*deadline)?, thread)),
            _ => None,
        };
        self.waiting().filter_map(deadline).min_by_key(|(deadline, _)| *deadline)
    }

    /// Wakes the threads whose deadline has come, in the order in which it came. Gives whether there were any.
    pub fn wake_due(&mut self, now: u64) -> bool {
        let before = self.ready.len();
        while let Some((_, thread)) = self.next_deadline().filter(|(deadline, _)| *deadline <= now) {
            self.wake(thread, WakeCause::TimedOut);
        }
        self.ready.len() > before
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_threads(count: usize) -> RunQueue {
        let mut queue = RunQueue::default();
        (1..count).for_each(|_| _ = queue.add());
        queue
    }

    fn switch(queue: &mut RunQueue, state: State) -> Option<ThreadId> {
        queue.stop_current(state);
        queue.run(None);
        queue.current()
    }

    fn sleeping(until: u64) -> State {
        State::Blocked { reason: WaitReason::Sleep, deadline: Some(until) }
    }

    #[test]
    fn runnable_threads_take_turns_and_an_exited_one_has_none() {
        let mut queue = with_threads(3);
        let states = [State::Runnable, State::Exited, State::Runnable, State::Runnable];
        assert_eq!(states.map(|state| switch(&mut queue, state)), [1, 2, 0, 2].map(Some));
    }

    #[test]
    fn a_chosen_thread_goes_first_only_if_it_is_ready() {
        let mut queue = with_threads(4);
        queue.hold(1);
        for (chosen, runs) in [(3, 3), (1, 2)] {
            queue.stop_current(State::Runnable);
            queue.run(Some(chosen));
            assert_eq!(queue.current(), Some(runs));
        }
    }

    #[test]
    fn sleepers_wake_by_deadline_and_then_by_how_long_they_have_waited() {
        let mut queue = with_threads(4);
        [20, 10, 20, 30].into_iter().for_each(|until| _ = switch(&mut queue, sleeping(until)));
        assert!(!queue.wake_due(9));
        assert!(queue.wake_due(20));
        assert_eq!(*queue.ready(), [1, 0, 2]);
        assert_eq!((queue.last_wake(0), queue.next_deadline()), (WakeCause::TimedOut, Some((30, 3))));
    }

    #[test]
    fn when_all_are_blocked_none_runs_and_each_has_its_reason() {
        let mut queue = with_threads(2);
        let on = |address| State::Blocked { reason: WaitReason::Futex(address), deadline: None };
        assert_eq!([switch(&mut queue, on(8)), switch(&mut queue, on(16))], [Some(1), None]);
        assert_eq!(Vec::from_iter(queue.waiting()), [(0, &on(8)), (1, &on(16))]);
    }
}
