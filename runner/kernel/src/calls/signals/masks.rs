//! Says what signals are to do, and which ones a thread blocks.

use crate::context::Context;
use crate::error::{Errno, Result};
use crate::signal::action::{Action, Effect, Handler};
use crate::signal::number::{Signal, SignalSet};
use crate::signal::state::{Receiver, ReceiverId};
use crate::trace::event::{AccessKind, Resource};

#[derive(Clone, Copy, Debug)]
pub enum MaskChange {
    Block(SignalSet),
    Unblock(SignalSet),
    Set(SignalSet),
}

impl Context<'_> {
    pub(super) fn own_receiver(&self) -> ReceiverId {
        self.kernel.signals.running(self.thread.id)
    }

    pub(super) fn receiver(&mut self) -> &mut Receiver {
        let own = self.own_receiver();
        &mut self.kernel.signals[own]
    }

    pub fn signal_action(&self, signal: Signal) -> Action {
        self.kernel.signals.processes[self.process.index].action(signal)
    }

    /// Gives the action so far.
    pub fn set_signal_action(&mut self, signal: Signal, action: Action) -> Result<Action> {
        if SignalSet::FORCED.contains(signal) {
            return Err(Errno::Inval.into());
        }
        // A signal can come before its handler is there. That every Rust program begins by ignoring `SIGPIPE` is no race.
        if (signal, action.handler) != (Signal::PIPE, Handler::Ignore) {
            self.point_before_call(Resource::ThreadLife)?;
            self.note_access(Resource::Signals, AccessKind::Write);
        }
        if action.effect(signal) == Effect::Nothing {
            self.discard_signals(self.process.index, SignalSet::of(signal));
        }
        let actions = &mut self.kernel.signals.processes[self.process.index].actions;
        Ok(actions.insert(signal, Action { mask: action.mask.blockable(), ..action }).unwrap_or_default())
    }

    pub fn signal_mask(&self) -> SignalSet {
        self.kernel.signals[self.own_receiver()].mask
    }

    /// Gives the mask so far.
    pub fn change_signal_mask(&mut self, change: MaskChange) -> Result<SignalSet> {
        self.point_before_call(Resource::ThreadLife)?;
        let before = self.signal_mask();
        self.set_signal_mask(match change {
            MaskChange::Block(signals) => before | signals,
            MaskChange::Unblock(signals) => before & !signals,
            MaskChange::Set(signals) => signals,
        });
        Ok(before)
    }

    pub(super) fn set_signal_mask(&mut self, mask: SignalSet) {
        let pending = self.kernel.signals.pending(self.process.index, self.own_receiver());
        let receiver = self.receiver();
        receiver.mask = mask.blockable();
        receiver.is_alerted = !(pending & !receiver.mask).is_empty();
        self.find_new_receivers();
    }

    /// Sets a mask until the call under way ends. If a handler ends it, that runs with this mask too.
    pub fn set_mask_for_call(&mut self, mask: SignalSet) {
        let receiver = self.receiver();
        receiver.own_mask.get_or_insert(receiver.mask);
        self.set_signal_mask(mask);
    }

    /// Those that are pending because the caller blocks them.
    pub fn blocked_pending_signals(&mut self) -> Result<SignalSet> {
        self.point_before_call(Resource::ThreadLife)?;
        Ok(self.kernel.signals.pending(self.process.index, self.own_receiver()) & self.signal_mask())
    }
}
