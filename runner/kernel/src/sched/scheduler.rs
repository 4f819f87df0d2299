//! Decides which thread runs. It moves no thread itself: the executor reads [`Scheduler::current`] after each call.
//!
//! A deviation of the `schedule` factor decides first, then the policy, and then the time slice.

use super::overtake::Overtake;
use super::pct::Pct;
use super::policy::{Fifo, Policy};
use super::pos::Pos;
use super::run_queue::{RunQueue, State};
use super::time_slice::{Deadline, NANOS_A_YIELD, SliceEnd, TimeSlices};
use super::wait::{ThreadId, WaitReason, WakeCause};
use crate::time::clock::Clock;
use ndwasm_model::factors::clock::COMPUTING;
use ndwasm_model::factors::schedule::{self, Answer, NEXT, PRIORITIES, SPURIOUS, WAKE};
use ndwasm_model::{Deviation, HeadStarts, Leads, Oracle, Requester, SharedAddresses, Span};
use std::collections::BTreeMap;

/// No more of a policy's switches are written down. The reducer works on that list, and could not get through a longer one.
const MOST_EXPLICIT_SWITCHES: usize = 2_000;

/// Two tests that run side by side, and where they change places. A test's accesses to statics and files are counted.
pub struct Pairing {
    /// The thread of the test that is not being checked.
    pub other: ThreadId,
    /// How many accesses the other test makes before it is held back. With `None` it is held from the start.
    pub theirs: Option<u32>,
    /// How many this test makes before the other is let go. With `None` that is when this one has to wait.
    pub ours: Option<u32>,
}

/// What a thread is about to do at a scheduling point.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub address: u64,
    pub writes: bool,
    /// It is an access to plain memory. Those count towards no time slice, so a world runs alike with and without them.
    pub is_racy: bool,
}

pub struct Scheduler {
    queue: RunQueue,
    policy: Box<dyn Policy>,
    slices: TimeSlices,
    /// By thread: the name by which a deviation knows it.
    names: Vec<u32>,
    pairing: Option<Pairing>,
    /// For each of several tests that run beside this one, how many accesses it makes before it is held back.
    accesses_until_held: BTreeMap<ThreadId, u32>,
    /// The switches that the policy made, as deviations that make the same switches without it.
    explicit_switches: Vec<Deviation>,
    /// In a baseline, where threads met. Later worlds aim their switches there.
    shared_addresses: SharedAddresses,
    head_starts: HeadStarts,
    leads: Leads,
    /// Whether a deviation made the last decision.
    pub(crate) deviated: bool,
}

impl Default for Scheduler {
    fn default() -> Scheduler {
        Scheduler {
            queue: RunQueue::default(),
            policy: Box::new(Fifo),
            slices: TimeSlices::default(),
            names: vec![Requester::TEST.thread],
            pairing: None,
            accesses_until_held: BTreeMap::new(),
            explicit_switches: Vec::new(),
            shared_addresses: SharedAddresses::default(),
            head_starts: HeadStarts::default(),
            leads: Leads::default(),
            deviated: false,
        }
    }
}

impl Scheduler {
    /// `None` is a deadlock.
    pub fn current(&self) -> Option<ThreadId> {
        self.queue.current()
    }

    /// The thread that was spawned last, if any was.
    pub fn newest_thread(&self) -> Option<ThreadId> {
        Some(self.queue.spawned() - 1).filter(|thread| *thread > 0)
    }

    pub(crate) fn has_spawned(&self) -> bool {
        self.queue.spawned() > 1
    }

    /// The threads that have not ended, but for the current one.
    pub fn other_threads(&self) -> impl Iterator<Item = ThreadId> {
        self.queue.others()
    }

    /// The blocked threads with what each waits for, the longest waiting first.
    pub fn blocked(&self) -> impl Iterator<Item = (ThreadId, &WaitReason)> {
        self.queue.waiting().filter_map(|(thread, state)| match state {
            State::Blocked { reason, .. } => Some((thread, reason)),
            _ => None,
        })
    }

    /// When the waits of the blocked threads time out.
    pub(crate) fn deadlines(&self) -> impl Iterator<Item = u64> {
        self.queue.waiting().filter_map(|(_, state)| match state {
            State::Blocked { deadline, .. } => *deadline,
            _ => None,
        })
    }

    pub(crate) fn last_wake(&self, thread: ThreadId) -> WakeCause {
        self.queue.last_wake(thread)
    }

    /// How many of the guest's points the next one that reaches the kernel stands for.
    pub fn stride(&self) -> u32 {
        self.slices.stride()
    }

    pub(crate) fn count_point(&mut self) {
        self.slices.count_point();
    }

    /// Ends the run. Gives the policy's switches, and puts the points at which threads met into the oracle's profile.
    pub fn finish(&mut self, oracle: &mut Oracle) -> Vec<Deviation> {
        if self.has_spawned() {
            let unfinished = self.queue.others().map(|thread| self.names[thread]);
            std::mem::take(&mut self.shared_addresses).report(oracle, unfinished);
            std::mem::take(&mut self.head_starts).report(oracle);
            std::mem::take(&mut self.leads).report(oracle);
        }
        std::mem::take(&mut self.explicit_switches)
    }

    /// The test's first spawn also settles the policy.
    pub(crate) fn spawn(&mut self, oracle: &mut Oracle, name: u32) -> ThreadId {
        if oracle.requester.is_test
            && oracle.has_not_asked(PRIORITIES)
            && let Some(answer) = oracle.ask(PRIORITIES)
        {
            self.policy = match answer {
                Answer::Priorities { seed, changes } => Box::new(Pct::new(*seed, changes.clone())),
                Answer::PartialOrder(seed) => Box::new(Pos::new(*seed)),
                Answer::Overtake { point, accesses } => Box::new(Overtake::new(*point, *accesses)),
                _ => Box::new(Fifo),
            };
            self.names.iter().enumerate().for_each(|(thread, name)| self.policy.thread_added(thread, *name));
        }
        let thread = self.queue.add();
        self.names.push(name);
        self.policy.thread_added(thread, name);
        thread
    }

    /// `thread` is running, and has come to a point.
    pub(crate) fn point(
        &mut self,
        oracle: &mut Oracle,
        clock: &mut Clock,
        thread: ThreadId,
        Point { address, writes, is_racy }: Point,
    ) {
        self.deviated = false;
        let (point, answer) = schedule::at_point(oracle, is_racy);
        if oracle.wants_samples() {
            self.head_starts.note(address, writes, point);
            self.leads.note(address, writes, point, !self.queue.ready().is_empty());
            if thread == 0 && self.other_threads().next().is_none() {
                self.shared_addresses.note_alone(address, writes, point);
            } else {
                self.shared_addresses.note(address, writes, point);
            }
        }
        if !is_racy {
            self.slices.note_point(writes);
        }
        self.policy.note_access(thread, address, writes, self.queue.ready());
        let preferred =
            self.policy.at_point(point, thread, self.queue.ready()).filter(|_| oracle.requester.is_test);
        match (answer, preferred) {
            (Some(Answer::Stall(nanos)), _) => self.stall(clock, nanos),
            (Some(Answer::Preempt { to }), _) => self.preempt(clock, to),
            (_, Some(preferred)) => {
                let to = Some(self.names[preferred]);
                self.write_down(Answer::Preempt { to }, point);
                self.preempt(clock, to);
            }
            _ if is_racy => {}
            _ => match self.slices.end_at_point(thread, !self.queue.ready().is_empty()) {
                Some(SliceEnd::Spinning(nanos)) => self.spin(oracle, clock, thread, nanos),
                Some(SliceEnd::UsedUp(nanos)) => self.end_slice(oracle, clock, thread, nanos),
                None => {}
            },
        }
    }

    /// `thread` is running, and has been round its loops `turns` times more.
    pub(crate) fn looped(&mut self, oracle: &mut Oracle, clock: &mut Clock, thread: ThreadId, turns: u64) {
        let nanos = self.slices.end_after_loops(thread, turns);
        self.end_slice(oracle, clock, thread, nanos);
    }

    pub(crate) fn yield_now(&mut self, oracle: &mut Oracle, clock: &mut Clock, thread: ThreadId) {
        self.spin(oracle, clock, thread, NANOS_A_YIELD);
    }

    /// `thread` is running, and has to wait. A wait on a futex may end at once for no reason, as a real one may.
    pub(crate) fn block(
        &mut self,
        oracle: &mut Oracle,
        clock: &mut Clock,
        thread: ThreadId,
        reason: WaitReason,
        deadline: Option<u64>,
    ) {
        if matches!(reason, WaitReason::Futex(_)) && oracle.ask::<Answer>(SPURIOUS).is_some() {
            self.queue.wake_in_place(WakeCause::Notified);
            self.deviated = true;
        } else {
            self.slices.set_busy(thread, false);
            self.give_way(oracle, clock, State::Blocked { reason, deadline });
        }
    }

    /// The only thread polls in a loop, which brings the next timer nearer.
    pub(crate) fn spin_alone(&mut self, oracle: &Oracle, clock: &mut Clock) {
        let nanos = self.time_of_spin(oracle, clock, NANOS_A_YIELD);
        self.pass_running_time(clock, nanos);
    }

    /// The only thread has been round its loops `turns` times more, which does the same.
    pub(crate) fn loop_alone(&mut self, clock: &mut Clock, thread: ThreadId, turns: u64) {
        let nanos = self.slices.end_after_loops(thread, turns);
        self.pass_running_time(clock, nanos);
    }

    /// No thread could run before a timer, and that has now fired.
    pub(crate) fn resume(&mut self, oracle: &mut Oracle, clock: &mut Clock) {
        self.give_way(oracle, clock, State::Runnable);
    }

    /// Something has happened that a spinning thread may have been waiting for.
    pub(crate) fn note_progress(&mut self) {
        self.slices.note_progress();
    }

    /// What the current thread was about to wait for has happened.
    pub(crate) fn wake_in_place(&mut self) {
        self.queue.wake_in_place(WakeCause::Notified);
    }

    /// The only thread has slept through its whole timeout.
    pub(crate) fn time_out_in_place(&mut self) {
        self.queue.wake_in_place(WakeCause::TimedOut);
    }

    pub(crate) fn wake(&mut self, thread: ThreadId) {
        self.queue.wake(thread, WakeCause::Notified);
        self.slices.note_progress();
    }

    /// Wakes up to `most` of the threads that wait on a futex, and gives how many that was.
    pub(crate) fn wake_futex(&mut self, oracle: &mut Oracle, address: u64, most: u32) -> u32 {
        let on_it = self.blocked().filter(|(_, reason)| **reason == WaitReason::Futex(address));
        let mut waiters = Vec::from_iter(on_it.map(|(thread, _)| thread));
        if waiters.len() > most as usize && oracle.ask::<Answer>(WAKE).is_some() {
            waiters.reverse();
        }
        waiters.truncate(most as usize);
        waiters.iter().for_each(|thread| self.wake(*thread));
        waiters.len() as u32
    }

    pub(crate) fn exit(&mut self, oracle: &mut Oracle, clock: &mut Clock) {
        self.give_way(oracle, clock, State::Exited);
    }

    /// The run is over, and no thread is to go on.
    pub fn halt(&mut self) {
        self.queue.stop_current(State::Exited);
    }

    /// Ends another thread than the current one, because its process ends.
    pub(crate) fn remove(&mut self, thread: ThreadId) {
        self.queue.remove(thread);
    }

    /// Starts two tests side by side. The other test's thread must be ready.
    pub fn pair(&mut self, pairing: Pairing) {
        match pairing.theirs {
            Some(_) => self.switch_to(pairing.other),
            None => self.queue.hold(pairing.other),
        }
        self.pairing = Some(pairing);
    }

    /// The other test's body begins only now, so its accesses are counted afresh, up to this many.
    pub fn recount_other(&mut self, theirs: Option<u32>) {
        self.pairing.iter_mut().for_each(|pairing| pairing.theirs = theirs);
    }

    /// `thread` runs one of several other tests, and is to be held back after this many accesses.
    pub fn hold_after(&mut self, thread: ThreadId, accesses: u32) {
        self.accesses_until_held.insert(thread, accesses);
    }

    /// Every thread that is ready runs before the current one goes on.
    pub fn let_others_go_first(&mut self) {
        if let Some(&first) = self.queue.ready().front() {
            self.switch_to(first);
        }
    }

    /// The current thread is about to access a static or a file, where paired tests may change places.
    pub(crate) fn count_paired_access(&mut self, clock: &mut Clock) {
        if let Some(thread) = self.queue.current()
            && let Some(left) = self.accesses_until_held.remove(&thread)
        {
            match left.checked_sub(1) {
                Some(left) => self.hold_after(thread, left),
                None => self.hold_current(clock),
            }
        }
        let Some(Pairing { other, theirs, ours }) = &mut self.pairing else { return };
        let is_other = self.queue.current() == Some(*other);
        let left = if is_other { theirs } else { ours };
        let is_due = *left == Some(0);
        *left = left.and_then(|left| left.checked_sub(1));
        if is_due && is_other {
            self.hold_current(clock);
        } else if is_due && let Some(held) = self.release_held() {
            self.switch_to(held);
        }
    }

    fn hold_current(&mut self, clock: &mut Clock) {
        self.queue.stop_current(State::Held);
        self.run(clock, None);
        self.deviated = true;
    }

    fn write_down(&mut self, answer: Answer, occurrence: u64) {
        if self.explicit_switches.len() < MOST_EXPLICIT_SWITCHES {
            self.explicit_switches.push(Deviation::new(answer, Span::at(occurrence)));
        }
    }

    fn ready_named(&self, name: u32) -> Option<ThreadId> {
        self.queue.ready().iter().copied().find(|thread| self.names[*thread] == name)
    }

    fn switch_to(&mut self, thread: ThreadId) {
        self.queue.stop_current(State::Runnable);
        self.queue.run(Some(thread));
        self.deviated = true;
    }

    fn release_held(&mut self) -> Option<ThreadId> {
        let (held, _) = self.queue.waiting().find(|(_, state)| **state == State::Held)?;
        self.wake(held);
        Some(held)
    }

    fn stall(&mut self, clock: &mut Clock, nanos: u64) {
        let end = clock.elapsed().saturating_add(nanos);
        self.slices.note_stall(end, nanos);
        self.queue.stop_current(State::Blocked { reason: WaitReason::Sleep, deadline: Some(end) });
        self.run(clock, None);
        self.deviated = true;
    }

    fn preempt(&mut self, clock: &mut Clock, to: Option<u32>) {
        self.wake_due(clock);
        self.queue.stop_current(State::Runnable);
        self.run(clock, to.and_then(|name| self.ready_named(name)));
        self.deviated = true;
    }

    fn spin(&mut self, oracle: &mut Oracle, clock: &mut Clock, thread: ThreadId, nanos: u64) {
        // The test that is held beside this one may have what this one spins for.
        self.release_held();
        let nanos = self.time_of_spin(oracle, clock, nanos);
        self.end_slice(oracle, clock, thread, nanos);
    }

    /// When the next thread's wait ends or the next timer fires.
    fn next_deadline(&self, clock: &Clock) -> Option<u64> {
        self.queue.next_deadline().map(|(deadline, _)| deadline).into_iter().chain(clock.timers.next()).min()
    }

    fn time_of_spin(&mut self, oracle: &Oracle, clock: &Clock, nanos: u64) -> u64 {
        let deadline = self.next_deadline(clock).map(|deadline| {
            let sleep = State::Blocked { reason: WaitReason::Sleep, deadline: Some(deadline) };
            match clock.timers.next() == Some(deadline)
                || self.queue.waiting().any(|(_, state)| *state == sleep)
            {
                _ if oracle.cares_about(COMPUTING) => Deadline::Unhurried,
                true => Deadline::Sleep,
                false => Deadline::Timeout,
            }
        });
        self.slices.spin(nanos, deadline)
    }

    fn pass_running_time(&self, clock: &mut Clock, nanos: u64) {
        if let Some(deadline) = self.next_deadline(clock) {
            let now = clock.elapsed();
            clock.pass_until(deadline.min(now.saturating_add(self.slices.duration(now, nanos))));
        }
    }

    /// `thread` has run for `nanos`, and goes to the back of the queue.
    fn end_slice(&mut self, oracle: &mut Oracle, clock: &mut Clock, thread: ThreadId, nanos: u64) {
        self.pass_running_time(clock, nanos);
        self.policy.slice_ended(thread);
        self.give_way(oracle, clock, State::Runnable);
    }

    /// The current thread stops of its own accord, and the world may say which runs next.
    fn give_way(&mut self, oracle: &mut Oracle, clock: &mut Clock, state: State) {
        self.wake_due(clock);
        self.queue.stop_current(state);
        self.make_one_ready(clock);
        if self.queue.ready().is_empty() && clock.timers.next().is_some() {
            // There is nothing to choose from until the kernel has fired the timer, and calls `resume`.
            self.deviated = false;
            return;
        }
        let (occurrence, answer) = oracle.ask_about(NEXT, "", None);
        let named = if let Some(&Answer::Next(name)) = answer { self.ready_named(name) } else { None };
        let is_a_change =
            |thread: &ThreadId| Some(thread) != self.queue.ready().front() && oracle.requester.is_test;
        let preferred = self.policy.pick(self.queue.ready()).filter(is_a_change);
        if let (None, Some(preferred)) = (named, preferred) {
            self.write_down(Answer::Next(self.names[preferred]), occurrence);
        }
        self.run(clock, named.or(preferred));
        self.deviated = named.is_some();
    }

    /// Runs `chosen`, or else the thread that has been ready longest.
    fn run(&mut self, clock: &mut Clock, chosen: Option<ThreadId>) {
        self.make_one_ready(clock);
        self.queue.run(chosen);
        self.slices.begin();
    }

    fn wake_due(&mut self, clock: &Clock) {
        if self.queue.wake_due(clock.elapsed()) {
            self.slices.note_progress();
        }
    }

    /// If no thread is ready, lets a held one go or, failing that, jumps to the next deadline or timer.
    fn make_one_ready(&mut self, clock: &mut Clock) {
        self.wake_due(clock);
        if self.queue.ready().is_empty()
            && self.release_held().is_none()
            && let Some(deadline) = self.next_deadline(clock)
        {
            self.head_starts.note_sleep(deadline.saturating_sub(clock.elapsed()));
            clock.pass_until(deadline.max(clock.elapsed().saturating_add(clock.shortest_sleep)));
            self.wake_due(clock);
        }
    }
}
