//! Waits for signals: until a handler has run, or to take one without a handler.

use crate::context::Context;
use crate::error::{Errno, Error, Result};
use crate::fd::description::{Mode, StatusFlags};
use crate::fd::readiness::Readiness;
use crate::fd::table::Fd;
use crate::sched::wait::{Timeout, Wait, WaitReason, WakeCause};
use crate::signal::descriptor::SignalDescriptor;
use crate::signal::number::SignalSet;
use crate::signal::pending::Sent;
use crate::trace::event::Resource;
use std::convert::Infallible;

impl Context<'_> {
    /// `pause`, which only a handler ends.
    pub fn wait_for_handler(&mut self) -> Result<Infallible> {
        Err(Error::Blocked(Wait { reason: WaitReason::Signal, timeout: Timeout::Never }))
    }

    /// Takes one of `wanted`, and waits for up to `nanos` until there is one.
    pub fn take_signal(&mut self, wanted: SignalSet, nanos: Option<u64>) -> Result<Sent> {
        self.point_before_call(Resource::ThreadLife)?;
        let (wanted, receiver) = (wanted.blockable(), self.own_receiver());
        if let Some(sent) =
            self.kernel.signals.take(self.process.index, receiver, wanted, &mut self.kernel.clock)
        {
            return Ok(sent);
        }
        let timeout = match self.wakeup() {
            Some(wakeup) if wakeup.cause == WakeCause::TimedOut => return Err(Errno::Again.into()),
            Some(wakeup) => wakeup.timeout,
            None if nanos == Some(0) => {
                self.note_vain_poll();
                return Err(Errno::Again.into());
            }
            None => nanos.map_or(Timeout::Never, Timeout::After),
        };
        self.receiver().awaited = wanted;
        Err(Error::Blocked(Wait { reason: WaitReason::Signal, timeout }))
    }

    pub fn open_signal_descriptor(&mut self, wanted: SignalSet, flags: StatusFlags) -> Result<Fd> {
        let fd = self.install(Box::<SignalDescriptor>::default(), Mode::all(), flags)?;
        self.set_descriptor_signals(fd, wanted).map(|()| fd)
    }

    /// Says which signals a `signalfd` reads.
    pub fn set_descriptor_signals(&mut self, fd: Fd, wanted: SignalSet) -> Result<()> {
        let id = self.process.descriptors.get(fd)?;
        let (mut services, _) = self.object::<SignalDescriptor>(fd).map_err(|_| Errno::Inval)?;
        services.signals.descriptors.insert(id, wanted.blockable());
        services.notify(id, Readiness::READABLE);
        Ok(())
    }
}
