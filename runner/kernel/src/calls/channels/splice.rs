//! The calls that move bytes from one descriptor to another inside the kernel, where one of them can make a caller wait.
//!
//! Each moves what it can at once, and waits only if that is nothing.

use crate::calls::files::contents::CopyEnd;
use crate::context::Context;
use crate::error::{Errno, Error, Result};
use crate::fd::buffer::{HostBuffer, WriteBuffer};
use crate::fd::channels::pipe_end::drain;
use crate::fd::description::{Mode, StatusFlags};
use crate::fd::object::{Whence, WriteAt};
use crate::fd::readiness::Readiness;
use crate::fd::table::Fd;
use crate::fs::node::FileType;

/// A file is read in pieces of this size, so that little is read in vain when the target is full.
const PIECE: u64 = 64 << 10;

/// One call sends no more of a file. Callers go on after a short count, as they must on Linux.
const MOST_SENT: u64 = 16 << 20;

/// What [`Context::splice`] does with the bytes of a pipe that it has passed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Splice {
    Move,
    /// They stay in the pipe, as with `tee`.
    Copy,
}

impl Context<'_> {
    /// Moves up to `len` bytes, from a pipe or to one or both, and gives how many.
    pub fn splice(
        &mut self,
        from: CopyEnd,
        to: CopyEnd,
        len: u64,
        how: Splice,
        is_nonblocking: bool,
    ) -> Result<usize> {
        let (source, target) = (self.describe(from.fd)?, self.describe(to.fd)?);
        let (from_pipe, to_pipe) = (self.pipe_of(from.fd), self.pipe_of(to.fd));
        let types = [self.file_type(from.fd)?, self.file_type(to.fd)?];
        let ends = [(from, types[0]), (to, types[1])];
        if ends.iter().any(|(end, file_type)| end.offset.is_some() && *file_type == FileType::Pipe) {
            return Err(Errno::Spipe.into());
        }
        if !source.mode.contains(Mode::READ) || !target.mode.contains(Mode::WRITE) {
            return Err(Errno::Badf.into());
        }
        if from_pipe == to_pipe
            || (how == Splice::Copy && (from_pipe.is_none() || to_pipe.is_none()))
            || (to_pipe.is_none() && target.flags.contains(StatusFlags::APPEND))
            || types.iter().any(|it| matches!(it, FileType::Directory | FileType::Anonymous))
            || ends.iter().any(|(end, _)| end.offset.is_some() && self.is_channel(end.fd))
        {
            return Err(Errno::Inval.into());
        }
        self.point_on(if from_pipe.is_some() { from.fd } else { to.fd })?;
        let is_nonblocking = is_nonblocking
            || [(from_pipe, source), (to_pipe, target)]
                .iter()
                .any(|(pipe, info)| pipe.is_some() && info.flags.contains(StatusFlags::NONBLOCK));
        let len = usize::try_from(len).unwrap_or(usize::MAX);
        let moved = match (from_pipe, to_pipe) {
            (Some(pipe), _) => self.splice_from_pipe(pipe, from.fd, to, len, how, is_nonblocking),
            (None, Some(pipe)) => self.splice_to_pipe(from, pipe, to.fd, len, is_nonblocking),
            (None, None) => Err(Errno::Inval.into()),
        };
        self.end_move(to.fd, moved)
    }

    fn splice_from_pipe(
        &mut self,
        number: u64,
        from: Fd,
        to: CopyEnd,
        len: usize,
        how: Splice,
        is_nonblocking: bool,
    ) -> Result<usize> {
        let pipe = self.kernel.pipes.entry(number);
        let bytes = pipe.unread()[..len.min(pipe.unread().len())].to_vec();
        if bytes.is_empty() {
            return if pipe.writers.open.is_empty() {
                Ok(0)
            } else {
                Err(self.wait_on(from, Readiness::READABLE, is_nonblocking))
            };
        }
        match self.write_once(to, &bytes) {
            Err(Error::Errno(Errno::Again)) => {
                // The flag of the call is about pipes. A socket goes by its own.
                let is_nonblocking = is_nonblocking && self.pipe_of(to.fd).is_some();
                Err(self.wait_on(to.fd, Readiness::WRITABLE, is_nonblocking))
            }
            Ok(len) if how == Splice::Move => {
                drain(&mut self.services(), number, len);
                Ok(len)
            }
            result => result,
        }
    }

    /// No more is read than is sure to fit, so no byte is lost.
    fn splice_to_pipe(
        &mut self,
        from: CopyEnd,
        number: u64,
        to: Fd,
        len: usize,
        is_nonblocking: bool,
    ) -> Result<usize> {
        let pipe = self.kernel.pipes.entry(number);
        let room = match pipe.room() {
            _ if pipe.readers.open.is_empty() => return Err(Errno::Pipe.into()),
            0 => return Err(self.wait_on(to, Readiness::WRITABLE, is_nonblocking)),
            room => room,
        };
        match self.read_once(from, len.min(room)) {
            Err(Error::Errno(Errno::Again)) => Err(self.wait_on(from.fd, Readiness::READABLE, false)),
            bytes => self.write_once(CopyEnd { fd: to, offset: None }, &bytes?),
        }
    }

    /// `sendfile` to a pipe or a socket.
    pub(crate) fn send_file(&mut self, from: CopyEnd, to: Fd, len: u64) -> Result<usize> {
        let to = CopyEnd { fd: to, offset: None };
        if self.pipe_of(to.fd).is_some() && self.pipe_of(from.fd).is_none() {
            return if len == 0 { Ok(0) } else { self.splice(from, to, len, Splice::Move, false) };
        }
        if self.file_type(from.fd)? != FileType::File || self.file_type(to.fd)? == FileType::Anonymous {
            return Err(Errno::Inval.into());
        }
        self.point_on(to.fd)?;
        let start = from.offset.map_or_else(|| self.seek(from.fd, Whence::Current, 0), Ok)?;
        let (len, mut sent) = (len.min(MOST_SENT), 0);
        while sent < len {
            let piece = self
                .read_once(CopyEnd { offset: Some(start + sent), ..from }, PIECE.min(len - sent) as usize);
            match piece.and_then(|bytes| if bytes.is_empty() { Ok(0) } else { self.write_once(to, &bytes) }) {
                Ok(0) => break,
                Ok(more) => sent += more as u64,
                Err(Error::Errno(_)) if sent > 0 => break,
                Err(Error::Errno(Errno::Again)) => {
                    return Err(self.wait_on(to.fd, Readiness::WRITABLE, false));
                }
                Err(error) => return self.end_move(to.fd, Err(error)),
            }
        }
        if from.offset.is_none() {
            self.seek(from.fd, Whence::Start, (start + sent) as i64)?;
        }
        self.end_move(to.fd, Ok(sent as usize))
    }

    fn read_once(&mut self, from: CopyEnd, len: usize) -> Result<Vec<u8>> {
        let (mut buffer, (mut services, description)) = (HostBuffer::new(len), self.description(from.fd)?);
        description.object.read(&mut services, &mut buffer, from.offset)?;
        Ok(buffer.bytes)
    }

    fn write_once(&mut self, to: CopyEnd, bytes: &[u8]) -> Result<usize> {
        let (mut services, description) = self.description(to.fd)?;
        description.object.write(
            &mut services,
            WriteBuffer(&[bytes]),
            WriteAt { offset: to.offset, appends: false, is_direct: false },
        )
    }

    fn wait_on(&mut self, fd: Fd, wanted: Readiness, is_nonblocking: bool) -> Error {
        self.process
            .descriptors
            .get(fd)
            .map_or_else(Error::from, |id| self.not_ready(id, wanted, is_nonblocking))
    }

    fn end_move(&mut self, to: Fd, moved: Result<usize>) -> Result<usize> {
        self.signal_if_broken_stream(to, &moved);
        let moved = moved.inspect_err(|error| self.signal_if_broken_pipe(to, error));
        match moved {
            // The `fs` factor has interrupted the file. Rust's `io::copy` does not try again, and its caller could not.
            Err(Error::Errno(Errno::Intr)) => Err(Error::Restart),
            moved => moved.inspect(|len| self.note_transfer(*len)),
        }
    }
}
