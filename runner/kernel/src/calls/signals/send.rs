//! Sends signals, and picks the thread that is to take each. The rules are those of Linux's `kernel/signal.c`.

pub use crate::signal::state::ReceiverId;

use crate::context::Context;
use crate::error::{Errno, Error, Result};
use crate::fd::readiness::{Readiness, Request};
use crate::process::table::{ChildEvent, Life, ProcessIndex};
use crate::sched::wait::{ThreadId, WaitReason};
use crate::signal::action::{ActionFlags, Effect, Handler};
use crate::signal::number::{Signal, SignalSet};
use crate::signal::pending::{Cause, Details, Sent};
use crate::signal::state::Waiting;
use crate::trace::event::{AccessKind, Resource};

/// The id of the machine's own first process, which is root's.
const INIT: i32 = 1;

/// Whom a signal is for.
#[derive(Clone, Copy)]
enum Target {
    Thread(ReceiverId),
    /// Any thread in the process of this one, which is the first choice.
    ProcessOf(ReceiverId),
}

/// In each of these calls, no `signal` sends nothing, and only asks whether the target is there.
impl Context<'_> {
    /// `id` is a process, a group if it is negative, the caller's group if it is 0, and all other processes if it is -1.
    pub fn kill(&mut self, id: i32, signal: Option<Signal>) -> Result<()> {
        self.point_before_call(Resource::ThreadLife)?;
        let own = self.process.index;
        let targets = match id {
            1.. => vec![self.signalled_process(id)?],
            -1 => self.kernel.processes.existing().map(|(index, _)| index).filter(|it| *it != own).collect(),
            _ => {
                let group = match id {
                    0 => self.kernel.processes[own].group,
                    _ => self.leader_with_id(id.wrapping_neg()).ok_or(Errno::Srch)?,
                };
                let members = Vec::from_iter(self.kernel.processes.members(group));
                Some(members).filter(|members| !members.is_empty()).ok_or(Errno::Srch)?
            }
        };
        targets.into_iter().for_each(|process| self.signal_process(process, signal));
        Ok(())
    }

    fn signalled_process(&mut self, id: i32) -> Result<ProcessIndex> {
        self.find_process(id).map_err(|error| if id == INIT { Errno::Perm.into() } else { error })
    }

    /// What `kill` does to one process, once it has passed its scheduling point.
    pub fn signal_process(&mut self, process: ProcessIndex, signal: Option<Signal>) {
        self.note_access(Resource::Signals, AccessKind::Write);
        let cause = Cause::Kill { sender: self.kernel.processes.offset_of(self.process.index) };
        // With no room in the queue, the one that is pending stands for this one too.
        signal
            .into_iter()
            .for_each(|signal| _ = self.post_signal(self.any_in(process), Sent { signal, cause }));
    }

    /// The thread with this id, which must be in the process with the id `process` if there is one.
    pub fn receiver_with_id(&mut self, process: Option<i32>, id: i32) -> Result<ReceiverId> {
        if id <= 0 || process.is_some_and(|process| process <= 0) {
            return Err(Errno::Inval.into());
        }
        let thread = self.thread_with_id(id).ok_or(Errno::Srch)?;
        let owner = self.kernel.processes.process_of(thread);
        let outer_id = self.id_of(owner).wrapping_add(
            self.kernel
                .processes
                .offset_of_thread(thread)
                .wrapping_sub(self.kernel.processes.offset_of(owner)),
        );
        let receiver = ReceiverId { thread, is_inline: outer_id != id as u32 };
        let is_there =
            self.is_alive(receiver) && process.is_none_or(|id| self.leader_with_id(id) == Some(owner));
        if is_there { Ok(receiver) } else { Err(Errno::Srch.into()) }
    }

    /// A thread of the caller's process by its number, or the main thread for `None`. It may have ended.
    pub fn own_thread(&self, thread: Option<ThreadId>, is_inline: bool) -> Option<ReceiverId> {
        let entry = &self.kernel.processes[self.process.index];
        let thread = thread.unwrap_or(entry.main_thread);
        entry.threads.contains(&thread).then_some(ReceiverId { thread, is_inline })
    }

    /// Sends a signal to one thread, with `details` if the caller gives its own.
    pub fn kill_thread(
        &mut self,
        to: ReceiverId,
        signal: Option<Signal>,
        details: Option<Details>,
    ) -> Result<()> {
        self.point_before_call(Resource::ThreadLife)?;
        let sender = self.kernel.processes.offset_of(self.process.index);
        let cause = details.map_or(Cause::ThreadKill { sender }, Cause::Queued);
        match signal {
            Some(signal) if self.is_alive(to) => self.post_signal(Target::Thread(to), Sent { signal, cause }),
            _ => Ok(()),
        }
    }

    /// `sigqueue`.
    pub fn queue_signal(&mut self, id: i32, signal: Option<Signal>, details: Details) -> Result<()> {
        self.point_before_call(Resource::ThreadLife)?;
        let process = if id > 0 { self.signalled_process(id)? } else { return Err(Errno::Srch.into()) };
        // Nobody may pretend to another process that the kernel or `kill` has sent it.
        if details.code >= 0 && process != self.process.index {
            return Err(Errno::Perm.into());
        }
        let cause = Cause::Queued(details);
        signal.map_or(Ok(()), |signal| self.post_signal(self.any_in(process), Sent { signal, cause }))
    }

    /// The caller has written to a pipe or a socket that nobody reads.
    pub(crate) fn raise_broken_pipe(&mut self) {
        let cause = Cause::Kill { sender: self.kernel.processes.offset_of(self.process.index) };
        _ = self.post_signal(Target::Thread(self.own_receiver()), Sent { signal: Signal::PIPE, cause });
    }

    pub(super) fn raise_alarm(&mut self, process: ProcessIndex) {
        _ = self.post_signal(self.any_in(process), Sent { signal: Signal::ALARM, cause: Cause::Timer });
    }

    /// Sends `SIGCHLD` if the parent wants it. A parent that has said that it will not wait is left no zombie.
    pub(crate) fn signal_parent(&mut self, parent: ProcessIndex, child: ProcessIndex, event: ChildEvent) {
        let action = self.kernel.signals.processes[parent].action(Signal::CHILD);
        let (has_ended, is_ignored) =
            (matches!(event, ChildEvent::Ended(_)), action.handler == Handler::Ignore);
        if has_ended && (is_ignored || action.flags.contains(ActionFlags::NOCLDWAIT)) {
            self.kernel.processes.reap(child);
        }
        if !is_ignored && (has_ended || !action.flags.contains(ActionFlags::NOCLDSTOP)) {
            let spawner = self.kernel.signals.processes[child].spawner;
            let target =
                if self.is_alive(spawner) { Target::ProcessOf(spawner) } else { self.any_in(parent) };
            let cause = Cause::Child { child: self.kernel.processes.offset_of(child), event };
            _ = self.post_signal(target, Sent { signal: Signal::CHILD, cause });
        }
    }

    fn any_in(&self, process: ProcessIndex) -> Target {
        Target::ProcessOf(ReceiverId { thread: self.kernel.processes[process].main_thread, is_inline: false })
    }

    fn receivers_in(&self, process: ProcessIndex) -> impl Iterator<Item = ReceiverId> {
        self.kernel.processes[process]
            .threads
            .iter()
            .flat_map(|thread| self.kernel.signals.receivers(*thread))
    }

    fn is_alive(&self, receiver: ReceiverId) -> bool {
        self.receivers_in(self.kernel.processes.process_of(receiver.thread)).any(|it| it == receiver)
    }

    fn post_signal(&mut self, target: Target, sent: Sent) -> Result<()> {
        let (Target::Thread(first) | Target::ProcessOf(first)) = target;
        let (process, signal) = (self.kernel.processes.process_of(first.thread), sent.signal);
        let is_dying = self.kernel.signals.processes[process].killed_by.is_some();
        if is_dying || self.kernel.processes[process].life != Life::Running {
            return Ok(());
        }
        if signal == Signal::CONTINUE {
            self.continue_process(process);
        } else if SignalSet::STOPPING.contains(signal) {
            self.discard_signals(process, SignalSet::of(Signal::CONTINUE));
        }
        let signals = &mut self.kernel.signals;
        // The action of a blocked signal may yet change.
        let effect = signals.processes[process].action(signal).effect(signal);
        if effect == Effect::Nothing && !signals[first].mask.contains(signal) {
            return Ok(());
        }
        let pending = match target {
            Target::Thread(receiver) => &mut signals[receiver].pending,
            Target::ProcessOf(_) => &mut signals.processes[process].pending,
        };
        if !pending.add(sent) {
            return Err(Error::Errno(Errno::Again));
        }
        let readers = signals.descriptors.iter().filter(|(_, wanted)| wanted.contains(signal));
        self.kernel.requests.0.extend(readers.map(|(id, _)| Request::Notify(*id, Readiness::READABLE)));
        self.kernel.scheduler.note_progress();
        self.hand_over(process, target, signal);
        Ok(())
    }

    /// Has a thread take a pending signal, if one wants it. What ends or stops the whole process needs no thread.
    fn hand_over(&mut self, process: ProcessIndex, target: Target, signal: Signal) {
        let signals = &self.kernel.signals;
        let wants = |receiver: &ReceiverId| signals[*receiver].wants(signal);
        let chosen = match target {
            Target::Thread(only) => Some(only).filter(wants),
            Target::ProcessOf(first) => std::iter::once(first).chain(self.receivers_in(process)).find(wants),
        };
        let Some(chosen) = chosen else { return };
        let state = &signals.processes[process];
        let acts_now =
            !signals[chosen].mask.contains(signal) && (!state.is_stopped || signal == Signal::KILL);
        match state.action(signal).effect(signal) {
            Effect::Terminate if acts_now => self.terminate_process(process, signal),
            Effect::Stop if acts_now => self.stop_process(process, signal),
            _ => self.alert(chosen),
        }
    }

    fn alert(&mut self, receiver: ReceiverId) {
        self.kernel.signals[receiver].is_alerted = true;
        let (scheduler, thread) = (&mut self.kernel.scheduler, receiver.thread);
        let waiting = &mut self.kernel.signals.threads[thread].waiting;
        let is_in_call = |(it, reason): (_, &WaitReason)| it == thread && *reason != WaitReason::Stopped;
        if *waiting == Waiting::Yes && scheduler.blocked().any(is_in_call) {
            *waiting = Waiting::Interrupted;
            scheduler.wake(thread);
        }
    }

    /// A thread of the caller's process no longer wants some signals, so each that it was to take needs another.
    pub(super) fn find_new_receivers(&mut self) {
        let own = self.process.index;
        let pending = self.kernel.signals.processes[own].pending.set();
        if pending.is_empty() {
            return;
        }
        for signal in pending.iter() {
            let receivers = self.receivers_in(own).map(|id| &self.kernel.signals[id]);
            if !receivers.into_iter().any(|receiver| receiver.is_alerted && receiver.wants(signal)) {
                self.hand_over(own, self.any_in(own), signal);
            }
        }
    }

    pub(super) fn discard_signals(&mut self, process: ProcessIndex, discarded: SignalSet) {
        let signals = &mut self.kernel.signals;
        signals.processes[process].pending.discard(discarded);
        for thread in &self.kernel.processes[process].threads {
            signals.receivers(*thread).for_each(|receiver| signals[receiver].pending.discard(discarded));
        }
    }

    /// The first of its threads to run ends it, so none runs any more of its code. If all are blocked, one is woken.
    pub(super) fn terminate_process(&mut self, process: ProcessIndex, signal: Signal) {
        self.kernel.signals.processes[process].killed_by.get_or_insert(signal);
        let (table, scheduler) = (&self.kernel.processes, &mut self.kernel.scheduler);
        let blocked =
            scheduler.blocked().map(|(thread, _)| thread).filter(|it| table.process_of(*it) == process);
        let blocked = Vec::from_iter(blocked);
        if blocked.len() == table[process].threads.len() {
            blocked.into_iter().take(1).for_each(|thread| scheduler.wake(thread));
        }
    }

    /// Each of its threads blocks when it next runs.
    pub(super) fn stop_process(&mut self, process: ProcessIndex, signal: Signal) {
        self.discard_signals(process, SignalSet::of(signal));
        if !std::mem::replace(&mut self.kernel.signals.processes[process].is_stopped, true) {
            self.notify_parent(process, ChildEvent::Stopped(signal.number()));
        }
    }

    fn continue_process(&mut self, process: ProcessIndex) {
        self.discard_signals(process, SignalSet::STOPPING);
        if !std::mem::take(&mut self.kernel.signals.processes[process].is_stopped) {
            return;
        }
        let (table, scheduler) = (&self.kernel.processes, &mut self.kernel.scheduler);
        let stopped = scheduler.blocked().filter(|(thread, reason)| {
            **reason == WaitReason::Stopped && table.process_of(*thread) == process
        });
        for thread in Vec::from_iter(stopped.map(|(thread, _)| thread)) {
            scheduler.wake(thread);
        }
        self.notify_parent(process, ChildEvent::Continued);
        // What came while it was stopped may end it now, though its threads make no system call.
        for signal in self.kernel.signals.processes[process].pending.set().iter() {
            self.hand_over(process, self.any_in(process), signal);
        }
    }
}
