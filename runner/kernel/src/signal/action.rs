//! What a process has said that a signal is to do.

use super::number::{Signal, SignalSet};

bitflags::bitflags! {
    /// With the values of Linux, since a guest reads them back.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ActionFlags: u64 {
        const NOCLDSTOP = 1;
        const NOCLDWAIT = 2;
        const SIGINFO = 4;
        const RESTORER = 0x0400_0000;
        const ONSTACK = 0x0800_0000;
        const RESTART = 0x1000_0000;
        const NODEFER = 0x4000_0000;
        const RESETHAND = 0x8000_0000;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Handler {
    #[default]
    Default,
    Ignore,
    /// The guest's own name for a function, which the kernel only hands back.
    Function(u64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Action {
    pub handler: Handler,
    pub flags: ActionFlags,
    /// What is also blocked while the handler runs.
    pub mask: SignalSet,
}

/// What a signal does when it is delivered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Nothing,
    Terminate,
    Stop,
    Call(u64),
}

impl Action {
    pub(crate) fn effect(self, signal: Signal) -> Effect {
        match self.handler {
            Handler::Function(function) => Effect::Call(function),
            Handler::Ignore => Effect::Nothing,
            Handler::Default if SignalSet::HARMLESS.contains(signal) => Effect::Nothing,
            Handler::Default if SignalSet::STOPPING.contains(signal) => Effect::Stop,
            Handler::Default => Effect::Terminate,
        }
    }
}
