//! Sizes files, copies between them, and syncs them. They are in memory, so there is little to sync.

use super::arguments::{AT_FDCWD, done, flags, int, offset, path, usable};
use super::mapping::{Touched, coherently};
use crate::wasm::abi::linux::syscall::{Answer, Syscall, lacking, read_longs, write_longs};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::channels::splice::Splice;
use ndwasm_kernel::calls::files::contents::{Allocation, CopyEnd};
use ndwasm_kernel::fd::description::Mode;
use ndwasm_kernel::fs::node::FileType;
use ndwasm_kernel::{Capability, Context, Errno, Result};
use syscalls::x86_64::Sysno;

/// A descriptor, and the address of the offset in it, which is null for its own position.
type End = (u64, u64);

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, d, e, f] = syscall.args;
    Some(match syscall.known()? {
        Sysno::truncate => truncate(call, a, b),
        Sysno::ftruncate => truncate_open(call, a, b),
        Sysno::fallocate => allocate(call, a, int(b), c, d),
        Sysno::sendfile => copy(call, (b, c), (a, 0), d, |os, from, to, len| os.copy(from, to, len)),
        Sysno::copy_file_range => flags(f, 0).and_then(|_| {
            copy(call, (a, b), (c, d), e, |os, from, to, len| os.copy_between_files(from, to, len))
        }),
        Sysno::splice => splice(call, (a, b), (c, d), e, f, Splice::Move),
        Sysno::tee => splice(call, (a, 0), (b, 0), c, d, Splice::Copy),
        Sysno::fsync | Sysno::fdatasync => sync(call, a, Errno::Inval),
        Sysno::sync_file_range => sync(call, a, Errno::Spipe).and_then(|_| {
            const KNOWN: u64 = 0b111;
            offset(b).and(offset(c)).and(flags(d, KNOWN)).map(done)
        }),
        Sysno::sync => coherently(call, Touched::Any, |_| Ok(0)),
        Sysno::syncfs => usable(call, a).and_then(|_| coherently(call, Touched::Any, |_| Ok(0))),
        Sysno::fadvise64 => advise(call, a, c, int(d)),
        _ => return None,
    })
}

fn truncate(call: &mut HostCall, address: u64, size: u64) -> Answer {
    let size = offset(size)?;
    coherently(call, Touched::Any, |call| {
        call.os.set_path_size(path(&call.memory, AT_FDCWD, address)?, size).map(done)
    })
}

fn truncate_open(call: &mut HostCall, fd: u64, size: u64) -> Answer {
    let (size, fd) = (offset(size)?, usable(call, fd)?);
    coherently(call, Touched::Files(&[fd]), |call| call.os.set_size(fd, size).map(done))
}

fn allocate(call: &mut HostCall, fd: u64, mode: u64, start: u64, len: u64) -> Answer {
    const KEEP_SIZE: u64 = 1;
    const PUNCH_HOLE: u64 = 2;
    const ZERO_RANGE: u64 = 0x10;
    let fd = usable(call, fd)?;
    if len == 0 {
        return Err(Errno::Inval.into());
    }
    let end = offset(start)? + offset(len)?;
    let extends = mode & KEEP_SIZE == 0;
    let zeroes = match mode & !KEEP_SIZE {
        0 => false,
        PUNCH_HOLE if extends => return Err(Errno::Notsup.into()),
        PUNCH_HOLE | ZERO_RANGE => true,
        _ => return lacking(call, Capability::Feature("a mode of `fallocate`")),
    };
    match call.os.file_type(fd)? {
        _ if !call.os.describe(fd)?.mode.contains(Mode::WRITE) => Err(Errno::Badf.into()),
        FileType::Pipe => Err(Errno::Spipe.into()),
        FileType::File if offset(end).is_err() => Err(Errno::Fbig.into()),
        FileType::File => coherently(call, Touched::Files(&[fd]), |call| {
            call.os.allocate(fd, start..end, Allocation { zeroes, extends }).map(done)
        }),
        _ => Err(Errno::Nodev.into()),
    }
}

fn splice(call: &mut HostCall, from: End, to: End, len: u64, bits: u64, how: Splice) -> Answer {
    const SPLICE_F_NONBLOCK: u64 = 2;
    /// `SPLICE_F_MOVE`, `SPLICE_F_MORE` and `SPLICE_F_GIFT`.
    const HINTS: u64 = 0b1101;
    if len == 0 {
        return Ok(0);
    }
    let is_nonblocking = flags(bits, SPLICE_F_NONBLOCK | HINTS)? & SPLICE_F_NONBLOCK != 0;
    copy(call, from, to, len, |os, from, to, len| os.splice(from, to, len, how, is_nonblocking))
}

fn copy(
    call: &mut HostCall,
    from: End,
    to: End,
    len: u64,
    act: impl FnOnce(&mut Context, CopyEnd, CopyEnd, u64) -> Result<usize>,
) -> Answer {
    let mut decode = |(fd, address): End| -> Result<CopyEnd> {
        let fd = usable(call, fd)?;
        let start = (address != 0).then(|| read_longs(call, address).and_then(|[start]| offset(start)));
        Ok(CopyEnd { fd, offset: start.transpose()? })
    };
    let (source, target) = (decode(from)?, decode(to)?);
    let copied = coherently(call, Touched::Files(&[source.fd, target.fd]), |call| {
        Ok(act(&mut call.os, source, target, len)? as u64)
    })?;
    for (end, (_, address)) in [(source, from), (target, to)] {
        if let Some(start) = end.offset {
            write_longs(call, address, &[start + copied])?;
        }
    }
    Ok(copied)
}

/// `otherwise` is the error for what is not on a disk.
fn sync(call: &mut HostCall, fd: u64, otherwise: Errno) -> Answer {
    let fd = usable(call, fd)?;
    match call.os.file_type(fd)? {
        FileType::File | FileType::Directory => coherently(call, Touched::Files(&[fd]), |_| Ok(0)),
        _ => Err(otherwise.into()),
    }
}

fn advise(call: &mut HostCall, fd: u64, len: u64, advice: u64) -> Answer {
    const POSIX_FADV_NOREUSE: u64 = 5;
    let fd = usable(call, fd)?;
    match advice {
        _ if call.os.file_type(fd)? == FileType::Pipe => Err(Errno::Spipe.into()),
        0..=POSIX_FADV_NOREUSE => offset(len).map(done),
        _ => Err(Errno::Inval.into()),
    }
}
