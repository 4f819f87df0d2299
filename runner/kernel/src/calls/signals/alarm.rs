//! The timer that sends a process `SIGALRM`.

use crate::context::Context;
use crate::error::Result;
use crate::fd::description::{Description, Mode, StatusFlags};
use crate::fd::object::{Object, Services};
use crate::fd::readiness::{Polled, Request};
use crate::process::table::ProcessIndex;
use crate::signal::state::{Alarm, Waiting};

/// Owns the timer, since only a description can have one.
struct Bell(ProcessIndex);

impl Object for Bell {
    fn on_timer(&mut self, services: &mut Services, _: u64) {
        services.requests.0.push_back(Request::Alarm(self.0));
    }

    fn poll(&self, _: &Services) -> Result<Polled> {
        Ok(Polled::default())
    }
}

impl Context<'_> {
    /// The nanoseconds until the alarm rings, or zero if it will not, and those between two rings.
    pub fn alarm(&self) -> (u64, u64) {
        let alarm = self.kernel.signals.processes[self.process.index].alarm;
        alarm.map_or((0, 0), |alarm| (alarm.at.saturating_sub(self.kernel.clock.elapsed()), alarm.interval))
    }

    /// Takes what [`Context::alarm`] gives.
    pub fn set_alarm(&mut self, nanos: u64, interval: u64) {
        self.cancel_alarm();
        if nanos > 0 {
            let (own, kernel) = (self.process.index, &mut *self.kernel);
            let bell = Description::new(Box::new(Bell(own)), Mode::empty(), StatusFlags::empty());
            let (description, at) =
                (kernel.descriptions.add(bell), kernel.clock.deadline(&mut kernel.oracle, nanos));
            kernel.signals.processes[own].alarm = Some(Alarm { description, at, interval });
            self.services().set_timer(description, at, 0);
        }
    }

    pub(super) fn cancel_alarm(&mut self) {
        let alarm = self.kernel.signals.processes[self.process.index].alarm.take();
        alarm.into_iter().for_each(|alarm| self.release(alarm.description));
    }

    /// `is_about_to_wait` says that the caller is in a wait of which the scheduler does not know. Gives whether that is over.
    pub(crate) fn ring_alarm(&mut self, process: ProcessIndex, is_about_to_wait: bool) -> bool {
        self.raise_alarm(process);
        let signals = &mut self.kernel.signals;
        let is_alerted = signals.receivers(self.thread.id).any(|receiver| signals[receiver].is_alerted);
        let is_killed = signals.processes[self.process.index].killed_by.is_some();
        let is_over = is_about_to_wait && (is_alerted || is_killed);
        if is_over {
            signals.threads[self.thread.id].waiting = Waiting::Interrupted;
        }
        is_over
    }

    /// Whether a loop of the only thread may be waiting for the alarm.
    pub(crate) fn has_alarm(&self) -> bool {
        self.alarm().0 > 0
    }
}
