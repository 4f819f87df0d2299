//! Decides which thread runs. It moves no thread itself: it only says whose turn it is.

use crate::wasm::kernel::time::clock::Clock;
use ndwasm_model::factors::clock;
use ndwasm_model::factors::schedule::{Answer, NEXT, POINT, PRIORITIES, SPURIOUS, WAKE};
use ndwasm_model::{Deviation, Oracle, Requester, SharedAddresses, Span, scramble};
use std::collections::VecDeque;

/// A thread that passes this many points without a rest goes to the back of the queue.
const LONGEST_TURN: u32 = 4_096;
/// Until it next rests, its turns are this short while another is ready: it may be polling a lock.
const SHORT_TURN: u32 = 64;
/// A turn also ends after this many points without a write, since the thread most likely waits for another.
const LONGEST_SPIN: u32 = 64;
/// While a thread sleeps, the others' work takes about the time that it would natively, unoptimised.
const NANOS_A_POINT: u64 = 20;
const NANOS_A_TURN: u64 = 8;
const NANOS_A_YIELD: u64 = 1_000;
/// Threads that only spin make time pass ever faster, by this share of how long they have spun.
const SPIN_GROWTH: u64 = 32;
/// That begins only after this long, since a loop that ends by itself can look just like a spin.
/// A wait with a timeout is often a watchdog, which should not be hurried.
const SPUN_BEFORE_SLEEP: u64 = 2_000_000;
const SPUN_BEFORE_TIMEOUT: u64 = 50_000_000;
/// A test that fails when it is hurried so gets a clock that follows its work, and with that this much.
const SPUN_WHILE_COMPUTING: u64 = 10_000_000_000;
/// A run that has passed this many points is a stress test. From then on only one in `STRIDE` of a
/// thread's points is one, so that it ends in reasonable time. A prime falls on every step of a loop.
const ALL_POINTS: u64 = 200_000;
const STRIDE: u32 = 61;
/// A loop that spins fewer times than this between two reports of work is not just spinning.
const SPINS_A_WORK: u32 = 8;
/// A stall is over within this many of the others' turns, so that waiting it out costs little.
const TURNS_A_STALL: u64 = 64;
/// A schedule with more switches than this is not explicit_switches out.
const MOST_SPELLED: usize = 2_000;

/// What `memory.atomic.wait` gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Woken {
    Notified = 0,
    NotEqual = 1,
    TimedOut = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Ready,
    /// Until a notification at the address, or until the time, whichever it has.
    Resting {
        address: Option<u32>,
        until: Option<u64>,
    },
    /// It runs only when it is let go, or when nothing else can.
    Held,
    Done,
}

pub struct Thread {
    pub requester: Requester,
    /// The argument of `wasi_thread_start`.
    pub argument: u32,
    /// Whether it is in std's own code for threads, which is sound and has no points.
    pub is_quiet: bool,
    pub woken: Woken,
    state: State,
    /// Whether it has used up a turn since it last rested.
    is_busy: bool,
    children: u32,
    priority: i64,
}

/// The oracle and the clock, which every decision may need.
pub struct Context<'a> {
    pub oracle: &'a mut Oracle,
    pub clock: &'a mut Clock,
}

/// Threads are numbered in the order of their spawning, from the main thread's zero.
pub struct Scheduler {
    pub threads: Vec<Thread>,
    /// `None` is a deadlock.
    pub current: Option<usize>,
    /// The ready threads but for the current one, the longest ready first.
    ready: VecDeque<usize>,
    /// The resting and held threads, the longest resting first.
    resting: Vec<usize>,
    pub points: u64,
    /// Set once a thread has panicked and could not unwind.
    pub work_since_panic: Option<u32>,
    points_in_turn: u32,
    points_since_write: u32,
    /// How long the threads have done nothing but spin.
    spun: u64,
    /// When the last stall ends, and how long it is.
    stall: (u64, u64),
    spins_since_work: u32,
    /// The seed and the change points of a schedule by priorities.
    priorities: Option<(u32, Vec<u64>)>,
    lowest: i64,
    /// The switches that those priorities made, as deviations that make them without priorities.
    pub explicit_switches: Vec<Deviation>,
    pub shared_addresses: SharedAddresses,
    /// Whether a deviation made the last decision.
    pub deviated: bool,
}

impl Scheduler {
    pub fn new(requester: Requester) -> Scheduler {
        Scheduler {
            threads: vec![Thread::new(requester, 0, false)],
            current: Some(0),
            ready: VecDeque::new(),
            resting: Vec::new(),
            points: 0,
            work_since_panic: None,
            points_in_turn: 0,
            points_since_write: 0,
            spun: 0,
            stall: (0, 0),
            spins_since_work: 0,
            priorities: None,
            lowest: 0,
            explicit_switches: Vec::new(),
            shared_addresses: SharedAddresses::default(),
            deviated: false,
        }
    }

    /// How many of the guest's points the next one that reaches the host stands for.
    pub fn stride(&self) -> u32 {
        if self.points < ALL_POINTS { 1 } else { STRIDE }
    }

    pub fn has_spawned(&self) -> bool {
        self.threads.len() > 1
    }

    /// The threads that have not ended, but for the current one.
    pub fn others(&self) -> impl Iterator<Item = usize> {
        self.ready.iter().chain(&self.resting).copied()
    }

    pub fn me(&mut self) -> &mut Thread {
        &mut self.threads[self.current.unwrap_or(0)]
    }

    /// The main thread starts a test, whose threads are named as if no other test had spawned any.
    pub fn begin_test(&mut self) {
        self.threads[0].children = 0;
    }

    pub fn spawn(&mut self, oracle: &mut Oracle, argument: u32, is_quiet: bool) -> usize {
        if oracle.requester.is_test
            && oracle.has_not_asked(PRIORITIES)
            && let Some(Answer::Priorities { seed, changes }) = oracle.ask(PRIORITIES)
        {
            self.priorities = Some((*seed, changes.clone()));
            (0..self.threads.len()).for_each(|index| self.rank(index));
        }
        self.me().children += 1;
        let requester = oracle.requester.child(self.me().children);
        self.threads.push(Thread::new(requester, argument, is_quiet));
        let index = self.threads.len() - 1;
        self.rank(index);
        self.ready.push_back(index);
        index
    }

    fn rank(&mut self, index: usize) {
        if let Some((seed, _)) = &self.priorities {
            let thread = &mut self.threads[index];
            thread.priority =
                (scramble(u64::from(*seed) << 32 | u64::from(thread.requester.thread)) >> 1) as i64;
        }
    }

    fn demote(&mut self) {
        self.lowest -= 1;
        self.me().priority = self.lowest;
    }

    fn highest_ready(&self) -> Option<usize> {
        self.priorities.as_ref()?;
        self.ready.iter().copied().max_by_key(|index| self.threads[*index].priority)
    }

    fn ready_named(&self, name: u32) -> Option<usize> {
        self.ready.iter().copied().find(|index| self.threads[*index].requester.thread == name)
    }

    fn spell(&mut self, answer: Answer, occurrence: u64) {
        if self.explicit_switches.len() < MOST_SPELLED {
            self.explicit_switches.push(Deviation::new(answer, Span::at(occurrence)));
        }
    }

    /// The current thread is about to touch `address`.
    pub fn point(&mut self, at: &mut Context, address: u32, writes: bool) {
        self.deviated = false;
        let (point, answer) = at.oracle.ask_about::<Answer>(POINT, "", None);
        let answer = answer.cloned();
        let is_alone_again = self.current == Some(0) && self.others().next().is_none();
        if at.oracle.wants_samples() {
            let note = if is_alone_again { SharedAddresses::note_alone } else { SharedAddresses::note };
            note(&mut self.shared_addresses, address.into(), writes, point);
        }
        self.points_in_turn += 1;
        self.points_since_write = if writes { 0 } else { self.points_since_write + 1 };
        if writes {
            self.spun = 0;
        }
        if self.priorities.as_ref().is_some_and(|(_, changes)| changes.contains(&point)) {
            self.demote();
        }
        let mine = self.me().priority;
        let higher = self
            .highest_ready()
            .filter(|index| self.threads[*index].priority > mine && at.oracle.requester.is_test);
        let longest = if self.me().is_busy && !self.ready.is_empty() { SHORT_TURN } else { LONGEST_TURN };
        match (answer, higher) {
            (Some(Answer::Stall(nanos)), _) => {
                self.stall = (at.clock.elapsed().saturating_add(nanos), nanos);
                self.set_aside(State::Resting { address: None, until: Some(self.stall.0) });
                self.run(at.clock, None);
                self.deviated = true;
            }
            (Some(Answer::Preempt { to }), _) => self.preempt(at.clock, to),
            (_, Some(higher)) => {
                let to = Some(self.threads[higher].requester.thread);
                self.spell(Answer::Preempt { to }, point);
                self.preempt(at.clock, to);
            }
            _ if self.points_since_write >= LONGEST_SPIN => {
                self.spin(at, u64::from(LONGEST_SPIN * self.stride()) * NANOS_A_POINT)
            }
            _ if self.points_in_turn >= longest => {
                self.me().is_busy = true;
                self.end_turn(at, u64::from(self.points_in_turn * self.stride()) * NANOS_A_POINT)
            }
            _ => {}
        }
    }

    fn preempt(&mut self, clock: &mut Clock, to: Option<u32>) {
        self.wake_due(clock);
        self.set_aside(State::Ready);
        self.run(clock, to.and_then(|name| self.ready_named(name)));
        self.deviated = true;
    }

    /// The current thread has been round its loops this many times more.
    pub fn worked(&mut self, at: &mut Context, turns: u64) {
        // A loop that passes few points for its turns computes, whatever flag it looks at.
        if self.spins_since_work < SPINS_A_WORK {
            self.spun = 0;
        }
        self.spins_since_work = 0;
        self.me().is_busy = true;
        self.end_turn(at, turns * NANOS_A_TURN);
    }

    pub fn yield_now(&mut self, at: &mut Context) {
        self.spin(at, NANOS_A_YIELD);
    }

    fn spin(&mut self, at: &mut Context, nanos: u64) {
        // A test that is held beside this one may have what this one spins for.
        self.release(false);
        self.spins_since_work += self.stride();
        let next = self.next_deadline();
        let is_sleep =
            |index: &usize| self.threads[*index].state == State::Resting { address: None, until: next };
        let patience = match self.resting.iter().any(is_sleep) {
            _ if at.oracle.cares_about(clock::COMPUTING) => SPUN_WHILE_COMPUTING,
            true => SPUN_BEFORE_SLEEP,
            false => SPUN_BEFORE_TIMEOUT,
        };
        let nanos = nanos + self.spun.saturating_sub(patience) / SPIN_GROWTH;
        self.spun = if next.is_some() { self.spun.saturating_add(nanos) } else { 0 };
        self.end_turn(at, nanos);
    }

    /// Keeps the schedule fair: the current thread has run for `nanos`, and the next gets its turn.
    fn end_turn(&mut self, at: &mut Context, nanos: u64) {
        if let Some(deadline) = self.next_deadline() {
            let nanos = if at.clock.elapsed() < self.stall.0 {
                nanos.max(self.stall.1 / TURNS_A_STALL)
            } else {
                nanos
            };
            at.clock.pass_until(deadline.min(at.clock.elapsed().saturating_add(nanos)));
        }
        self.demote();
        self.give_way(at, State::Ready);
    }

    fn next_deadline(&self) -> Option<u64> {
        self.resting.iter().filter_map(|index| self.threads[*index].deadline()).min()
    }

    fn wake(&mut self, index: usize, why: Woken) {
        self.resting.retain(|other| *other != index);
        (self.threads[index].state, self.threads[index].woken) = (State::Ready, why);
        self.ready.push_back(index);
        self.spun = 0;
    }

    /// Wakes the threads whose time has come, in the order in which it came.
    fn wake_due(&mut self, clock: &Clock) {
        while let Some(due) = self.next_deadline().filter(|deadline| *deadline <= clock.elapsed()) {
            let sleeper =
                self.resting.iter().copied().find(|index| self.threads[*index].deadline() == Some(due));
            sleeper.into_iter().for_each(|index| self.wake(index, Woken::TimedOut));
        }
    }

    fn set_aside(&mut self, state: State) {
        let Some(index) = self.current.take() else { return };
        self.threads[index].state = state;
        match state {
            State::Ready => self.ready.push_back(index),
            State::Resting { .. } | State::Held => self.resting.push(index),
            State::Done => {}
        }
    }

    /// Makes sure that a thread is ready, if letting time pass can do that.
    fn await_ready(&mut self, clock: &mut Clock) {
        self.wake_due(clock);
        if self.ready.is_empty() {
            self.release(false);
        }
        if let (Some(deadline), true) = (self.next_deadline(), self.ready.is_empty()) {
            clock.pass_until(deadline);
            self.wake_due(clock);
        }
    }

    /// Runs `chosen`, or else the thread that has been ready longest.
    fn run(&mut self, clock: &mut Clock, chosen: Option<usize>) {
        self.await_ready(clock);
        let position = self.ready.iter().position(|index| Some(*index) == chosen);
        self.current = self.ready.remove(position.unwrap_or(0));
        (self.points_in_turn, self.points_since_write) = (0, 0);
    }

    /// The current thread stops of its own accord.
    fn give_way(&mut self, at: &mut Context, state: State) {
        self.wake_due(at.clock);
        self.set_aside(state);
        self.await_ready(at.clock);
        let (occurrence, answer) = at.oracle.ask_about(NEXT, "", None);
        let named = if let Some(&Answer::Next(name)) = answer { self.ready_named(name) } else { None };
        let highest =
            self.highest_ready().filter(|it| Some(it) != self.ready.front() && at.oracle.requester.is_test);
        if let (None, Some(highest)) = (named, highest) {
            self.spell(Answer::Next(self.threads[highest].requester.thread), occurrence);
        }
        self.run(at.clock, named.or(highest));
        self.deviated = named.is_some();
    }

    /// The current thread waits for a notification at `address`, for a time, or for the first of both.
    pub fn rest(&mut self, at: &mut Context, address: Option<u32>, until: Option<u64>) {
        if address.is_some() && at.oracle.ask::<Answer>(SPURIOUS).is_some() {
            self.me().woken = Woken::Notified;
            self.deviated = true;
        } else {
            self.me().is_busy = false;
            self.give_way(at, State::Resting { address, until });
        }
    }

    /// Gives how many threads it woke.
    pub fn notify(&mut self, oracle: &mut Oracle, address: u32, most: u32) -> u32 {
        let waits = |index: &usize| matches!(self.threads[*index].state, State::Resting { address: at, .. } if at == Some(address));
        let mut waiters: Vec<_> = self.resting.iter().copied().filter(waits).collect();
        if waiters.len() > most as usize && oracle.ask::<Answer>(WAKE).is_some() {
            waiters.reverse();
        }
        waiters.truncate(most as usize);
        waiters.iter().for_each(|index| self.wake(*index, Woken::Notified));
        waiters.len() as u32
    }

    pub fn end_thread(&mut self, at: &mut Context) {
        self.give_way(at, State::Done);
    }

    /// Takes a thread out of turn, whether it is the current one or a ready one.
    pub fn hold(&mut self, clock: &mut Clock, index: usize) {
        if self.current == Some(index) {
            self.set_aside(State::Held);
            self.run(clock, None);
        } else {
            self.ready.retain(|other| *other != index);
            self.threads[index].state = State::Held;
            self.resting.push(index);
        }
    }

    /// Makes a held thread ready, and with `at_once` runs it.
    pub fn release(&mut self, at_once: bool) {
        let held = self.resting.iter().copied().find(|index| self.threads[*index].state == State::Held);
        let Some(index) = held else { return };
        self.wake(index, Woken::Notified);
        if at_once {
            self.switch_to(index);
        }
    }

    /// Runs a ready thread in place of the current one.
    pub fn switch_to(&mut self, index: usize) {
        self.set_aside(State::Ready);
        self.ready.retain(|other| *other != index);
        (self.current, self.deviated) = (Some(index), true);
    }
}

impl Thread {
    fn new(requester: Requester, argument: u32, is_quiet: bool) -> Thread {
        Thread {
            requester,
            argument,
            is_quiet,
            woken: Woken::Notified,
            state: State::Ready,
            is_busy: false,
            children: 0,
            priority: 0,
        }
    }

    fn deadline(&self) -> Option<u64> {
        if let State::Resting { until, .. } = self.state { until } else { None }
    }
}
