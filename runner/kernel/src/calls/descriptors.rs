//! The calls on an open descriptor: reading, writing, seeking, duplicating and closing.

use crate::context::Context;
use crate::error::{Errno, Error, Result};
use crate::fd::description::{Description, Mode, StatusFlags};
use crate::fd::locks::Holder;
use crate::fd::object::{Object, ReadBuffer, Services, Whence, WriteAt, WriteBuffer};
use crate::fd::readiness::{DescriptionId, Interest, Polled, Readiness};
use crate::fd::table::Fd;
use crate::fs::node::FileType;
use crate::sched::thread::LastWait;
use crate::sched::wait::{Timeout, Wait, WaitReason};
use std::any::Any;

/// What a descriptor refers to, and how it was opened.
#[derive(Clone, Copy, Debug)]
pub struct DescriptorInfo {
    /// `None` for what is not in the file system, such as a standard stream.
    pub file_type: Option<FileType>,
    pub mode: Mode,
    pub flags: StatusFlags,
}

impl Context<'_> {
    /// Gives a new object its description and a descriptor. Every call that opens something ends in this.
    pub(crate) fn install(&mut self, object: Box<dyn Object>, mode: Mode, flags: StatusFlags) -> Result<Fd> {
        let id = self.kernel.descriptions.add(Description::new(object, mode, flags));
        Ok(self.process.descriptors.insert(id, 0)?)
    }

    pub(crate) fn description(&mut self, fd: Fd) -> Result<(Services<'_>, &mut Description)> {
        let id = self.process.descriptors.get(fd)?;
        let (services, descriptions) = self.with_descriptions();
        Ok((services, descriptions.get(id)))
    }

    /// The object behind a descriptor, for a call that only one kind of object supports.
    pub(crate) fn object<T: Object>(&mut self, fd: Fd) -> Result<(Services<'_>, &mut T)> {
        let (services, description) = self.description(fd)?;
        Ok((services, (&mut *description.object as &mut dyn Any).downcast_mut().ok_or(Errno::Badf)?))
    }

    pub fn describe(&mut self, fd: Fd) -> Result<DescriptorInfo> {
        let (_, Description { object, mode, flags, .. }) = self.description(fd)?;
        Ok(DescriptorInfo { file_type: object.file_type(), mode: *mode, flags: *flags })
    }

    /// Refuses a descriptor that is not open, or that only stands for a node.
    pub fn check_usable(&mut self, fd: Fd) -> Result<()> {
        if self.describe(fd)?.flags.contains(StatusFlags::PATH) { Err(Errno::Badf.into()) } else { Ok(()) }
    }

    /// What a descriptor is ready for now.
    pub fn readiness(&mut self, fd: Fd) -> Result<Polled> {
        self.check_usable(fd)?;
        let (services, description) = self.description(fd)?;
        description.object.poll(&services)
    }

    pub fn set_flags(&mut self, fd: Fd, flags: StatusFlags) -> Result<()> {
        self.description(fd)?.1.flags = flags;
        Ok(())
    }

    /// Reads at `offset`, or else at the description's position, which then moves.
    pub fn read(&mut self, fd: Fd, buffer: &mut dyn ReadBuffer, offset: Option<u64>) -> Result<usize> {
        self.transfer(fd, Mode::READ, |services, description| {
            description.object.read(services, buffer, offset)
        })
    }

    /// Writes at `offset`, or else at the description's position, which then moves.
    pub fn write(&mut self, fd: Fd, bytes: WriteBuffer, offset: Option<u64>) -> Result<usize> {
        self.transfer(fd, Mode::WRITE, |services, description| {
            let at = WriteAt { offset, appends: description.flags.contains(StatusFlags::APPEND) };
            description.object.write(services, bytes, at)
        })
    }

    /// What reading and writing have in common: the check of the mode, blocking, and waking others.
    fn transfer(
        &mut self,
        fd: Fd,
        mode: Mode,
        act: impl FnOnce(&mut Services, &mut Description) -> Result<usize>,
    ) -> Result<usize> {
        // As on Linux, a call that has waited goes on with the same description, even if its descriptor was closed meanwhile.
        let id = match &self.thread.last_wait {
            Some(LastWait { reason: WaitReason::Ready(interests), .. }) => interests[0].description,
            _ => self.process.descriptors.get(fd)?,
        };
        let (mut services, descriptions) = self.with_descriptions();
        let description = descriptions.get(id);
        if !description.mode.contains(mode) {
            return Err(Errno::Badf.into());
        }
        match act(&mut services, description) {
            Err(Error::Errno(Errno::Again)) if !description.flags.contains(StatusFlags::NONBLOCK) => {
                let wanted = if mode == Mode::READ { Readiness::READABLE } else { Readiness::WRITABLE };
                let reason = WaitReason::Ready(vec![Interest { description: id, wanted }]);
                Err(Error::Blocked(Wait { reason, timeout: Timeout::Never }))
            }
            result => {
                let len = result?;
                self.kernel.work.bytes += len as u64;
                self.wake_ready();
                Ok(len)
            }
        }
    }

    pub fn seek(&mut self, fd: Fd, from: Whence, delta: i64) -> Result<u64> {
        self.check_usable(fd)?;
        let (mut services, description) = self.description(fd)?;
        description.object.seek(&mut services, from, delta)
    }

    /// A second descriptor for the same description: the lowest that is free from `least` on.
    pub fn duplicate(&mut self, fd: Fd, least: Fd) -> Result<Fd> {
        let id = self.process.descriptors.get(fd)?;
        if least > 0 && !self.process.descriptors.can_name(least) {
            return Err(Errno::Inval.into());
        }
        self.kernel.descriptions.retain(id);
        Ok(self.process.descriptors.insert(id, least)?)
    }

    /// Makes `to` a duplicate of `from`, and closes what was there.
    pub fn duplicate_to(&mut self, from: Fd, to: Fd) -> Result<()> {
        let id = self.process.descriptors.get(from)?;
        if !self.process.descriptors.can_name(to) {
            return Err(Errno::Badf.into());
        }
        if from != to {
            self.kernel.descriptions.retain(id);
            self.process.descriptors.replace(to, id).into_iter().for_each(|replaced| self.closed(replaced));
        }
        Ok(())
    }

    /// Moves the descriptor `from` to `to`, and closes what was there.
    pub fn renumber(&mut self, from: Fd, to: Fd) -> Result<()> {
        self.process.descriptors.renumber(from, to)?.into_iter().for_each(|replaced| self.closed(replaced));
        Ok(())
    }

    /// The flag that keeps a descriptor from a program that the process starts.
    pub fn closes_on_exec(&mut self, fd: Fd) -> Result<&mut bool> {
        Ok(self.process.descriptors.closes_on_exec(fd)?)
    }

    /// The open descriptors, in order.
    pub fn descriptors(&self) -> impl Iterator<Item = Fd> {
        self.process.descriptors.all()
    }

    pub fn close(&mut self, fd: Fd) -> Result<()> {
        let id = self.process.descriptors.remove(fd)?;
        self.closed(id);
        Ok(())
    }

    /// A descriptor for this description is gone. POSIX has that end all the process's record locks on the file.
    fn closed(&mut self, id: DescriptionId) {
        let Description { object, flags, .. } = self.kernel.descriptions.get(id);
        if let Some(file) = object.known_node().filter(|_| !flags.contains(StatusFlags::PATH)) {
            self.unlock_all(file, Holder::Process(self.thread.process));
        }
        self.release(id);
    }

    /// Drops a reference to a description, and closes its object with the last one.
    pub(crate) fn release(&mut self, id: DescriptionId) {
        let Some(mut object) = self.kernel.descriptions.release(id) else { return };
        if let Some(file) = object.known_node() {
            self.unlock_all(file, Holder::WholeFile(id));
            self.unlock_all(file, Holder::Description(id));
        }
        object.close(&mut self.services());
        self.wake_ready();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calls::files::open::OpenOptions;
    use crate::fs::open::OpenFlags;
    use crate::testing::{boot, path, read};

    #[test]
    fn duplicates_share_a_position_and_the_last_one_closes_the_file() {
        let mut system = boot();
        let mut os = system.context(0);
        let options = OpenOptions { mode: Mode::all(), ..OpenOptions::reading(OpenFlags::CREATE) };
        let [first, apart] = [(); 2].map(|()| os.open(path("file"), options).unwrap());
        let second = os.duplicate(first, 0).unwrap();
        os.write(first, WriteBuffer(&[b"one", b" two"]), None).unwrap();
        os.remove_file(path("file")).unwrap();
        assert_eq!([second, apart].map(|fd| os.seek(fd, Whence::Current, 0).unwrap()), [7, 0]);
        os.seek(first, Whence::Start, 4).unwrap();
        [first, apart].into_iter().for_each(|fd| os.close(fd).unwrap());
        assert_eq!(read(&mut os, second).unwrap(), b"two");
        assert!(matches!(read(&mut os, first), Err(Error::Errno(Errno::Badf))));
    }
}
