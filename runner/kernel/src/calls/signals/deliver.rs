//! What a signal does to the thread that takes it: it ends or stops the process, or has a handler run and cuts a wait short.
//!
//! The kernel never calls the guest. It says that a handler is due, and the guest's libc then asks for it.

pub use crate::signal::state::CallId;

use crate::context::Context;
use crate::error::Stop;
use crate::sched::thread::{LastWait, Thread};
use crate::sched::wait::{Timeout, Wait, WaitReason};
use crate::signal::action::{Action, ActionFlags, Effect, Handler};
use crate::signal::number::{Signal, SignalSet};
use crate::signal::pending::Sent;
use crate::signal::state::{ReceiverId, SuspendedCall, Waiting};

/// A handler to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delivery {
    pub sent: Sent,
    pub function: u64,
    pub after: HandlerEnd,
}

/// What is to be undone when a handler returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HandlerEnd {
    pub mask: SignalSet,
    /// Whether it runs as the thread in which the caller runs inline.
    pub is_for_outer: bool,
}

/// How a call ends that would wait while a handler is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    /// With `EINTR`. It had this many nanoseconds left, if it had a timeout.
    Fails { left: Option<u64> },
    /// With the count of the bytes or the messages that it has moved.
    Moved(u64),
    /// It is to be made again after the handler.
    Restarts,
}

struct Due {
    receiver: ReceiverId,
    signal: Signal,
    function: u64,
    action: Action,
}

impl Context<'_> {
    /// Ends the calling process if a signal has killed it.
    #[inline]
    pub(crate) fn check_fatal_signal(&self) -> Result<(), Stop> {
        let killed_by = self.kernel.signals.processes[self.process.index].killed_by;
        killed_by.map_or(Ok(()), |signal| Err(Stop::Killed(signal.number())))
    }

    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.kernel.signals.processes[self.process.index].is_stopped
    }

    /// Blocks the calling thread if its process is stopped, and gives whether it did. Its call under way stays as it is.
    #[inline]
    pub fn block_if_stopped(&mut self) -> Result<bool, Stop> {
        if !self.is_stopped() {
            return Ok(false);
        }
        let kernel = &mut *self.kernel;
        if !kernel.scheduler.has_spawned() {
            kernel.lone_deadlock = Some(WaitReason::Stopped);
            return Err(Stop::Deadlock);
        }
        kernel.scheduler.block(
            &mut kernel.oracle,
            &mut kernel.clock,
            self.thread.id,
            WaitReason::Stopped,
            None,
        );
        self.settle();
        Ok(true)
    }

    /// The next handler that the calling thread is to run. The signals before it that have none take effect here.
    #[inline]
    fn next_due(&mut self) -> Option<Due> {
        let thread = &self.kernel.signals.threads[self.thread.id];
        let is_alerted = thread.outer.is_alerted || thread.inline.as_ref().is_some_and(|it| it.is_alerted);
        // A pinned thread is on a small stack that all threads share.
        if !is_alerted || self.thread.is_pinned() {
            return None;
        }
        let has_inline = thread.runs_inline() && thread.suspended.is_none();
        let receiver = |is_inline| ReceiverId { thread: self.thread.id, is_inline };
        let (inline, outer) = (has_inline.then(|| receiver(true)), receiver(false));
        inline.into_iter().chain([outer]).find_map(|receiver| self.next_due_for(receiver))
    }

    fn next_due_for(&mut self, receiver: ReceiverId) -> Option<Due> {
        let own = self.process.index;
        while self.kernel.signals[receiver].is_alerted {
            let signals = &mut self.kernel.signals;
            if signals.processes[own].killed_by.is_some() || signals.processes[own].is_stopped {
                break;
            }
            let Some(signal) = signals.next(own, receiver, !signals[receiver].mask) else {
                signals[receiver].is_alerted = false;
                break;
            };
            let action = signals.processes[own].action(signal);
            match action.effect(signal) {
                Effect::Call(function) => return Some(Due { receiver, signal, function, action }),
                // To take it would set a repeating alarm again, whose rings could then hide a deadlock.
                Effect::Nothing => self.discard_signals(own, SignalSet::of(signal)),
                Effect::Terminate => self.terminate_process(own, signal),
                Effect::Stop => self.stop_process(own, signal),
            }
        }
        None
    }

    #[inline]
    pub fn is_handler_due(&mut self) -> bool {
        self.next_due().is_some()
    }

    /// Whether one is due that would cut a wait of the caller's short.
    pub fn is_own_handler_due(&mut self) -> bool {
        self.next_due().is_some_and(|due| due.receiver == self.own_receiver())
    }

    /// Takes the signal whose handler is due, and blocks what that is not to be interrupted by.
    pub fn begin_handler(&mut self) -> Option<Delivery> {
        let Due { receiver, signal, function, action } = self.next_due()?;
        let (own, is_for_outer) = (self.process.index, receiver != self.own_receiver());
        let signals = &mut self.kernel.signals;
        let sent = signals.take(own, receiver, SignalSet::of(signal), &mut self.kernel.clock)?;
        if action.flags.contains(ActionFlags::RESETHAND) {
            signals.processes[own].actions.insert(signal, Action { handler: Handler::Default, ..action });
        }
        signals.threads[self.thread.id].is_in_outer_handler |= is_for_outer;
        let (mask, own_mask) = (signals[receiver].mask, signals[receiver].own_mask.take());
        let deferred = if action.flags.contains(ActionFlags::NODEFER) { mask } else { SignalSet::of(signal) };
        self.set_signal_mask(mask | deferred | action.mask);
        Some(Delivery { sent, function, after: HandlerEnd { mask: own_mask.unwrap_or(mask), is_for_outer } })
    }

    pub fn is_in_outer_handler(&self) -> bool {
        self.kernel.signals.threads[self.thread.id].is_in_outer_handler
    }

    pub fn end_handler(&mut self, HandlerEnd { mask, is_for_outer }: HandlerEnd) {
        self.set_signal_mask(mask);
        self.kernel.signals.threads[self.thread.id].is_in_outer_handler &= !is_for_outer;
    }

    /// [`Context::block`] for a wait that a signal can end. If a handler is due already, the thread does not wait, and this
    /// says how its `call` ends. `can_restart` is whether `SA_RESTART` applies to a call of that kind.
    pub fn block_interruptibly(
        &mut self,
        wait: Wait,
        call: CallId,
        can_restart: bool,
    ) -> Result<Option<Interruption>, Stop> {
        let due = self.next_due();
        self.check_fatal_signal()?;
        let Some(Due { receiver, action, .. }) = due else {
            self.kernel.signals.threads[self.thread.id].waiting = Waiting::Yes;
            return self.block(wait).map(|()| None);
        };
        if receiver != self.own_receiver() {
            self.suspend_call(call, wait.timeout);
            return Ok(Some(Interruption::Restarts));
        }
        let left = match wait.timeout {
            Timeout::Never => None,
            Timeout::After(nanos) => Some(nanos),
            Timeout::At(deadline) => Some(deadline.saturating_sub(self.kernel.clock.elapsed())),
        };
        let Thread { transferred, messages_moved, .. } = *self.thread;
        Ok(Some(match if messages_moved > 0 { messages_moved } else { transferred as u64 } {
            0 if can_restart && left.is_none() && action.flags.contains(ActionFlags::RESTART) => {
                Interruption::Restarts
            }
            0 => Interruption::Fails { left },
            moved => Interruption::Moved(moved),
        }))
    }

    fn suspend_call(&mut self, call: CallId, timeout: Timeout) {
        let (timeout, due_timers) = (self.as_deadline(timeout), std::mem::take(&mut self.thread.due_timers));
        let Thread { transferred, messages_moved, call_began, .. } = *self.thread;
        let suspended = SuspendedCall { call, timeout, transferred, messages_moved, call_began, due_timers };
        self.kernel.signals.threads[self.thread.id].suspended = Some(Box::new(suspended));
    }

    /// Comes before each try at a call. One that a handler of the outer thread has suspended goes on as if it had been woken.
    #[inline]
    pub fn resume_call(&mut self, call: CallId) {
        let thread = &mut self.kernel.signals.threads[self.thread.id];
        let runs_inline = thread.runs_inline();
        if let Some(suspended) = thread.suspended.take_if(|_| runs_inline).filter(|it| it.call == call) {
            let SuspendedCall { timeout, transferred, messages_moved, call_began, due_timers, .. } =
                *suspended;
            thread.waiting = Waiting::Interrupted;
            (self.thread.transferred, self.thread.due_timers) = (transferred, due_timers);
            (self.thread.messages_moved, self.thread.call_began) = (messages_moved, call_began);
            self.thread.has_passed_point = true;
            self.thread.last_wait = Some(LastWait { reason: WaitReason::Sleep, timeout });
            self.kernel.scheduler.wake_in_place();
        }
    }

    /// Whether it was a signal that ended the wait of the call under way.
    pub(crate) fn was_interrupted(&self) -> bool {
        self.kernel.signals.threads[self.thread.id].waiting == Waiting::Interrupted
    }

    /// Comes after each try at a call, before the thread is blocked for it.
    #[inline]
    pub fn end_interruptible_wait(&mut self) {
        self.kernel.signals.threads[self.thread.id].waiting = Waiting::No;
    }

    /// A call that may have had a mask of its own has its answer. If a handler has cut it short, that keeps the mask.
    #[inline]
    pub fn restore_signal_mask(&mut self, is_interrupted: bool) {
        let receiver = self.receiver();
        let had_awaited = !std::mem::take(&mut receiver.awaited).is_empty();
        match receiver.own_mask.take_if(|_| !is_interrupted) {
            Some(mask) => self.set_signal_mask(mask),
            None if had_awaited => self.find_new_receivers(),
            None => {}
        }
    }
}
