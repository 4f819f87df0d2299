//! Moves bytes, paths and lists of strings in and out of the guest's memory.

use super::adapter::Result;
use crate::wasm::exec::host::memory::{BadPointer, GuestMemory};
use ndwasm_kernel::calls::files::paths::{GuestPath, MOST_PATH_BYTES};
use ndwasm_kernel::fd::object::ReadBuffer;
use ndwasm_kernel::fs::path::Confinement;
use wasmtime_wasi::p1::types::{Errno, Error, Fd};
use wiggle::GuestPtr;

/// `IOV_MAX` on Linux and in wasi-libc.
const MOST_BUFFERS: u32 = 1_024;

impl From<BadPointer> for Error {
    fn from(bad: BadPointer) -> Error {
        Error::trap(bad.into())
    }
}

/// The memory that the bindings were given, which is always one of ours.
pub fn ours<'a>(memory: &'a mut wiggle::GuestMemory) -> GuestMemory<'a> {
    GuestMemory::new(if let wiggle::GuestMemory::Unshared(bytes) = memory { bytes } else { &mut [] })
}

/// One `iovec`.
#[derive(Clone, Copy)]
pub struct Buffer {
    address: u32,
    len: u32,
}

/// Reads a list of buffers, and checks all their bounds before any of the call takes effect.
pub fn list<T>(memory: &GuestMemory, list: GuestPtr<[T]>) -> Result<Vec<Buffer>> {
    if list.len() > MOST_BUFFERS {
        return Err(Errno::Inval.into());
    }
    let buffer = |index: u32| {
        let (address, len) =
            (memory.word(list.offset_base(), 2 * index)?, memory.word(list.offset_base(), 2 * index + 1)?);
        memory.bytes(address, len).map(|_| Buffer { address, len })
    };
    let buffers = (0..list.len()).map(buffer).collect::<std::result::Result<Vec<_>, _>>()?;
    // The call's result is the number of bytes, as a signed one.
    if total(&buffers) > i32::MAX as u64 { Err(Errno::Inval.into()) } else { Ok(buffers) }
}

fn total(buffers: &[Buffer]) -> u64 {
    buffers.iter().map(|buffer| u64::from(buffer.len)).sum()
}

pub fn contents<'a>(memory: &'a GuestMemory, buffers: &[Buffer]) -> Result<Vec<&'a [u8]>> {
    buffers.iter().map(|buffer| Ok(memory.bytes(buffer.address, buffer.len)?)).collect()
}

/// Spreads what is read over buffers that [`list`] has checked.
pub struct Scatter<'a> {
    pub memory: GuestMemory<'a>,
    pub buffers: Vec<Buffer>,
}

impl ReadBuffer for Scatter<'_> {
    fn capacity(&self) -> usize {
        total(&self.buffers) as usize
    }

    fn fill_after(&mut self, filled: usize, bytes: &[u8]) {
        let pieces = self.buffers.iter().map(|buffer| [buffer.address.into(), buffer.len.into()]);
        self.memory.scatter(pieces, filled as u64, bytes);
    }
}

/// As much of a path as the kernel needs in order to use it or to refuse it.
pub fn path_bytes<'a>(memory: &'a GuestMemory, path: GuestPtr<str>) -> Result<&'a [u8]> {
    Ok(memory.bytes(path.offset_base(), path.len().min(MOST_PATH_BYTES as u32 + 1))?)
}

pub fn path<'a>(memory: &'a GuestMemory, directory: Fd, path: GuestPtr<str>) -> Result<GuestPath<'a>> {
    Ok(GuestPath {
        directory: Some(directory.into()),
        bytes: path_bytes(memory, path)?,
        confinement: Confinement::Beneath,
    })
}

/// Copies as much of `bytes` as fits into `len` bytes at `buffer`, and gives how much that is.
pub fn copy_out(memory: &mut GuestMemory, bytes: &[u8], buffer: GuestPtr<u8>, len: u32) -> Result<u32> {
    let len = bytes.len().min(len as usize);
    memory.write(buffer.offset(), &bytes[..len])?;
    Ok(len as u32)
}

/// How many strings there are, and how many bytes they take with their zeros.
pub fn sizes(strings: &[String]) -> Result<(u32, u32)> {
    let bytes: usize = strings.iter().map(|string| string.len() + 1).sum();
    Ok((strings.len().try_into()?, bytes.try_into()?))
}

/// Writes C strings one after the other at `text`, and their addresses at `list`.
pub fn write_strings(mut memory: GuestMemory, strings: &[String], list: u32, text: u32) -> Result<()> {
    let mut text = u64::from(text);
    for (string, slot) in strings.iter().zip((u64::from(list)..).step_by(4)) {
        memory.write(slot, &(text as u32).to_le_bytes())?;
        memory.write(text, string.as_bytes())?;
        memory.write(text + string.len() as u64, &[0])?;
        text += string.len() as u64 + 1;
    }
    Ok(())
}
