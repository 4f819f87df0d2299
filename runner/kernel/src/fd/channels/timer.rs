//! A timerfd: it becomes readable when its time has come, and a read says how often that was.

use crate::error::{Errno, Result};
use crate::fd::buffer::ReadBuffer;
use crate::fd::object::{Object, Services, Whence};
use crate::fd::readiness::{DescriptionId, Polled, Readiness};
use crate::fs::node::Unnamed;
use crate::time::clock::ClockKind;
use crate::trace::event::Resource;

/// When a timer expires, in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Setting {
    /// Zero for a timer that is stopped.
    pub first: u64,
    /// Zero for a timer that expires once.
    pub interval: u64,
}

pub(crate) struct TimerFd {
    channel: u64,
    own: Option<DescriptionId>,
    clock: ClockKind,
    /// The first expiry that has not been read, from the start of the run.
    next: Option<u64>,
    interval: u64,
}

impl TimerFd {
    pub fn new(services: &mut Services, clock: ClockKind) -> TimerFd {
        TimerFd { channel: services.new_channel(), own: None, clock, next: None, interval: 0 }
    }

    /// How often it has expired unread at `now`, and when it next does.
    fn expiries(&self, now: u64) -> (u64, Option<u64>) {
        let Some(next) = self.next.filter(|next| *next <= now) else { return (0, self.next) };
        let Some(later) = (now - next).checked_div(self.interval) else { return (1, None) };
        let count = later.saturating_add(1);
        (count, next.checked_add(count.saturating_mul(self.interval)))
    }

    /// As on Linux, only one expiry is scheduled, and a read schedules the next. So a timer that nobody reads costs nothing,
    /// and does not hide a deadlock.
    fn schedule(&mut self, services: &mut Services, next: Option<u64>) {
        self.next = next;
        let Some(own) = self.own else { return };
        services.clock.timers.cancel(own);
        next.into_iter().for_each(|at| services.set_timer(own, at, 0));
    }

    /// `first` is the time that is left. To ask for that is to read the clock.
    pub fn setting(&self, services: &mut Services) -> Setting {
        let now = if self.next.is_some() { services.clock.tick(services.oracle) } else { 0 };
        Setting { first: self.expiries(now).1.map_or(0, |next| next - now), interval: self.interval }
    }

    /// `first` is a time on the timer's clock if it `is_absolute`, and else from now.
    pub fn set(&mut self, services: &mut Services, Setting { first, interval }: Setting, is_absolute: bool) {
        let Services { clock, oracle, .. } = services;
        let now = if is_absolute && first > 0 { clock.peek(oracle, self.clock) } else { 0 };
        let next = match first.checked_sub(now) {
            _ if first == 0 => None,
            // Only Linux has these timers, and there they are exact however coarse the wall clock is.
            Some(left @ 1..) => Some(clock.tick(oracle).saturating_add(left)),
            _ => Some(clock.elapsed().saturating_sub(now - first)),
        };
        self.interval = interval;
        self.schedule(services, next);
    }
}

impl Object for TimerFd {
    fn installed(&mut self, _: &mut Services, own: DescriptionId) {
        self.own = Some(own);
    }

    fn resource(&self) -> Option<Resource<'static>> {
        Some(Resource::Channel(self.channel))
    }

    fn describe(&self, _: &Services) -> String {
        format!("timerfd {}", self.channel)
    }

    fn unnamed(&self, _: DescriptionId) -> Unnamed {
        Unnamed::Anonymous("[timerfd]")
    }

    fn on_timer(&mut self, services: &mut Services, _: u64) {
        self.own.into_iter().for_each(|own| services.notify(own, Readiness::READABLE));
    }

    fn read(
        &mut self,
        services: &mut Services,
        buffer: &mut dyn ReadBuffer,
        _: Option<u64>,
    ) -> Result<usize> {
        let (count, next) = match self.expiries(services.clock.elapsed()) {
            _ if buffer.capacity() < size_of::<u64>() => return Err(Errno::Inval.into()),
            (0, _) => return Err(Errno::Again.into()),
            expiries => expiries,
        };
        self.schedule(services, next);
        buffer.fill(&count.to_le_bytes());
        Ok(size_of::<u64>())
    }

    fn poll(&self, services: &Services) -> Result<Polled> {
        let mut polled = Polled::default();
        polled.readiness.set(Readiness::READABLE, self.expiries(services.clock.elapsed()).0 > 0);
        Ok(polled)
    }

    /// Linux lets it seek, to no effect.
    fn seek(&mut self, _: &mut Services, _: Whence, _: i64) -> Result<u64> {
        Ok(0)
    }
}
