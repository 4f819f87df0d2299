//! Blocking and waking, and the simplest calls that block: futexes.
//!
//! A call that has to wait returns [`Error::Blocked`]. The executor passes that to [`Context::block`], lets other threads
//! run, and then makes the call again. `Context::wakeup` tells the call how its wait ended. Once a call has its
//! result, [`Context::end_call`] forgets all that.

use crate::context::Context;
use crate::error::{Error, Result, Stop};
use crate::fd::readiness::Interest;
use crate::kernel::Kernel;
use crate::sched::thread::LastWait;
use crate::sched::wait::{Timeout, Wait, WaitReason, WakeCause};
use crate::time::clock::ClockKind;
use crate::trace::event::{AccessKind, Event, Region, Resource};

/// How a wait has ended.
pub(crate) struct Wakeup {
    pub cause: WakeCause,
    /// For a call that finds that it has to wait some more.
    pub timeout: Timeout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FutexResult {
    Woken,
    NotEqual,
    TimedOut,
}

impl Context<'_> {
    /// Stops the calling thread until its wait is over. Afterwards another thread may be the current one, or none.
    pub fn block(&mut self, Wait { reason, timeout }: Wait) -> std::result::Result<(), Stop> {
        let kernel = &mut *self.kernel;
        kernel.clock.note_block();
        if let WaitReason::Ready(interests) = &reason {
            interests.iter().for_each(|interest| kernel.descriptions.retain(interest.description));
        }
        self.forget_wait();
        self.thread.vain_polls = 0;
        // What the call has asked for comes first, or time could jump past a thread that it wakes.
        if self.serve_objects(Some(&reason)) {
            let timeout = self.as_deadline(timeout);
            self.wake_in_place(reason, timeout);
            return Ok(());
        }
        if !self.kernel.scheduler.has_spawned() {
            return self.block_alone(reason, timeout);
        }
        let kernel = &mut *self.kernel;
        let deadline = match timeout {
            Timeout::Never => None,
            Timeout::After(nanos) => Some(kernel.clock.deadline(&mut kernel.oracle, nanos)),
            Timeout::At(deadline) => Some(deadline),
        };
        let resource = match &reason {
            WaitReason::Futex(address) => Resource::Memory { address: *address, region: Region::Other },
            WaitReason::Ready(interests) => {
                let resource = |first: &Interest| kernel.descriptions.object(first.description)?.resource();
                interests.first().and_then(resource).unwrap_or(Resource::Nothing)
            }
            _ => Resource::Nothing,
        };
        kernel.scheduler.block(
            &mut kernel.oracle,
            &mut kernel.clock,
            self.thread.id,
            reason.clone(),
            deadline,
        );
        self.thread.last_wait =
            Some(LastWait { reason, timeout: deadline.map_or(Timeout::Never, Timeout::At) });
        let kind = if deadline.is_some() { AccessKind::Sleep } else { AccessKind::Wait };
        self.settle();
        self.emit(Event::Access { resource, kind, deviates: self.kernel.scheduler.deviated });
        Ok(())
    }

    pub(super) fn as_deadline(&mut self, timeout: Timeout) -> Timeout {
        let Timeout::After(nanos) = timeout else { return timeout };
        Timeout::At(self.kernel.clock.deadline(&mut self.kernel.oracle, nanos))
    }

    /// Ends a wait for which the thread has not left the processor.
    fn wake_in_place(&mut self, reason: WaitReason, timeout: Timeout) {
        self.kernel.scheduler.wake_in_place();
        self.thread.last_wait = Some(LastWait { reason, timeout });
    }

    /// The wait of the only thread, which nothing but time can end.
    fn block_alone(&mut self, reason: WaitReason, timeout: Timeout) -> std::result::Result<(), Stop> {
        let timeout =
            if self.kernel.clock.timers.next().is_some() { self.as_deadline(timeout) } else { timeout };
        while let Some(at) = self.kernel.clock.timers.next()
            && !matches!(timeout, Timeout::At(deadline) if deadline < at)
        {
            self.kernel.clock.pass_until(at);
            if self.serve_objects(Some(&reason)) {
                self.wake_in_place(reason, timeout);
                return Ok(());
            }
        }
        let Kernel { clock, oracle, scheduler, .. } = self.kernel;
        match timeout {
            Timeout::Never => {
                self.kernel.lone_deadlock = Some(reason);
                return Err(Stop::Deadlock);
            }
            Timeout::After(nanos) => clock.sleep(oracle, nanos),
            Timeout::At(deadline) => clock.pass_until(deadline),
        }
        scheduler.time_out_in_place();
        self.thread.last_wait = Some(LastWait { reason, timeout: Timeout::At(clock.elapsed()) });
        Ok(())
    }

    /// How the calling thread's wait ended. `None` unless this call is being made again after it blocked.
    pub(crate) fn wakeup(&self) -> Option<Wakeup> {
        let timeout = self.thread.last_wait.as_ref()?.timeout;
        Some(Wakeup { cause: self.kernel.scheduler.last_wake(self.thread.id), timeout })
    }

    /// Whether the call under way has blocked, now or at an earlier try.
    pub fn has_waited(&self) -> bool {
        self.thread.last_wait.is_some()
    }

    /// A system call has given its result or its error, and will not be made again. It need not have reached the kernel
    /// the last time, since another thread can spoil its arguments while it waits.
    #[inline]
    pub fn end_call(&mut self) {
        self.kernel.work.system_calls += 1;
        (self.thread.has_passed_point, self.thread.transferred) = (false, 0);
        (self.thread.messages_moved, self.thread.call_began) = (0, None);
        self.forget_wait();
        if !self.kernel.net.late.receivers.is_empty() {
            self.services().hurry_late_traffic();
        }
        self.settle();
    }

    #[inline]
    fn forget_wait(&mut self) {
        if let Some(LastWait { reason: WaitReason::Ready(interests), .. }) = self.thread.last_wait.take() {
            interests.into_iter().for_each(|interest| self.drop_reference(interest.description));
        }
    }

    /// Waits for a wake-up at `address`, if the memory there `is_expected`. The kernel cannot read that itself.
    pub fn futex_wait(&mut self, address: u64, is_expected: bool, nanos: Option<u64>) -> Result<FutexResult> {
        let timeout = match self.wakeup() {
            Some(Wakeup { cause: WakeCause::TimedOut, .. }) => return Ok(FutexResult::TimedOut),
            Some(Wakeup { timeout, .. }) if is_expected && self.was_interrupted() => timeout,
            Some(_) => return Ok(FutexResult::Woken),
            None if !is_expected => return Ok(FutexResult::NotEqual),
            None => nanos.map_or(Timeout::Never, Timeout::After),
        };
        Err(Error::Blocked(Wait { reason: WaitReason::Futex(self.process.global_address(address)), timeout }))
    }

    /// The same, until `clock` says `time`. The look at the clock does not move it, so the wait is just as long as if the
    /// guest had passed the timeout from which it has made this deadline.
    pub fn futex_wait_until(
        &mut self,
        address: u64,
        is_expected: bool,
        clock: ClockKind,
        time: u64,
    ) -> Result<FutexResult> {
        let will_block = is_expected && self.wakeup().is_none();
        let left =
            will_block.then(|| time.saturating_sub(self.kernel.clock.peek(&mut self.kernel.oracle, clock)));
        self.futex_wait(address, is_expected, left)
    }

    /// Wakes up to `most` of the threads that wait at `address`, and gives how many that was.
    pub fn futex_wake(&mut self, address: u64, most: u32) -> u32 {
        self.kernel.scheduler.wake_futex(&mut self.kernel.oracle, self.process.global_address(address), most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{block_on, boot, finish};

    #[test]
    fn a_futex_wait_ends_by_a_wake_up_or_by_its_timeout() {
        let mut system = boot();
        let child = system.spawn_thread(0, 0).unwrap();
        assert_eq!(system.context(0).futex_wait(8, false, None).unwrap(), FutexResult::NotEqual);
        block_on(&mut system, 0, |os| os.futex_wait(8, true, None));
        assert_eq!([16, 8].map(|address| system.context(child).futex_wake(address, 1)), [0, 1]);
        block_on(&mut system, child, |os| os.futex_wait(8, true, Some(5_000_000)));
        assert_eq!(finish(&mut system, 0, |os| os.futex_wait(8, false, None)).unwrap(), FutexResult::Woken);
        block_on(&mut system, 0, |os| os.futex_wait(16, true, None));
        assert_eq!(
            finish(&mut system, child, |os| os.futex_wait(8, true, None)).unwrap(),
            FutexResult::TimedOut
        );
        assert!(system.kernel.clock.elapsed() >= 5_000_000);

        block_on(&mut system, child, |os| os.futex_wait(8, true, None));
        let scheduler = &system.kernel.scheduler;
        assert_eq!(scheduler.current(), None);
        assert_eq!(
            Vec::from_iter(scheduler.blocked()),
            [(0, &WaitReason::Futex(16)), (child, &WaitReason::Futex(8))]
        );
    }
}
