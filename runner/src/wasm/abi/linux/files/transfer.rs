//! Reads, writes and seeks.

use super::arguments::{int, offset, usable};
use super::mapping::{Touched, coherently};
use crate::wasm::abi::linux::syscall::{Answer, Syscall, lacking, read_longs};
use crate::wasm::exec::host::memory::GuestMemory;
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::fd::description::{Mode, StatusFlags};
use ndwasm_kernel::fd::object::{ReadBuffer, Whence, WriteBuffer};
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::fs::node::FileType;
use ndwasm_kernel::{Capability, Errno, Result};
use syscalls::x86_64::Sysno;

/// `IOV_MAX`.
pub const MOST_BUFFERS: u64 = 1_024;
/// Linux moves no more in one call.
const MOST_BYTES: u64 = 0x7fff_f000;

/// Where the guest has the bytes of a call.
#[derive(Clone, Copy)]
pub enum Buffers {
    One {
        address: u64,
        len: u64,
    },
    /// A list of `struct iovec`.
    List {
        address: u64,
        count: u64,
    },
}

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, d, _, f] = syscall.args;
    let (one, list) = (Buffers::One { address: b, len: c }, Buffers::List { address: b, count: int(c) });
    Some(match syscall.known()? {
        Sysno::read => transfer(call, Mode::READ, a, one, None),
        Sysno::write => transfer(call, Mode::WRITE, a, one, None),
        Sysno::readv => transfer(call, Mode::READ, a, list, None),
        Sysno::writev => transfer(call, Mode::WRITE, a, list, None),
        Sysno::pread64 => transfer(call, Mode::READ, a, one, Some(d)),
        Sysno::pwrite64 => transfer(call, Mode::WRITE, a, one, Some(d)),
        Sysno::preadv => transfer(call, Mode::READ, a, list, Some(d)),
        Sysno::pwritev => transfer(call, Mode::WRITE, a, list, Some(d)),
        Sysno::preadv2 => transfer_with_flags(call, Mode::READ, a, list, d, int(f)),
        Sysno::pwritev2 => transfer_with_flags(call, Mode::WRITE, a, list, d, int(f)),
        Sysno::lseek => seek(call, a, b as i64, int(c)),
        _ => return None,
    })
}

impl Buffers {
    /// The address and length of each. All are checked before any of the call takes effect.
    pub fn decode(self, call: &HostCall) -> Result<Vec<[u64; 2]>> {
        let mut pieces = match self {
            Buffers::One { address, len } => vec![[address, len]],
            Buffers::List { count, .. } if count > MOST_BUFFERS => return Err(Errno::Inval.into()),
            Buffers::List { address, count } => {
                let piece = |index| read_longs(call, address.saturating_add(16 * index));
                let pieces = (0..count).map(piece).collect::<Result<Vec<[u64; 2]>>>()?;
                pieces.iter().try_for_each(|[_, len]| offset(*len).map(drop))?;
                pieces
            }
        };
        // An empty slice of Rust's has an address that is no use, and Linux does not look at it.
        pieces.retain(|[_, len]| *len > 0);
        let mut room = MOST_BYTES;
        for [address, len] in &mut pieces {
            call.memory.bytes(*address, *len)?;
            *len = room.min(*len);
            room -= *len;
        }
        Ok(pieces)
    }

    /// The same for buffers that the call writes to.
    pub fn decode_to_fill(self, call: &mut HostCall) -> Result<Vec<[u64; 2]>> {
        let pieces = self.decode(call)?;
        pieces.iter().try_for_each(|&[address, len]| call.memory.bytes_mut(address, len).map(drop))?;
        Ok(pieces)
    }
}

/// Spreads what is read over pieces that have been checked.
pub struct Scatter<'a, 'm> {
    pub memory: &'a mut GuestMemory<'m>,
    pub pieces: &'a [[u64; 2]],
}

impl ReadBuffer for Scatter<'_, '_> {
    fn capacity(&self) -> usize {
        self.pieces.iter().map(|[_, len]| *len as usize).sum()
    }

    fn fill_after(&mut self, filled: usize, bytes: &[u8]) {
        self.memory.scatter(self.pieces.iter().copied(), filled as u64, bytes);
    }
}

fn transfer(call: &mut HostCall, mode: Mode, fd: u64, buffers: Buffers, at: Option<u64>) -> Answer {
    let (fd, at) = (fd as Fd, at.map(offset).transpose()?);
    if at.is_some() && (call.os.file_type(fd)? == FileType::Pipe || call.os.is_channel(fd)) {
        return Err(Errno::Spipe.into());
    }
    let pieces = match if mode == Mode::READ { buffers.decode_to_fill(call) } else { buffers.decode(call) } {
        Ok(pieces) => pieces,
        Err(_) if !call.os.describe(fd)?.mode.contains(mode) => return Err(Errno::Badf.into()),
        Err(error) => return Err(error),
    };
    if matches!(buffers, Buffers::List { .. })
        && pieces.is_empty()
        && call.os.describe(fd)?.mode.contains(mode)
    {
        return Ok(0);
    }
    offset(at.unwrap_or(0) + pieces.iter().map(|[_, len]| len).sum::<u64>())?;
    coherently(call, Touched::Files(&[fd]), |call| {
        let len = if mode == Mode::READ {
            call.os.read(fd, &mut Scatter { memory: &mut call.memory, pieces: &pieces }, at)?
        } else {
            let bytes = pieces.iter().map(|&[address, len]| Ok(call.memory.bytes(address, len)?));
            call.os.write(fd, WriteBuffer(&bytes.collect::<Result<Vec<_>>>()?), at)?
        };
        Ok(len as u64)
    })
}

/// An offset of -1 is the description's position.
fn transfer_with_flags(
    call: &mut HostCall,
    mode: Mode,
    fd: u64,
    list: Buffers,
    at: u64,
    bits: u64,
) -> Answer {
    /// `RWF_HIPRI`, `RWF_DSYNC` and `RWF_SYNC`, which mean nothing for files in memory.
    const HINTS: u64 = 0b111;
    const RWF_NOWAIT: u64 = 8;
    const RWF_APPEND: u64 = 16;
    if bits & !(HINTS | RWF_NOWAIT | RWF_APPEND) != 0 {
        return lacking(call, Capability::Feature("a flag of `preadv2` or `pwritev2`"));
    }
    let own = call.os.describe(fd as Fd)?.flags;
    let mut for_call = StatusFlags::empty();
    for_call.set(StatusFlags::NONBLOCK, bits & RWF_NOWAIT != 0);
    for_call.set(StatusFlags::APPEND, bits & RWF_APPEND != 0);
    call.os.set_flags(fd as Fd, own | for_call)?;
    let answer = transfer(call, mode, fd, list, (at != u64::MAX).then_some(at));
    call.os.set_flags(fd as Fd, own).and(answer)
}

fn seek(call: &mut HostCall, fd: u64, delta: i64, whence: u64) -> Answer {
    const SEEK_DATA: u64 = 3;
    const SEEK_HOLE: u64 = 4;
    let fd = usable(call, fd)?;
    let (from, delta) = match (whence, call.os.file_size(fd)?) {
        (0, _) => (Whence::Start, delta),
        (1, _) => (Whence::Current, delta),
        (2, _) => (Whence::End, delta),
        // A file has no hole but the one after its end.
        (SEEK_DATA | SEEK_HOLE, Some(size)) if delta as u64 >= size => return Err(Errno::Nxio.into()),
        (SEEK_DATA, _) => (Whence::Start, delta),
        (SEEK_HOLE, _) => (Whence::End, 0),
        _ => return Err(Errno::Inval.into()),
    };
    call.os.seek(fd, from, delta)
}
