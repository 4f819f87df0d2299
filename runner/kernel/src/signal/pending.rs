//! Signals that have been sent and not yet taken, each with what its receiver is told about it.

use super::number::{Signal, SignalSet};
use crate::personality::USER_ID;
use crate::process::table::{ChildEvent, ExitStatus};
use ndwasm_model::Oracle;
use ndwasm_model::factors::pid;
use std::collections::VecDeque;

/// How many real-time signals one thread or process can have pending. Linux has a limit of this size for a user.
const MOST_QUEUED: usize = 4_096;

/// Why a signal was sent. A process is named by how far its id is above the first one's, so that the `pid` factor is asked
/// only if the receiver looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Kill {
        sender: u32,
    },
    ThreadKill {
        sender: u32,
    },
    Timer,
    Child {
        child: u32,
        event: ChildEvent,
    },
    /// The sender has given the details itself.
    Queued(Details),
}

/// The fields of a `siginfo_t`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Details {
    pub code: i32,
    pub sender: u32,
    pub user: u32,
    /// What was queued with it, or a child's status.
    pub value: u64,
}

impl Cause {
    pub fn details(self, oracle: &mut Oracle) -> Details {
        const SI_USER: i32 = 0;
        const SI_TKILL: i32 = -6;
        const SI_KERNEL: i32 = 0x80;
        const CLD_EXITED: i32 = 1;
        const CLD_KILLED: i32 = 2;
        const CLD_STOPPED: i32 = 5;
        const CLD_CONTINUED: i32 = 6;
        let (code, offset, value) = match self {
            Cause::Queued(details) => return details,
            Cause::Timer => return Details { code: SI_KERNEL, ..Details::default() },
            Cause::Kill { sender } => (SI_USER, sender, 0),
            Cause::ThreadKill { sender } => (SI_TKILL, sender, 0),
            Cause::Child { child, event } => match event {
                ChildEvent::Ended(ExitStatus::Exited(code)) => (CLD_EXITED, child, code),
                ChildEvent::Ended(ExitStatus::Killed(signal)) => (CLD_KILLED, child, signal),
                ChildEvent::Stopped(signal) => (CLD_STOPPED, child, signal),
                ChildEvent::Continued => (CLD_CONTINUED, child, Signal::CONTINUE.number()),
            },
        };
        Details { code, sender: pid::id(oracle).wrapping_add(offset), user: USER_ID, value: value.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sent {
    pub signal: Signal,
    pub cause: Cause,
}

#[derive(Default)]
pub(crate) struct Pending {
    set: SignalSet,
    /// The oldest first.
    queue: VecDeque<Sent>,
}

impl Pending {
    pub fn set(&self) -> SignalSet {
        self.set
    }

    /// Gives `false` if there is no room for it.
    pub fn add(&mut self, sent: Sent) -> bool {
        if self.set.contains(sent.signal) {
            if !sent.signal.is_real_time() {
                return true;
            }
            if self.queue.len() >= MOST_QUEUED {
                return false;
            }
        }
        self.set = self.set | SignalSet::of(sent.signal);
        self.queue.push_back(sent);
        true
    }

    /// Takes the one of `wanted` that is to be delivered first.
    pub fn take(&mut self, wanted: SignalSet) -> Option<Sent> {
        let signal = (self.set & wanted).first()?;
        let sent = self.queue.remove(self.queue.iter().position(|sent| sent.signal == signal)?);
        if self.queue.iter().all(|sent| sent.signal != signal) {
            self.set = self.set & !SignalSet::of(signal);
        }
        sent
    }

    pub fn discard(&mut self, signals: SignalSet) {
        self.set = self.set & !signals;
        self.queue.retain(|sent| !signals.contains(sent.signal));
    }
}
