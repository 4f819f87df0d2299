//! The signal state of every process and thread. It is the kernel's, since a sender has to reach that of any other.
//!
//! A test's thread runs inline in the main thread, and has a mask and pending signals of its own all the same. So a thread of
//! the kernel's has one or two receivers. As on Linux, a signal for the process then prefers the main thread's, and leaves
//! the test's system calls alone.

use super::action::Action;
use super::number::{Signal, SignalSet};
use super::pending::{Pending, Sent};
use crate::fd::readiness::DescriptionId;
use crate::process::table::ProcessIndex;
use crate::sched::wait::{ThreadId, Timeout};
use crate::time::clock::Clock;
use crate::time::timers::Timer;
use std::collections::BTreeMap;

/// A thread as the guest sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReceiverId {
    pub thread: ThreadId,
    pub is_inline: bool,
}

#[derive(Default)]
pub(crate) struct Receiver {
    pub mask: SignalSet,
    pub pending: Pending,
    /// Whether it is to look for a signal at its next chance. One that is not leaves those for the process to others.
    pub is_alerted: bool,
    /// What it waits for in `sigtimedwait`.
    pub awaited: SignalSet,
    /// Its own mask, while a call such as `ppoll` has set another.
    pub own_mask: Option<SignalSet>,
}

impl Receiver {
    pub fn blocking(mask: SignalSet) -> Receiver {
        Receiver { mask, ..Receiver::default() }
    }

    pub fn wants(&self, signal: Signal) -> bool {
        (!self.mask | self.awaited).contains(signal)
    }
}

/// Whether a thread is in a wait that a signal ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Waiting {
    #[default]
    No,
    Yes,
    /// A signal has ended it, and the call has not been made again yet.
    Interrupted,
}

/// A system call's number and arguments. The kernel only compares it.
pub type CallId = [u64; 7];

/// A blocked call of an inline thread, while its outer thread runs a handler.
pub(crate) struct SuspendedCall {
    pub call: CallId,
    pub timeout: Timeout,
    /// As in `Thread`.
    pub transferred: usize,
    pub messages_moved: u64,
    pub call_began: Option<u64>,
    pub due_timers: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct ThreadSignals {
    pub outer: Receiver,
    pub inline: Option<Receiver>,
    /// Whether the outer thread runs a handler in the middle of the inline one.
    pub is_in_outer_handler: bool,
    pub waiting: Waiting,
    pub suspended: Option<Box<SuspendedCall>>,
}

impl ThreadSignals {
    pub fn runs_inline(&self) -> bool {
        self.inline.is_some() && !self.is_in_outer_handler
    }
}

/// The timer of `alarm` and `setitimer`. Times are in nanoseconds.
#[derive(Clone, Copy)]
pub(crate) struct Alarm {
    /// It is in no table of descriptors, and only owns the timer.
    pub description: DescriptionId,
    /// From the start of the run.
    pub at: u64,
    /// Zero if it rings only once.
    pub interval: u64,
}

#[derive(Default)]
pub(crate) struct ProcessSignals {
    /// Only those that have been set.
    pub actions: BTreeMap<Signal, Action>,
    pub pending: Pending,
    /// The signal that ends it when one of its threads next runs.
    pub killed_by: Option<Signal>,
    pub is_stopped: bool,
    pub alarm: Option<Alarm>,
    /// The thread that started it, which its `SIGCHLD` prefers.
    pub spawner: ReceiverId,
}

impl ProcessSignals {
    pub fn action(&self, signal: Signal) -> Action {
        self.actions.get(&signal).copied().unwrap_or_default()
    }
}

pub(crate) struct Signals {
    /// By [`ProcessIndex`] and by [`ThreadId`].
    pub processes: Vec<ProcessSignals>,
    pub threads: Vec<ThreadSignals>,
    /// Each open `signalfd`, with the signals that it reads.
    pub descriptors: BTreeMap<DescriptionId, SignalSet>,
}

impl Default for Signals {
    fn default() -> Signals {
        Signals {
            processes: vec![ProcessSignals::default()],
            threads: vec![ThreadSignals::default()],
            descriptors: BTreeMap::new(),
        }
    }
}

impl Signals {
    /// The one whose code `thread` is running.
    pub fn running(&self, thread: ThreadId) -> ReceiverId {
        ReceiverId { thread, is_inline: self.threads[thread].runs_inline() }
    }

    pub fn receivers(&self, thread: ThreadId) -> impl Iterator<Item = ReceiverId> + use<> {
        let count = 1 + usize::from(self.threads[thread].inline.is_some());
        [false, true].map(|is_inline| ReceiverId { thread, is_inline }).into_iter().take(count)
    }

    /// All that is pending for a receiver in `process`, blocked or not.
    pub fn pending(&self, process: ProcessIndex, receiver: ReceiverId) -> SignalSet {
        self[receiver].pending.set() | self.processes[process].pending.set()
    }

    /// The one of `wanted` that [`Signals::take`] would give.
    pub fn next(&self, process: ProcessIndex, receiver: ReceiverId, wanted: SignalSet) -> Option<Signal> {
        let first = |pending: &Pending| (pending.set() & wanted).first();
        first(&self[receiver].pending).or_else(|| first(&self.processes[process].pending))
    }

    /// As on Linux, a repeating alarm is set again only here. So one that nobody takes does not ring for ever.
    pub fn take(
        &mut self,
        process: ProcessIndex,
        receiver: ReceiverId,
        wanted: SignalSet,
        clock: &mut Clock,
    ) -> Option<Sent> {
        let own = self[receiver].pending.take(wanted);
        let (process, now) = (&mut self.processes[process], clock.elapsed());
        let sent = own.or_else(|| process.pending.take(wanted))?;
        if let (Signal::ALARM, Some(Alarm { description, at, interval })) = (sent.signal, &mut process.alarm)
            && let Some(missed) = now.checked_sub(*at).and_then(|late| late.checked_div(*interval))
        {
            *at = at.saturating_add((missed + 1).saturating_mul(*interval));
            clock.timers.cancel(*description);
            clock.timers.set(*at, Timer { description: *description, tag: 0 });
        }
        Some(sent)
    }
}

/// An inline thread that has ended stands for its outer one.
impl std::ops::Index<ReceiverId> for Signals {
    type Output = Receiver;

    fn index(&self, id: ReceiverId) -> &Receiver {
        let ThreadSignals { outer, inline, .. } = &self.threads[id.thread];
        inline.as_ref().filter(|_| id.is_inline).unwrap_or(outer)
    }
}

impl std::ops::IndexMut<ReceiverId> for Signals {
    fn index_mut(&mut self, id: ReceiverId) -> &mut Receiver {
        let ThreadSignals { outer, inline, .. } = &mut self.threads[id.thread];
        inline.as_mut().filter(|_| id.is_inline).unwrap_or(outer)
    }
}
