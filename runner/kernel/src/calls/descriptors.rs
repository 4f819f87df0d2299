//! The calls on an open descriptor: reading, writing, seeking, duplicating and closing.

use crate::context::Context;
use crate::error::{Errno, Error, Result};
use crate::fd::description::{Description, Mode, StatusFlags};
use crate::fd::locks::Holder;
use crate::fd::object::{Object, ReadBuffer, Services, Whence, WriteAt, WriteBuffer};
use crate::fd::readiness::{DescriptionId, Polled, Readiness};
use crate::fd::table::Fd;
use crate::fs::node::FileType;
use crate::fs::watches::Events;
use crate::limits::Limit;
use crate::sched::thread::LastWait;
use crate::sched::wait::WaitReason;
use crate::trace::event::{AccessKind, Resource};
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
        let id = self.add_description(object, mode, flags);
        Ok(self.process.descriptors.insert(id, 0)?)
    }

    /// Gives a new object a description, to which the caller holds the one reference.
    pub(crate) fn add_description(
        &mut self,
        object: Box<dyn Object>,
        mode: Mode,
        flags: StatusFlags,
    ) -> DescriptionId {
        let id = self.kernel.descriptions.add(Description::new(object, mode, flags));
        let (mut services, descriptions) = self.with_descriptions();
        descriptions.get(id).object.installed(&mut services, id);
        id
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

    /// The same for a description. One of another kind is an invalid argument.
    pub(crate) fn object_at<T: Object>(&mut self, id: DescriptionId) -> Result<(Services<'_>, &mut T)> {
        let (services, descriptions) = self.with_descriptions();
        let object: &mut dyn Any = &mut *descriptions.find(id).ok_or(Errno::Badf)?.object;
        Ok((services, object.downcast_mut().ok_or(Errno::Inval)?))
    }

    /// [`Context::begin_call_on`] for a call that only one kind of object supports.
    pub(crate) fn channel_of_kind<T: Object>(&mut self, fd: Fd) -> Result<DescriptionId> {
        let id = self.begin_call_on(fd)?;
        self.object_at::<T>(id).map(|_| id)
    }

    /// Whether threads communicate through what `fd` refers to.
    pub fn is_channel(&mut self, fd: Fd) -> bool {
        self.description(fd).is_ok_and(|(_, description)| description.object.resource().is_some())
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
        self.poll_description(self.process.descriptors.get(fd)?)
    }

    pub fn set_flags(&mut self, fd: Fd, flags: StatusFlags) -> Result<()> {
        self.description(fd)?.1.flags = flags;
        Ok(())
    }

    /// Reads at `offset`, or else at the description's position, which then moves.
    pub fn read(&mut self, fd: Fd, buffer: &mut dyn ReadBuffer, offset: Option<u64>) -> Result<usize> {
        self.read_with(fd, false, |services, description| description.object.read(services, buffer, offset))
    }

    /// Writes at `offset`, or else at the description's position, which then moves.
    pub fn write(&mut self, fd: Fd, bytes: WriteBuffer, offset: Option<u64>) -> Result<usize> {
        let result = self.write_with(fd, bytes, false, |services, description, rest| {
            let [appends, is_direct] =
                [StatusFlags::APPEND, StatusFlags::DIRECT].map(|flag| description.flags.contains(flag));
            let at = WriteAt { offset, appends, is_direct };
            description.object.write(services, rest, at)
        });
        self.signal_if_broken_stream(fd, &result);
        result
    }

    /// Begins a call that may wait for one descriptor: passes its scheduling point, and gives its description. As on Linux, a
    /// call that has waited goes on with the same description, even if its descriptor was closed meanwhile.
    pub(crate) fn begin_call_on(&mut self, fd: Fd) -> Result<DescriptionId> {
        if let Some(id) = self.awaited_description() {
            // The call takes effect only now, which is what the timeline of a race has to show.
            let resource = self.kernel.descriptions.get(id).object.resource();
            resource.into_iter().for_each(|resource| self.note_access(resource, AccessKind::Write));
            return Ok(id);
        }
        self.point_on(fd)?;
        Ok(self.process.descriptors.get(fd)?)
    }

    /// The description that the call under way has waited for, if it has.
    pub(crate) fn awaited_description(&self) -> Option<DescriptionId> {
        let Some(LastWait { reason: WaitReason::Ready(interests), .. }) = &self.thread.last_wait else {
            return None;
        };
        Some(interests.first()?.description)
    }

    /// The scheduling point of a call on `fd`, if that is open and threads communicate through its object. WASI has none
    /// on files, since those would renumber the points in stored tokens. A thread that spins yields in each call, and a point would count as progress.
    pub fn point_on(&mut self, fd: Fd) -> Result<()> {
        let object = self.process.descriptors.get(fd).ok().and_then(|id| self.kernel.descriptions.object(id));
        let Some(object) = object.filter(|_| !self.is_spinning()) else { return Ok(()) };
        let fs = &self.kernel.fs;
        let is_shared_file = fs.is_linux() && object.known_node().is_some_and(|node| !fs.is_system(node));
        let resource = object.resource().or(is_shared_file.then_some(Resource::AnyFile));
        resource.map_or(Ok(()), |resource| self.point_before_call(resource))
    }

    fn begin_transfer(&mut self, fd: Fd, mode: Mode) -> Result<DescriptionId> {
        let id = self.begin_call_on(fd)?;
        if self.kernel.descriptions.get(id).mode.contains(mode) { Ok(id) } else { Err(Errno::Badf.into()) }
    }

    pub(super) fn note_transfer(&mut self, len: usize) {
        self.kernel.work.bytes += len as u64;
        if std::mem::take(&mut self.thread.vain_polls) > 0 {
            self.kernel.scheduler.note_progress();
        }
        self.settle();
    }

    /// Any call that reads. `read` gives how many bytes it has taken, or `Again` to wait for some.
    pub(crate) fn read_with(
        &mut self,
        fd: Fd,
        is_nonblocking: bool,
        read: impl FnOnce(&mut Services, &mut Description) -> Result<usize>,
    ) -> Result<usize> {
        let id = self.begin_transfer(fd, Mode::READ)?;
        let (mut services, descriptions) = self.with_descriptions();
        match read(&mut services, descriptions.get(id)) {
            Err(Error::Errno(Errno::Again)) => Err(self.not_ready(id, Readiness::READABLE, is_nonblocking)),
            result => result.inspect(|len| self.note_transfer(*len)),
        }
    }

    /// Any call that writes. `write` is given what is left of `bytes`, and gives how much of that it has taken, or `Again` to
    /// wait for room. An error after some bytes ends the call with their count.
    pub(crate) fn write_with(
        &mut self,
        fd: Fd,
        bytes: WriteBuffer,
        is_nonblocking: bool,
        mut write: impl FnMut(&mut Services, &mut Description, WriteBuffer) -> Result<usize>,
    ) -> Result<usize> {
        let id = self.begin_transfer(fd, Mode::WRITE)?;
        loop {
            let done = self.thread.transferred;
            let rest = (done > 0).then(|| Vec::from_iter(bytes.after(done)));
            let (mut services, descriptions) = self.with_descriptions();
            let description = descriptions.get(id);
            let is_channel = description.object.resource().is_some();
            let goes_on = is_channel && !is_nonblocking && !description.flags.contains(StatusFlags::NONBLOCK);
            let error = match write(&mut services, description, rest.as_deref().map_or(bytes, WriteBuffer)) {
                Ok(len) => {
                    if is_channel {
                        self.count_traffic(len)?;
                    }
                    self.note_transfer(len);
                    self.thread.transferred += len;
                    if goes_on && len > 0 && done + len < bytes.size() {
                        continue;
                    }
                    return Ok(std::mem::take(&mut self.thread.transferred));
                }
                Err(Error::Errno(Errno::Again)) => self.not_ready(id, Readiness::WRITABLE, is_nonblocking),
                Err(error) => error,
            };
            self.signal_if_broken_pipe(fd, &error);
            return match error {
                Error::Errno(_) if done > 0 => Ok(std::mem::take(&mut self.thread.transferred)),
                error => Err(error),
            };
        }
    }

    /// A flood that something reads or drops fills no buffer, and would otherwise take the whole timeout.
    fn count_traffic(&mut self, len: usize) -> Result<()> {
        /// About what a call costs the host besides its bytes.
        const LEAST_BYTES: u64 = 1 << 10;

        let limit = self.kernel.config.limits.traffic;
        self.kernel.traffic += LEAST_BYTES.max(len as u64);
        if self.kernel.traffic > limit { Err(Limit::Traffic(limit).into()) } else { Ok(()) }
    }

    /// A write to `fd` has given this error. A pipe raises `SIGPIPE` even if some bytes have gone.
    pub(crate) fn signal_if_broken_pipe(&mut self, fd: Fd, error: &Error) {
        if matches!(error, Error::Errno(Errno::Pipe)) && self.pipe_of(fd).is_some() {
            self.raise_broken_pipe();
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
        self.point_on(to)?;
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
        self.point_on(fd)?;
        self.close_without_point(fd)
    }

    /// Closes a descriptor as one step of a larger call.
    pub fn close_without_point(&mut self, fd: Fd) -> Result<()> {
        let id = self.process.descriptors.remove(fd)?;
        self.closed(id);
        Ok(())
    }

    /// A descriptor for this description is gone. POSIX has that end all the process's record locks on the file.
    fn closed(&mut self, id: DescriptionId) {
        let Description { object, flags, .. } = self.kernel.descriptions.get(id);
        if let Some(file) = object.known_node().filter(|_| !flags.contains(StatusFlags::PATH)) {
            self.unlock_all(file, Holder::Process(self.process.index));
        }
        self.release(id);
    }

    /// Drops a reference to a description, and closes its object with the last one.
    pub(crate) fn release(&mut self, id: DescriptionId) {
        self.drop_reference(id);
        self.serve_objects(None);
    }

    /// The same, but what the object asks for as it closes is left to the caller.
    pub(super) fn drop_reference(&mut self, id: DescriptionId) {
        let Some(closed) = self.kernel.descriptions.release(id) else { return };
        self.end_watching(id, &closed);
        let Description { mut object, mode, flags, .. } = closed;
        if let Some(file) = object.known_node() {
            if !flags.contains(StatusFlags::PATH) {
                self.kernel.fs.report(
                    file,
                    if mode.contains(Mode::WRITE) { Events::CLOSE_WRITE } else { Events::CLOSE_NOWRITE },
                );
            }
            self.unlock_all(file, Holder::WholeFile(id));
            self.unlock_all(file, Holder::Description(id));
        }
        object.close(&mut self.services());
        self.kernel.clock.timers.cancel(id);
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
