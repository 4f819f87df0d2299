//! Reading, writing and seeking on a descriptor.

use super::Result;
use crate::wasm::exec::state::Machine;
use crate::wasm::kernel::fd::table::Descriptor;
use crate::wasm::kernel::fs::Stamp;
use crate::wasm::kernel::fs::base::Device;
use ndwasm_model::factors::fs;
use ndwasm_model::factors::fs::{Mishap, Transfer};
use wasmtime_wasi::p1::types::{Ciovec, Errno, Fd, Fdflags, Iovec, Whence};
use wiggle::{GuestMemory, GuestPtr, GuestType};

/// `IOV_MAX` on Linux and in wasi-libc.
const MOST_BUFFERS: u32 = 1_024;

/// Linux gives no more in one read of `/dev/urandom`.
const MOST_FROM_DEVICE: usize = 32 << 20;

/// The guest's buffers for one call.
pub struct Buffers(Vec<GuestPtr<[u8]>>);

impl Buffers {
    fn of<T: GuestType>(
        memory: &GuestMemory,
        list: GuestPtr<[T]>,
        buffer: impl Fn(T) -> GuestPtr<[u8]>,
    ) -> Result<Buffers> {
        if list.len() > MOST_BUFFERS {
            return Err(Errno::Inval.into());
        }
        let mut buffers = Vec::new();
        for item in list.iter() {
            let buffer = buffer(memory.read(item?)?);
            // Checks the bounds, before any of the call takes effect.
            memory.as_slice(buffer)?;
            buffers.push(buffer);
        }
        let buffers = Buffers(buffers);
        if buffers.len() > i32::MAX as usize { Err(Errno::Inval.into()) } else { Ok(buffers) }
    }

    pub fn to_fill(memory: &GuestMemory, list: GuestPtr<[Iovec]>) -> Result<Buffers> {
        Buffers::of(memory, list, |it| it.buf.as_array(it.buf_len))
    }

    pub fn to_send(memory: &GuestMemory, list: GuestPtr<[Ciovec]>) -> Result<Buffers> {
        Buffers::of(memory, list, |it| it.buf.as_array(it.buf_len))
    }

    fn len(&self) -> usize {
        self.0.iter().fold(0, |sum, buffer| sum.saturating_add(buffer.len() as usize))
    }

    /// The parts that hold the first `len` bytes.
    fn first(&self, mut len: usize) -> impl Iterator<Item = GuestPtr<[u8]>> {
        let parts = self.0.iter().map(move |buffer| {
            let part = len.min(buffer.len() as usize);
            len -= part;
            buffer.as_ptr().as_array(part as u32)
        });
        parts.filter(|part| part.len() > 0)
    }

    fn fill(&self, memory: &mut GuestMemory, mut bytes: &[u8]) -> Result<u32> {
        let len = bytes.len();
        for part in self.first(len) {
            let (now, rest) = bytes.split_at(part.len() as usize);
            memory.copy_from_slice(now, part)?;
            bytes = rest;
        }
        Ok(len as u32)
    }
}

impl Machine {
    pub fn now(&mut self) -> Stamp {
        Stamp::Elapsed(self.clock.tick(&mut self.oracle))
    }

    /// How many of `len` bytes move in this world.
    fn transfer(&mut self, kind: Transfer, len: usize) -> Result<usize> {
        if self.is_panicking() {
            return Ok(len);
        }
        fs::transfer(&mut self.oracle, kind, len)
            .map_err(|mishap| if mishap == Mishap::DiskFull { Errno::Nospc } else { Errno::Intr }.into())
    }

    /// Reads at `offset`, or else at the descriptor's position, which then moves.
    pub fn read(
        &mut self,
        memory: &mut GuestMemory,
        fd: Fd,
        buffers: &Buffers,
        offset: Option<u64>,
    ) -> Result<u32> {
        let (node, start) = match (self.descriptors.get(fd)?, offset) {
            (Descriptor::Stdin, None) => {
                let len = self.transfer(Transfer::StreamRead, buffers.len().min(self.streams.unread()))?;
                self.work.bytes += len as u64;
                return buffers.fill(memory, self.streams.read(len));
            }
            (Descriptor::Stdin, Some(_)) => return Err(Errno::Spipe.into()),
            (Descriptor::File(file), _) if file.readable => (file.node, offset.unwrap_or(file.position)),
            (Descriptor::Directory(_) | Descriptor::Preopen { .. }, _) => return Err(Errno::Isdir.into()),
            _ => return Err(Errno::Badf.into()),
        };
        match self.fs.device(node) {
            None | Some(Device::Null) => {}
            Some(device) => {
                let mut bytes = vec![0; buffers.len().min(MOST_FROM_DEVICE)];
                if device == Device::Random {
                    self.draw(&mut bytes);
                }
                return buffers.fill(memory, &bytes);
            }
        }
        let left = self.fs.status(node).size.saturating_sub(start);
        let len = self.transfer(Transfer::FileRead, left.min(buffers.len() as u64) as usize)?;
        self.work.bytes += len as u64;
        let count = buffers.fill(memory, &self.fs.read(node, start, len)?)?;
        if offset.is_none() {
            self.descriptors.file(fd)?.position = start + u64::from(count);
        }
        Ok(count)
    }

    /// Writes at `offset`, or else at the descriptor's position, which then moves.
    pub fn write(
        &mut self,
        memory: &GuestMemory,
        fd: Fd,
        buffers: &Buffers,
        offset: Option<u64>,
    ) -> Result<u32> {
        self.work.bytes += buffers.len() as u64;
        let (node, mut position) = match (self.descriptors.get(fd)?, offset) {
            (&mut Descriptor::Output(stream), None) => {
                let len = self.transfer(Transfer::StreamWrite, buffers.len())?;
                for part in buffers.first(len) {
                    self.streams.write(stream, &memory.as_cow(part)?)?;
                }
                return Ok(len as u32);
            }
            (Descriptor::Output(_), Some(_)) => return Err(Errno::Spipe.into()),
            // As on Linux, this goes to the end whatever the offset.
            (Descriptor::File(file), _) if file.writable && file.flags.contains(Fdflags::APPEND) => {
                (file.node, self.fs.status(file.node).size)
            }
            (Descriptor::File(file), _) if file.writable => (file.node, offset.unwrap_or(file.position)),
            _ => return Err(Errno::Badf.into()),
        };
        let len = self.transfer(Transfer::FileWrite, buffers.len())?;
        if len == 0 || self.fs.device(node).is_some() {
            return Ok(len as u32);
        }
        // Only the write that finishes the job moves the clock, so that `fs` cannot shift `clock`.
        let now = if len == buffers.len() { self.now() } else { Stamp::Elapsed(self.clock.elapsed()) };
        for part in buffers.first(len) {
            self.fs.write(node, position, &memory.as_cow(part)?, now)?;
            position += u64::from(part.len());
        }
        if offset.is_none() {
            self.descriptors.file(fd)?.position = position;
        }
        Ok(len as u32)
    }

    pub fn seek(&mut self, fd: Fd, delta: i64, whence: Whence) -> Result<u64> {
        let file = self.descriptors.file(fd)?;
        let from = match whence {
            Whence::Set => 0,
            Whence::Cur => file.position,
            Whence::End => self.fs.status(file.node).size,
        };
        file.position =
            from.checked_add_signed(delta).filter(|it| i64::try_from(*it).is_ok()).ok_or(Errno::Inval)?;
        Ok(file.position)
    }

    /// Sets a file's length, or with `only_grow` makes it at least that.
    pub fn resize(&mut self, fd: Fd, size: u64, only_grow: bool) -> Result<()> {
        let file = self.descriptors.file(fd)?;
        let node = file.node;
        if !file.writable || i64::try_from(size).is_err() {
            return Err(Errno::Inval.into());
        }
        if !only_grow || size > self.fs.status(node).size {
            let now = self.now();
            self.fs.resize(node, size, now)?;
        }
        Ok(())
    }
}
