//! What becomes of signals when a thread or a program begins or ends.

use crate::context::Context;
use crate::error::{Errno, Result};
use crate::process::table::ProcessIndex;
use crate::signal::action::{Action, Handler};
use crate::signal::number::{Signal, SignalSet};
use crate::signal::state::{ProcessSignals, Receiver, ThreadSignals};
use std::collections::BTreeMap;

impl Context<'_> {
    /// The run's newest thread, which the caller has just made, gets the caller's mask.
    pub(crate) fn inherit_signal_mask(&mut self) {
        let outer = Receiver::blocking(self.signal_mask());
        self.kernel.signals.threads.push(ThreadSignals { outer, ..ThreadSignals::default() });
    }

    /// The run's newest process, which the caller has just made, ignores what the caller's does, but for `defaults`. Its
    /// thread gets `mask`, if there is one.
    pub(crate) fn inherit_signals(&mut self, defaults: SignalSet, mask: Option<SignalSet>) {
        let (actions, spawner) = (self.ignored_signals(self.process.index, defaults), self.own_receiver());
        self.kernel.signals.processes.push(ProcessSignals { actions, spawner, ..ProcessSignals::default() });
        if let (Some(thread), Some(mask)) = (self.kernel.signals.threads.last_mut(), mask) {
            thread.outer.mask = mask.blockable();
        }
    }

    /// The process goes on as another program. Its handlers go, and its mask, pending signals and alarm stay.
    pub(crate) fn keep_signals_for_next_program(&mut self) {
        let own = self.process.index;
        self.kernel.signals.processes[own].actions = self.ignored_signals(own, SignalSet::default());
        let outer = Receiver { is_alerted: true, ..std::mem::take(self.receiver()) };
        self.kernel.signals.threads[self.thread.id] = ThreadSignals { outer, ..ThreadSignals::default() };
    }

    fn ignored_signals(&self, process: ProcessIndex, except: SignalSet) -> BTreeMap<Signal, Action> {
        let actions = self.kernel.signals.processes[process].actions.iter();
        let ignored =
            actions.filter(|(signal, it)| it.handler == Handler::Ignore && !except.contains(**signal));
        ignored
            .map(|(signal, _)| (*signal, Action { handler: Handler::Ignore, ..Action::default() }))
            .collect()
    }

    /// The calling thread has left its process's list, so what it was to take goes to another.
    pub(crate) fn release_thread_signals(&mut self) {
        self.kernel.signals.threads[self.thread.id] = ThreadSignals::default();
        self.find_new_receivers();
        let own = self.process.index;
        self.kernel.signals.processes[own]
            .killed_by
            .into_iter()
            .for_each(|it| self.terminate_process(own, it));
    }

    /// The calling process exits.
    pub(crate) fn release_signals(&mut self) {
        self.cancel_alarm();
        self.discard_signals(self.process.index, !SignalSet::default());
        let signals = &mut self.kernel.signals.processes[self.process.index];
        *signals = ProcessSignals { spawner: signals.spawner, ..ProcessSignals::default() };
    }

    /// The caller's libc runs a thread inline from now on.
    pub fn begin_inline_thread(&mut self) -> Result<()> {
        let thread = &mut self.kernel.signals.threads[self.thread.id];
        if thread.inline.is_some() {
            return Err(Errno::Busy.into());
        }
        thread.inline = Some(Receiver::blocking(thread.outer.mask));
        Ok(())
    }

    pub fn end_inline_thread(&mut self) {
        let thread = &mut self.kernel.signals.threads[self.thread.id];
        (thread.inline, thread.is_in_outer_handler, thread.suspended) = (None, false, None);
        self.find_new_receivers();
    }
}
