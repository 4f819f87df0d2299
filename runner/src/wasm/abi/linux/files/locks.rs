//! `flock`, and the commands of `fcntl` that lock ranges.

use super::arguments::done;
use crate::wasm::abi::linux::syscall::{Answer, read_longs, write_longs};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::files::locks::{Conflict, LockRequest, LockScope};
use ndwasm_kernel::fd::locks::{ByteRange, LockKind};
use ndwasm_kernel::fd::object::Whence;
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::{Errno, Result};

const F_RDLCK: u16 = 0;
const F_WRLCK: u16 = 1;
const F_UNLCK: u16 = 2;

pub fn lock_whole(call: &mut HostCall, fd: Fd, operation: u64) -> Answer {
    const LOCK_SH: u64 = 1;
    const LOCK_EX: u64 = 2;
    const LOCK_NB: u64 = 4;
    const LOCK_UN: u64 = 8;
    let kind = match operation & !LOCK_NB {
        LOCK_SH => Some(LockKind::Shared),
        LOCK_EX => Some(LockKind::Exclusive),
        LOCK_UN => None,
        _ => return Err(Errno::Inval.into()),
    };
    let request = LockRequest { scope: LockScope::WholeFile, range: ByteRange::ALL, kind };
    call.os.lock(fd, request, operation & LOCK_NB == 0).map(done)
}

/// Decodes a `struct flock`.
fn request(call: &mut HostCall, fd: Fd, scope: LockScope, address: u64) -> Result<LockRequest> {
    let [kind_and_whence, start, len, process_id] = read_longs(call, address)?;
    let origin = match (kind_and_whence >> 16) as u16 {
        0 => 0,
        1 => call.os.seek(fd, Whence::Current, 0).unwrap_or(0),
        2 => call.os.file_size(fd)?.unwrap_or(0),
        _ => return Err(Errno::Inval.into()),
    };
    let start = i128::from(origin) + i128::from(start as i64);
    let (first, last) = match i128::from(len as i64) {
        0 => (start, ByteRange::END.into()),
        len @ 1.. => (start, start + len - 1),
        len => (start + len, start - 1),
    };
    if first < 0 {
        return Err(Errno::Inval.into());
    }
    if start.max(last) > ByteRange::END.into() {
        return Err(Errno::Overflow.into());
    }
    let kind = match kind_and_whence as u16 {
        _ if scope == LockScope::Description && process_id as u32 != 0 => return Err(Errno::Inval.into()),
        F_RDLCK => Some(LockKind::Shared),
        F_WRLCK => Some(LockKind::Exclusive),
        F_UNLCK => None,
        _ => return Err(Errno::Inval.into()),
    };
    Ok(LockRequest { scope, range: ByteRange { first: first as u64, last: last as u64 }, kind })
}

pub fn lock_range(call: &mut HostCall, fd: Fd, scope: LockScope, address: u64, waits: bool) -> Answer {
    let request = request(call, fd, scope, address)?;
    call.os.lock(fd, request, waits).map(done)
}

pub fn test_range(call: &mut HostCall, fd: Fd, scope: LockScope, address: u64) -> Answer {
    let request = request(call, fd, scope, address)?;
    if request.kind.is_none() && scope == LockScope::Process {
        return Err(Errno::Inval.into());
    }
    let Some(Conflict { range, kind, process_id }) = call.os.test_lock(fd, request)? else {
        return Ok(call.memory.write(address, &F_UNLCK.to_le_bytes()).map(done)?);
    };
    let kind = if kind == LockKind::Shared { F_RDLCK } else { F_WRLCK };
    let len = if range.last == ByteRange::END { 0 } else { range.last - range.first + 1 };
    write_longs(call, address, &[kind.into(), range.first, len, process_id.unwrap_or(u32::MAX).into()])
}
