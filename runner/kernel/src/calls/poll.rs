//! Waits for the first of several timers and descriptors. A sleep is the case of one timer.

use super::wait::Wakeup;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::fd::readiness::{Interest, Polled, Readiness};
use crate::fd::table::Fd;
use crate::sched::wait::{Timeout, Wait, WaitReason, WakeCause};
use crate::time::clock::ClockKind;

/// One thing to wait for. Times are in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub enum Subscription {
    After(u64),
    At(ClockKind, u64),
    Descriptor(Fd, Readiness),
}

/// A subscription that has come about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ready {
    /// Its place in the list.
    pub index: usize,
    /// Empty for a timer.
    pub polled: Polled,
}

/// Who waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sleeper {
    Thread,
    /// A language runtime that runs tasks of its own on one thread, and has none to run until its next timer. Time jumps
    /// to that timer, and no world adds a pause: a pause here would have no line in the user's code to blame, and one
    /// where the timer is set has the same effect.
    Runtime {
        /// Whether the test has timers, so that how long the wait takes can be its choice.
        is_for_test: bool,
    },
}

impl Context<'_> {
    /// Gives the subscriptions that came about first, in their order.
    pub fn poll(&mut self, subscriptions: &[Subscription], sleeper: Sleeper) -> Result<Vec<Ready>> {
        let wakeup = self.wakeup();
        let (mut ready, mut interests, mut timers) = (Vec::new(), Vec::new(), Vec::new());
        for (index, subscription) in subscriptions.iter().enumerate() {
            match *subscription {
                Subscription::Descriptor(fd, wanted) => {
                    let (services, description) = self.description(fd)?;
                    let polled = description.object.poll(&services)?;
                    ready.extend(polled.satisfies(wanted).then_some(Ready { index, polled }));
                    interests.push(Interest { description: self.process.descriptors.get(fd)?, wanted });
                }
                // Timers are set once. To look at the clock again would be a second choice.
                _ if wakeup.is_some() => {}
                Subscription::After(nanos) => timers.push((nanos, index)),
                Subscription::At(clock, time) => {
                    let now = self.kernel.clock.peek(&mut self.kernel.oracle, clock);
                    timers.push((time.saturating_sub(now), index));
                }
            }
        }
        let (timeout, has_expired) = match wakeup {
            Some(Wakeup { cause, timeout }) => (timeout, cause == WakeCause::TimedOut),
            None => self.set_timers(&timers, if ready.is_empty() { sleeper } else { Sleeper::Thread }),
        };
        if has_expired {
            let due = self.thread.due_timers.iter();
            ready.extend(due.map(|index| Ready { index: *index, polled: Polled::default() }));
            ready.sort_by_key(|ready| ready.index);
        }
        if ready.is_empty() {
            let reason = if interests.is_empty() { WaitReason::Sleep } else { WaitReason::Ready(interests) };
            return Err(Error::Blocked(Wait { reason, timeout }));
        }
        Ok(ready)
    }

    /// Notes which timers come first, each given as its time left and its index. Gives their timeout, and whether it is
    /// over already.
    fn set_timers(&mut self, timers: &[(u64, usize)], sleeper: Sleeper) -> (Timeout, bool) {
        let Some(&(soonest, _)) = timers.iter().min() else { return (Timeout::Never, false) };
        self.thread.due_timers =
            timers.iter().filter(|(left, _)| *left == soonest).map(|(_, index)| *index).collect();
        let idle = |os: &mut Context| os.kernel.clock.idle(&mut os.kernel.oracle, soonest);
        match sleeper {
            _ if soonest == 0 => {}
            Sleeper::Thread => return (Timeout::After(soonest), false),
            Sleeper::Runtime { is_for_test: true } => idle(self),
            Sleeper::Runtime { is_for_test: false } => self.as_runtime(idle),
        }
        (Timeout::After(0), true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Errno;
    use crate::fd::buffer::WriteBuffer;
    use crate::fd::description::StatusFlags;
    use crate::system::System;
    use crate::testing::{block_on, boot, finish, read};

    /// Gives the pipe's two ends. A second thread is ready.
    fn with_pipe() -> (System, Fd, Fd) {
        let mut system = boot();
        system.spawn_thread(0, 0).unwrap();
        let [reader, writer] = system.context(0).create_pipe(StatusFlags::empty()).unwrap();
        (system, reader, writer)
    }

    fn indices(ready: Result<Vec<Ready>>) -> Vec<usize> {
        ready.unwrap().iter().map(|ready| ready.index).collect()
    }

    #[test]
    fn a_read_waits_for_a_write_unless_it_is_non_blocking() {
        let (mut system, fd, writer) = with_pipe();
        block_on(&mut system, 0, |os| read(os, fd));
        assert!(matches!(system.kernel.scheduler.blocked().next(), Some((0, WaitReason::Ready(_)))));
        system.context(1).write(writer, WriteBuffer(&[b"hello"]), None).unwrap();
        system.context(1).exit_thread();
        assert_eq!(system.kernel.scheduler.current(), Some(0));
        assert_eq!(finish(&mut system, 0, |os| read(os, fd)).unwrap(), b"hello");
        let mut os = system.context(0);
        os.set_flags(fd, StatusFlags::NONBLOCK).unwrap();
        assert!(matches!(read(&mut os, fd), Err(Error::Errno(Errno::Again))));
    }

    #[test]
    fn a_poll_that_is_woken_in_vain_keeps_its_deadline() {
        let (mut system, fd, writer) = with_pipe();
        let [soon, late] = [1_000_000, 2_000_000].map(Subscription::After);
        let subscriptions = [late, Subscription::Descriptor(fd, Readiness::READABLE), soon];
        let poll = |os: &mut Context| os.poll(&subscriptions, Sleeper::Thread);
        block_on(&mut system, 0, poll);
        let mut other = system.context(1);
        other.write(writer, WriteBuffer(&[b"taken back"]), None).unwrap();
        read(&mut other, fd).unwrap();
        other.kernel.clock.pass_until(900_000);
        other.exit_thread();
        block_on(&mut system, 0, poll);
        assert_eq!(indices(finish(&mut system, 0, poll)), [2]);
        assert!((1_000_000..1_100_000).contains(&system.kernel.clock.elapsed()));

        system.context(0).write(writer, WriteBuffer(&[b"left"]), None).unwrap();
        assert_eq!(indices(poll(&mut system.context(0))), [1]);
    }

    #[test]
    fn a_read_goes_on_with_its_description_when_its_descriptor_is_closed() {
        let (mut system, fd, writer) = with_pipe();
        let duplicate = system.context(0).duplicate(fd, 0).unwrap();
        block_on(&mut system, 0, |os| read(os, fd));
        let mut other = system.context(1);
        other.close(fd).unwrap();
        other.write(writer, WriteBuffer(&[b"late"]), None).unwrap();
        other.close(duplicate).unwrap();
        other.exit_thread();
        assert_eq!(finish(&mut system, 0, |os| read(os, fd)).unwrap(), b"late");
        assert!(matches!(read(&mut system.context(0), fd), Err(Error::Errno(Errno::Badf))));
    }

    #[test]
    fn a_call_that_ends_early_leaves_no_wake_up_to_the_next() {
        let mut system = boot();
        block_on(&mut system, 0, |os| {
            os.poll(&[Subscription::After(9), Subscription::After(5)], Sleeper::Thread)
        });
        system.context(0).end_call();
        let poll = |os: &mut Context| os.poll(&[Subscription::After(5)], Sleeper::Thread);
        block_on(&mut system, 0, poll);
        assert_eq!(indices(finish(&mut system, 0, poll)), [0]);
    }
}
