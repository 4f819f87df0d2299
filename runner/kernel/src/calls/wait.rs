//! Blocking and waking, and the simplest calls that block: futexes.
//!
//! A call that has to wait returns [`Error::Blocked`]. The executor passes that to [`Context::block`], lets other threads
//! run, and then makes the call again. `Context::wakeup` tells the call how its wait ended. Once a call has its
//! result, [`Context::end_call`] forgets all that.

use crate::context::Context;
use crate::error::{Error, Result, Stop};
use crate::fd::readiness::Interest;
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
        let kernel = &mut *self.kernel;
        if !kernel.scheduler.has_spawned() {
            // Nothing else could end the wait.
            match timeout {
                Timeout::Never => return Err(Stop::Deadlock),
                Timeout::After(nanos) => kernel.clock.sleep(&mut kernel.oracle, nanos),
                Timeout::At(deadline) => kernel.clock.pass_until(deadline),
            }
            kernel.scheduler.time_out_in_place();
            self.thread.last_wait = Some(LastWait { reason, timeout: Timeout::At(kernel.clock.elapsed()) });
            return Ok(());
        }
        let deadline = match timeout {
            Timeout::Never => None,
            Timeout::After(nanos) => Some(kernel.clock.deadline(&mut kernel.oracle, nanos)),
            Timeout::At(deadline) => Some(deadline),
        };
        let resource = match reason {
            WaitReason::Futex(address) => Resource::Memory { address, region: Region::Other },
            WaitReason::Sleep | WaitReason::Ready(_) | WaitReason::FileLock(_) => Resource::Nothing,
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
        self.emit(Event::Access { resource, kind, deviates: self.kernel.scheduler.deviated });
        Ok(())
    }

    /// How the calling thread's wait ended. `None` unless this call is being made again after it blocked.
    pub(crate) fn wakeup(&self) -> Option<Wakeup> {
        let timeout = self.thread.last_wait.as_ref()?.timeout;
        Some(Wakeup { cause: self.kernel.scheduler.last_wake(self.thread.id), timeout })
    }

    /// A system call has given its result or its error, and will not be made again. It need not have reached the kernel
    /// the last time, since another thread can spoil its arguments while it waits.
    #[inline]
    pub fn end_call(&mut self) {
        self.thread.has_passed_point = false;
        self.forget_wait();
    }

    #[inline]
    fn forget_wait(&mut self) {
        if let Some(LastWait { reason: WaitReason::Ready(interests), .. }) = self.thread.last_wait.take() {
            interests.into_iter().for_each(|interest| self.release(interest.description));
        }
    }

    /// Wakes each thread that waits for a description which is ready now. A call that changes an object ends with this.
    pub(crate) fn wake_ready(&mut self) {
        let interests = |(thread, reason): (_, &WaitReason)| match reason {
            WaitReason::Ready(interests) => Some((thread, interests.clone())),
            _ => None,
        };
        for (thread, interests) in Vec::from_iter(self.kernel.scheduler.blocked().filter_map(interests)) {
            let (services, descriptions) = self.with_descriptions();
            // An error is for the waiting call to meet.
            let is_ready = |Interest { description, wanted }| {
                descriptions
                    .get(description)
                    .object
                    .poll(&services)
                    .map_or(true, |polled| polled.satisfies(wanted))
            };
            if interests.into_iter().any(is_ready) {
                self.kernel.scheduler.wake(thread);
            }
        }
    }

    /// Waits for a wake-up at `address`, if the memory there `is_expected`. The kernel cannot read that itself.
    pub fn futex_wait(&mut self, address: u64, is_expected: bool, nanos: Option<u64>) -> Result<FutexResult> {
        match self.wakeup().map(|wakeup| wakeup.cause) {
            Some(WakeCause::Notified) => Ok(FutexResult::Woken),
            Some(WakeCause::TimedOut) => Ok(FutexResult::TimedOut),
            None if !is_expected => Ok(FutexResult::NotEqual),
            None => {
                let timeout = nanos.map_or(Timeout::Never, Timeout::After);
                Err(Error::Blocked(Wait { reason: WaitReason::Futex(address), timeout }))
            }
        }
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
        self.kernel.scheduler.wake_futex(&mut self.kernel.oracle, address, most)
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
