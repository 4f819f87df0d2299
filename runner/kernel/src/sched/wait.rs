//! Why a thread is blocked, and why it goes on.

use crate::fd::readiness::Interest;
use crate::fs::node::NodeId;

/// Threads are numbered in the order of their spawning, from the main thread's zero.
pub type ThreadId = usize;

/// What a call that cannot finish yet waits for, and until when.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wait {
    pub reason: WaitReason,
    pub timeout: Timeout,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WaitReason {
    /// Nothing but the timeout.
    Sleep,
    /// A wake-up at this address, as `Process::global_address` gives it.
    Futex(u64),
    /// Any of these descriptions to become ready.
    Ready(Vec<Interest>),
    /// A lock on this file to be released.
    FileLock(NodeId),
    /// One of these children to end, stop or go on.
    Child(Children),
    /// A signal to come.
    Signal,
    /// `SIGCONT`, since its process is stopped.
    Stopped,
}

/// Some of the children of a process. A process is named by its place in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Children {
    All,
    One(usize),
    /// Those in the group that has this process's id.
    InGroup(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timeout {
    Never,
    /// This many nanoseconds from now.
    After(u64),
    /// This many nanoseconds from the start of the run, for a call that goes on with an earlier wait.
    At(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WakeCause {
    /// What it waited for has happened, or it was woken for no reason. It has to look again.
    Notified,
    TimedOut,
}
