//! The calls on a file's bytes besides reading and writing: sizing, zeroing, copying and sealing.

use super::paths::{GuestPath, Subject};
use crate::context::Context;
use crate::error::{Errno, Error, Result};
use crate::fd::buffer::{HostBuffer, WriteBuffer};
use crate::fd::description::{Mode, StatusFlags};
use crate::fd::object::Whence;
use crate::fd::table::Fd;
use crate::fs::node::{Access, FileType, NodeId, Seals};
use crate::fs::watches::Events;
use crate::trace::event::AccessKind;
use std::ops::Range;

/// One call copies no more, which bounds the host's buffer. Callers go on after a short copy, as they must on Linux.
const MOST_COPIED: usize = 16 << 20;

/// What `fallocate` does to a range.
#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    pub zeroes: bool,
    /// Whether the file grows to the range's end.
    pub extends: bool,
}

/// One end of a copy.
#[derive(Clone, Copy, Debug)]
pub struct CopyEnd {
    pub fd: Fd,
    /// `None` is the description's position, which then moves.
    pub offset: Option<u64>,
}

impl Context<'_> {
    pub fn set_size(&mut self, fd: Fd, size: u64) -> Result<()> {
        self.point_on(fd)?;
        let node = self.resizable(fd, size)?;
        let now = self.services().stamp();
        self.kernel.fs.resize(node, size, now).inspect(|()| self.kernel.fs.report(node, Events::MODIFY))
    }

    pub fn set_path_size(&mut self, path: GuestPath, size: u64) -> Result<()> {
        let node = self.find(Subject::Path { path, follow: true }, AccessKind::Write)?.ok_or(Errno::Inval)?;
        match self.kernel.fs.file_type(node) {
            FileType::File => self.kernel.fs.check_access(node, Access::WRITE)?,
            FileType::Directory => return Err(Errno::Isdir.into()),
            _ => return Err(Errno::Inval.into()),
        }
        let now = self.services().stamp();
        self.kernel.fs.resize(node, size, now).inspect(|()| self.kernel.fs.report(node, Events::MODIFY))
    }

    pub fn allocate(&mut self, fd: Fd, range: Range<u64>, how: Allocation) -> Result<()> {
        let node = self.resizable(fd, range.end)?;
        let size = self.kernel.fs.status(node).size;
        let grows = range.end > size;
        if grows && (how.extends || !how.zeroes) {
            self.kernel.fs.check_unsealed(node, Seals::GROW)?;
        }
        if grows && how.extends {
            self.set_size(fd, range.end)?;
        } else if self.kernel.fs.is_linux() && !how.zeroes {
            // The file counts as changed all the same.
            self.set_size(fd, size)?;
        }
        if how.zeroes {
            let now = self.services().stamp();
            self.kernel.work.bytes += self.kernel.fs.zero(node, range, now)?;
            self.kernel.fs.report(node, Events::MODIFY);
        }
        Ok(())
    }

    fn resizable(&mut self, fd: Fd, size: u64) -> Result<NodeId> {
        let is_file = if self.kernel.fs.is_linux() {
            self.check_usable(fd)?;
            self.file_type(fd)? == FileType::File
        } else {
            // Only what has positions has a size, and what has none fails here as it does for a seek.
            self.seek(fd, Whence::Current, 0).map(|_| true)?
        };
        let is_allowed =
            is_file && self.describe(fd)?.mode.contains(Mode::WRITE) && i64::try_from(size).is_ok();
        Ok(self.node(fd)?.filter(|_| is_allowed).ok_or(Errno::Inval)?)
    }

    /// Copies up to `len` bytes from a regular file to anything that can be written, and gives how many.
    pub fn copy(&mut self, from: CopyEnd, to: CopyEnd, len: u64) -> Result<usize> {
        match self.try_copy(from, to, len) {
            // Rust's `fs::copy` does not try again, and the test that calls it could do nothing about that.
            Err(Error::Errno(Errno::Intr)) => Err(Error::Restart),
            result => result,
        }
    }

    fn try_copy(&mut self, from: CopyEnd, to: CopyEnd, len: u64) -> Result<usize> {
        let (source, target) = (self.describe(from.fd)?, self.describe(to.fd)?);
        if !source.mode.contains(Mode::READ) || !target.mode.contains(Mode::WRITE) {
            return Err(Errno::Badf.into());
        }
        if self.is_channel(to.fd) {
            return self.send_file(from, to.fd, len);
        }
        if target.flags.contains(StatusFlags::APPEND) || self.file_type(from.fd)? != FileType::File {
            return Err(Errno::Inval.into());
        }
        let start = self.position_of(from)?;
        let mut buffer = HostBuffer::new(len.min(MOST_COPIED as u64) as usize);
        // The source's position moves only by what is written, so a write that is short or has to wait loses nothing.
        self.read(from.fd, &mut buffer, Some(start))?;
        let len = if buffer.bytes.is_empty() {
            0
        } else {
            self.write(to.fd, WriteBuffer(&[&buffer.bytes]), to.offset)?
        };
        if from.offset.is_none() {
            self.seek(from.fd, Whence::Start, (start + len as u64) as i64)?;
        }
        Ok(len)
    }

    /// The same between two regular files, whose ranges must not overlap.
    pub fn copy_between_files(&mut self, from: CopyEnd, to: CopyEnd, len: u64) -> Result<usize> {
        match [self.file_type(from.fd)?, self.file_type(to.fd)?] {
            [FileType::File, FileType::File] => {}
            types if types.contains(&FileType::Directory) => return Err(Errno::Isdir.into()),
            _ => return Err(Errno::Inval.into()),
        }
        let (source, target) = (self.describe(from.fd)?, self.describe(to.fd)?);
        let is_writable = target.mode.contains(Mode::WRITE) && !target.flags.contains(StatusFlags::APPEND);
        if !source.mode.contains(Mode::READ) || !is_writable {
            return Err(Errno::Badf.into());
        }
        // Those of `memfd_create` are on a file system of their own.
        if self.seals(from.fd).is_ok() != self.seals(to.fd).is_ok() {
            return Err(Errno::Xdev.into());
        }
        let (node, start) = (self.node(from.fd)?, self.position_of(from)?);
        let available = node.map_or(0, |node| self.kernel.fs.status(node).size).saturating_sub(start);
        if node == self.node(to.fd)? && start.abs_diff(self.position_of(to)?) < len.min(available) {
            return Err(Errno::Inval.into());
        }
        self.copy(from, to, len)
    }

    fn position_of(&mut self, end: CopyEnd) -> Result<u64> {
        end.offset.map_or_else(|| self.seek(end.fd, Whence::Current, 0), Ok)
    }

    pub fn seals(&mut self, fd: Fd) -> Result<Seals> {
        let node = self.node(fd)?.ok_or(Errno::Inval)?;
        Ok(*self.kernel.fs.seals(node).ok_or(Errno::Inval)?)
    }

    pub fn add_seals(&mut self, fd: Fd, more: Seals) -> Result<()> {
        if !self.describe(fd)?.mode.contains(Mode::WRITE) {
            return Err(Errno::Perm.into());
        }
        let node = self.node(fd)?.ok_or(Errno::Inval)?;
        self.kernel.fs.check_unsealed(node, Seals::SEAL)?;
        self.kernel.fs.seals(node).ok_or(Errno::Inval)?.insert(more);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::personality::Personality;
    use crate::testing::{boot_in, read};
    use ndwasm_model::factors::fs::{Answer, Mishap};
    use ndwasm_model::{Deviation, Span};

    #[test]
    fn a_copy_that_is_interrupted_is_made_again() {
        // The first transfer is the write below, and the third is the copy's.
        let interruption = Deviation::new(Answer::Transfer(Mishap::Interrupted), Span::at(2));
        let mut system = boot_in(Personality::Linux, [interruption].into_iter().collect());
        let mut os = system.context(0);
        let [from, to] = [(); 2].map(|()| os.create_memory_file(b"", false).unwrap());
        os.write(from, WriteBuffer(&[b"text"]), Some(0)).unwrap();
        let mut copy = || os.copy(CopyEnd { fd: from, offset: None }, CopyEnd { fd: to, offset: Some(0) }, 9);
        assert!(matches!(copy(), Err(Error::Restart)));
        assert_eq!([copy().unwrap(), copy().unwrap()], [4, 0]);
        assert_eq!(read(&mut os, to).unwrap(), b"text");
    }
}
