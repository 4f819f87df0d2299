//! The calls on pidfds. tokio waits for a child through one.

use crate::context::Context;
use crate::error::{Errno, Result};
use crate::fd::channels::process::ProcessHandle;
use crate::fd::description::{Mode, StatusFlags};
use crate::fd::readiness::Readiness;
use crate::fd::table::Fd;
use crate::process::table::{Life, ProcessIndex};
use crate::signal::number::Signal;
use crate::trace::event::Resource;
use std::any::Any;

impl Context<'_> {
    pub fn open_process(&mut self, id: i32, flags: StatusFlags) -> Result<Fd> {
        self.point_before_call(Resource::ThreadLife)?;
        let process = if id > 0 { self.find_process(id)? } else { return Err(Errno::Inval.into()) };
        if self.id_of(process) != id as u32 {
            return Err(Errno::Inval.into());
        }
        let entry = &self.kernel.processes[process];
        let has_ended = matches!(entry.life, Life::Zombie(_));
        let fd = self.install(
            Box::new(ProcessHandle { process, name: entry.name.clone(), has_ended }),
            Mode::all(),
            flags,
        )?;
        *self.closes_on_exec(fd)? = true;

        let (handles, descriptions) =
            (&mut self.kernel.processes[process].handles, &self.kernel.descriptions);
        handles.retain(|handle| descriptions.object(*handle).is_some());
        handles.push(self.process.descriptors.get(fd)?);
        Ok(fd)
    }

    pub fn process_behind(&mut self, fd: Fd) -> Result<ProcessIndex> {
        Ok(self.object::<ProcessHandle>(fd)?.1.process)
    }

    pub fn signal_through(&mut self, fd: Fd, signal: Option<Signal>) -> Result<()> {
        self.point_before_call(Resource::ThreadLife)?;
        let process = self.process_behind(fd)?;
        if self.kernel.processes[process].life == Life::Gone {
            return Err(Errno::Srch.into());
        }
        self.signal_process(process, signal);
        Ok(())
    }

    /// The calling process has ended, which makes its pidfds readable.
    pub(super) fn notify_handles(&mut self) {
        for id in std::mem::take(&mut self.kernel.processes[self.process.index].handles) {
            let (mut services, descriptions) = self.with_descriptions();
            let object = descriptions.find(id).map(|it| &mut *it.object as &mut dyn Any);
            if let Some(handle) = object.and_then(|it| it.downcast_mut::<ProcessHandle>()) {
                handle.has_ended = true;
                services.notify(id, Readiness::READABLE);
            }
        }
        self.settle();
    }
}
