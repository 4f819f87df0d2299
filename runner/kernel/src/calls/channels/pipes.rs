//! The calls that make pipes, open named ones, and size them.

use crate::context::Context;
use crate::error::{Errno, Error, Result};
use crate::fd::channels::pipe_end::{PipeEnd, notify_side};
use crate::fd::description::{Mode, StatusFlags};
use crate::fd::readiness::{DescriptionId, Interest, Readiness};
use crate::fd::table::Fd;
use crate::fs::node::{FileType, NodeId};
use crate::sched::wait::{Timeout, Wait, WaitReason};

impl Context<'_> {
    /// Gives the end for reading, and that for writing.
    pub fn create_pipe(&mut self, flags: StatusFlags) -> Result<[Fd; 2]> {
        let pipe = self.services().new_channel();
        let mut open = |mode, flags| self.install(Box::new(PipeEnd::new(pipe, mode, None)), mode, flags);
        Ok([open(Mode::READ, flags - StatusFlags::DIRECT)?, open(Mode::WRITE, flags)?])
    }

    /// The number of the pipe that `fd` is an end of.
    pub fn pipe_of(&mut self, fd: Fd) -> Option<u64> {
        self.object::<PipeEnd>(fd).ok().map(|(_, end)| end.pipe)
    }

    pub fn pipe_capacity(&mut self, fd: Fd) -> Result<usize> {
        let pipe = self.pipe_of(fd).ok_or(Errno::Badf)?;
        Ok(self.kernel.pipes.entry(pipe).capacity())
    }

    /// Gives the capacity, which may be more than was asked for.
    pub fn set_pipe_capacity(&mut self, fd: Fd, size: u32) -> Result<usize> {
        self.point_on(fd)?;
        let pipe = self.pipe_of(fd).ok_or(Errno::Badf)?;
        self.kernel.pipes.entry(pipe).set_capacity(size)?;
        notify_side(&mut self.services(), pipe, Mode::WRITE, Readiness::WRITABLE);
        self.pipe_capacity(fd)
    }

    /// Opens the link in `/proc/self/fd` of something that is not in the tree.
    pub(crate) fn reopen(&mut self, fd: Fd, mode: Mode, flags: StatusFlags) -> Result<Fd> {
        match self.pipe_of(fd) {
            _ if self.file_type(fd)? != FileType::Pipe => Err(Errno::Nxio.into()),
            Some(pipe) if !mode.is_empty() => {
                self.install(Box::new(PipeEnd::new(pipe, mode, None)), mode, flags)
            }
            _ => self.duplicate(fd, 0),
        }
    }

    /// Unless it is non-blocking, this waits for the other side to be opened, and meanwhile counts as open itself.
    pub(crate) fn open_fifo(&mut self, node: NodeId, mode: Mode, flags: StatusFlags) -> Result<Fd> {
        let (mut services, is_nonblocking) = (self.services(), flags.contains(StatusFlags::NONBLOCK));
        let known = services.pipes.named.get(&node).copied();
        let has_reader =
            known.and_then(|pipe| services.pipes.get(pipe)).is_some_and(|pipe| !pipe.readers.open.is_empty());
        if mode.is_empty() {
            return Err(Errno::Inval.into());
        }
        if mode == Mode::WRITE && is_nonblocking && !has_reader {
            return Err(Errno::Nxio.into());
        }
        let pipe = known.unwrap_or_else(|| services.new_channel());
        services.pipes.named.insert(node, pipe);
        let end = Box::new(PipeEnd::new(pipe, mode, Some(node)));
        if is_nonblocking {
            return self.install(end, mode, flags);
        }
        let id = self.add_description(end, mode, flags);
        // A wait or a descriptor takes a reference of its own before this one goes.
        self.services().release(id);
        self.finish_opening_fifo(id)
    }

    pub(crate) fn finish_opening_fifo(&mut self, id: DescriptionId) -> Result<Fd> {
        let (services, end) = self.object_at::<PipeEnd>(id)?;
        if !end.has_met_partner(&services) {
            let reason = WaitReason::Ready(vec![Interest { description: id, wanted: Readiness::READABLE }]);
            return Err(Error::Blocked(Wait { reason, timeout: Timeout::Never }));
        }
        self.kernel.descriptions.retain(id);
        Ok(self.process.descriptors.insert(id, 0)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fd::buffer::WriteBuffer;
    use crate::personality::Personality;
    use crate::testing::{block_on, boot_as, finish, read};

    #[test]
    fn a_blocking_write_goes_on_until_all_is_written_or_nobody_reads() {
        let mut system = boot_as(Personality::Linux);
        system.spawn_thread(0, 0).unwrap();
        let [reader, writer] = system.context(0).create_pipe(StatusFlags::empty()).unwrap();
        system.context(0).set_pipe_capacity(writer, 1).unwrap();
        let write = |os: &mut Context| os.write(writer, WriteBuffer(&[&[7; 10_000]]), None);
        block_on(&mut system, 0, write);
        let mut other = system.context(1);
        (0..64).for_each(|_| assert_eq!(read(&mut other, reader).unwrap(), [7; 64]));
        block_on(&mut system, 1, |os| read(os, reader));
        block_on(&mut system, 0, write);
        finish(&mut system, 1, |os| read(os, reader)).unwrap();
        system.context(1).close(reader).unwrap();
        system.context(1).exit_thread();
        assert_eq!(finish(&mut system, 0, write).unwrap(), 8_192);
    }
}
