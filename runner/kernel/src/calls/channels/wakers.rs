//! The calls of eventfd and timerfd, the two objects that exist only to end a wait.

use crate::context::Context;
use crate::error::Result;
use crate::fd::channels::counter::Counter;
use crate::fd::channels::timer::{Setting, TimerFd};
use crate::fd::description::{Mode, StatusFlags};
use crate::fd::table::Fd;
use crate::time::clock::ClockKind;

impl Context<'_> {
    pub fn create_counter(&mut self, count: u32, is_semaphore: bool, flags: StatusFlags) -> Result<Fd> {
        let counter = Counter::new(&mut self.services(), count.into(), is_semaphore);
        self.install(Box::new(counter), Mode::all(), flags)
    }

    pub fn create_timer(&mut self, clock: ClockKind, flags: StatusFlags) -> Result<Fd> {
        let timer = TimerFd::new(&mut self.services(), clock);
        self.install(Box::new(timer), Mode::all(), flags)
    }

    /// The time that is left, and the interval.
    pub fn timer_setting(&mut self, fd: Fd) -> Result<Setting> {
        let id = self.channel_of_kind::<TimerFd>(fd)?;
        let (mut services, timer) = self.object_at::<TimerFd>(id)?;
        Ok(timer.setting(&mut services))
    }

    /// Starts or stops a timer, which forgets the expiries that have not been read.
    pub fn set_timer(&mut self, fd: Fd, setting: Setting, is_absolute: bool) -> Result<()> {
        let id = self.channel_of_kind::<TimerFd>(fd)?;
        let (mut services, timer) = self.object_at::<TimerFd>(id)?;
        timer.set(&mut services, setting, is_absolute);
        Ok(())
    }
}
