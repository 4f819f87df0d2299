//! Carries changes of readiness from objects to the threads that wait for them, and fires the objects' timers.

use crate::context::Context;
use crate::error::{Errno, Error, Result};
use crate::fd::description::StatusFlags;
use crate::fd::readiness::{DescriptionId, Interest, Readiness, Request};
use crate::fd::table::Fd;
use crate::kernel::Kernel;
use crate::sched::wait::{ThreadId, Timeout, Wait, WaitReason, WakeCause};
use crate::time::timers::Timer;

/// A thread that finds nothing ready this often in a row, and never waits, is taken to spin. An event loop tries each of a
/// few descriptors once before it waits, and should not lose the processor for that.
const POLLS_IN_A_SPIN: u32 = 16;

fn waits_for(reason: &WaitReason, description: DescriptionId, readiness: Readiness) -> bool {
    let is_met =
        |it: &Interest| it.description == description && it.wanted.or_failure().intersects(readiness);
    matches!(reason, WaitReason::Ready(interests) if interests.iter().any(is_met))
}

impl Context<'_> {
    /// Does what objects have asked for, and fires the timers that are due. If no thread can run, time jumps from timer to
    /// timer until one can. Each call ends with this, and so must whatever else stops a thread.
    #[inline]
    pub(crate) fn settle(&mut self) {
        let Kernel { requests, fs, clock, .. } = self.kernel;
        if !requests.0.is_empty() || !fs.watches.changed.is_empty() || clock.timers.next().is_some() {
            self.settle_pending();
        }
    }

    fn settle_pending(&mut self) {
        self.serve_objects(None);
        while self.kernel.scheduler.current().is_none() {
            // A timer that fires now may make a thread ready, which the next turn then picks.
            let has_timers = self.kernel.clock.timers.next().is_some();
            self.kernel.scheduler.resume(&mut self.kernel.oracle, &mut self.kernel.clock);
            self.serve_objects(None);
            if !has_timers {
                break;
            }
        }
    }

    /// Serves the requests and the timers that are due, with all that follows from them. Gives whether that ends `own_wait`,
    /// which the scheduler does not know of.
    pub(super) fn serve_objects(&mut self, own_wait: Option<&WaitReason>) -> bool {
        let mut is_woken = false;
        loop {
            let Kernel { fs, requests, .. } = self.kernel;
            fs.watches.changed.drain(..).for_each(|inotify| requests.notify(inotify, Readiness::READABLE));
            match self.kernel.requests.0.pop_front() {
                Some(Request::Notify(id, readiness)) => {
                    for (id, readiness) in self.spread(id, readiness) {
                        is_woken |= own_wait.is_some_and(|reason| waits_for(reason, id, readiness));
                        Vec::from_iter(self.waiters(id, readiness))
                            .into_iter()
                            .for_each(|thread| self.kernel.scheduler.wake(thread));
                    }
                }
                Some(Request::Release(id)) => self.drop_reference(id),
                Some(Request::Alarm(process)) => is_woken |= self.ring_alarm(process, own_wait.is_some()),
                None if self.fire_timer() => {}
                None => return is_woken,
            }
        }
    }

    /// Gives whether one was due.
    fn fire_timer(&mut self) -> bool {
        let now = self.kernel.clock.elapsed();
        let Some(Timer { description, tag }) = self.kernel.clock.timers.take_due(now) else { return false };
        self.kernel.scheduler.note_progress();
        let (mut services, descriptions) = self.with_descriptions();
        if let Some(description) = descriptions.find(description) {
            description.object.on_timer(&mut services, tag);
        }
        true
    }

    /// The blocked threads whose wait ends if a description has any of `readiness`.
    pub(super) fn waiters(&self, id: DescriptionId, readiness: Readiness) -> impl Iterator<Item = ThreadId> {
        let waiters =
            self.kernel.scheduler.blocked().filter(move |(_, reason)| waits_for(reason, id, readiness));
        waiters.map(|(thread, _)| thread)
    }

    /// Waits for any of `interests`, of which none is met now. It returns once `timeout` nanoseconds have passed. A call that
    /// need not wait does not look at the clock, so the `poll` that std makes at its start is no choice.
    pub(super) fn await_any(&mut self, interests: Vec<Interest>, timeout: Option<u64>) -> Result<()> {
        let timeout = match (self.wakeup(), timeout) {
            (Some(wakeup), _) if wakeup.cause == WakeCause::TimedOut => return Ok(()),
            (Some(wakeup), _) => wakeup.timeout,
            (None, Some(0)) => {
                self.note_vain_poll();
                return Ok(());
            }
            (None, timeout) => timeout.map_or(Timeout::Never, Timeout::After),
        };
        let reason = if interests.is_empty() { WaitReason::Sleep } else { WaitReason::Ready(interests) };
        Err(Error::Blocked(Wait { reason, timeout }))
    }

    /// The same for descriptors.
    pub fn await_descriptors(&mut self, wanted: &[(Fd, Readiness)], timeout: Option<u64>) -> Result<()> {
        let interest = |&(fd, wanted): &(Fd, Readiness)| {
            Ok(Interest { description: self.process.descriptors.get(fd)?, wanted })
        };
        self.await_any(wanted.iter().map(interest).collect::<Result<_>>()?, timeout)
    }

    /// How many nanoseconds of its `timeout` the call under way has left.
    pub fn time_left(&self, timeout: u64) -> u64 {
        match self.wakeup().map(|wakeup| wakeup.timeout) {
            Some(Timeout::At(deadline)) => deadline.saturating_sub(self.kernel.clock.elapsed()).min(timeout),
            _ => timeout,
        }
    }

    /// What a call gives whose description is not `wanted` yet: a wait, or `Again` if the call or the description is
    /// non-blocking, or the object's timeout is over.
    pub(crate) fn not_ready(&mut self, id: DescriptionId, wanted: Readiness, is_nonblocking: bool) -> Error {
        if is_nonblocking || self.kernel.descriptions.get(id).flags.contains(StatusFlags::NONBLOCK) {
            self.note_vain_poll();
            return Errno::Again.into();
        }
        let timeout = match self.wakeup() {
            Some(wakeup) if wakeup.cause == WakeCause::TimedOut => return Errno::Again.into(),
            Some(wakeup) => wakeup.timeout,
            None => {
                let (services, descriptions) = self.with_descriptions();
                descriptions.get(id).object.timeout(&services, wanted).map_or(Timeout::Never, Timeout::After)
            }
        };
        Error::Blocked(Wait {
            reason: WaitReason::Ready(vec![Interest { description: id, wanted }]),
            timeout,
        })
    }

    pub(super) fn is_spinning(&self) -> bool {
        self.thread.vain_polls >= POLLS_IN_A_SPIN
    }

    /// A call has found nothing ready, and ends without a wait. A loop of such calls lets other threads run and time pass.
    pub(crate) fn note_vain_poll(&mut self) {
        self.thread.vain_polls = self.thread.vain_polls.saturating_add(1);
        if !self.is_spinning() {
            return;
        }
        if self.kernel.scheduler.has_spawned() {
            self.yield_now();
        } else {
            self.kernel.scheduler.spin_alone(&self.kernel.oracle, &mut self.kernel.clock);
        }
    }

    /// What a blocked thread's description is, in words. `None` if it has been closed.
    pub fn describe_object(&mut self, id: DescriptionId) -> Option<String> {
        let (services, descriptions) = self.with_descriptions();
        Some(descriptions.object(id)?.describe(&services))
    }
}
