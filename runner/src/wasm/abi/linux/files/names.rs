//! Makes, moves and removes names, reads links, and moves the working directory.

use super::arguments::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW, done, flags, int, path, subject};
use crate::wasm::abi::linux::syscall::{Answer, Syscall, lacking};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::files::paths::{GuestPath, Subject};
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::fs::RenameMode;
use ndwasm_kernel::{Capability, Errno};
use syscalls::x86_64::Sysno;

const AT_REMOVEDIR: u64 = 0x200;
const AT_SYMLINK_FOLLOW: u64 = 0x400;

/// A directory's descriptor, and the address of a path from there.
type Name = (u64, u64);

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, d, e, _] = syscall.args;
    Some(match syscall.known()? {
        Sysno::mkdir => make_directory(call, (AT_FDCWD, a), b),
        Sysno::mkdirat => make_directory(call, (a, b), c),
        Sysno::mknod => make_node(call, (AT_FDCWD, a), b),
        Sysno::mknodat => make_node(call, (a, b), c),
        Sysno::unlink => remove(call, (AT_FDCWD, a), 0),
        Sysno::rmdir => remove(call, (AT_FDCWD, a), AT_REMOVEDIR),
        Sysno::unlinkat => remove(call, (a, b), c),
        Sysno::rename => rename(call, (AT_FDCWD, a), (AT_FDCWD, b), 0),
        Sysno::renameat => rename(call, (a, b), (c, d), 0),
        Sysno::renameat2 => rename(call, (a, b), (c, d), e),
        Sysno::link => link(call, (AT_FDCWD, a), (AT_FDCWD, b), 0),
        Sysno::linkat => link(call, (a, b), (c, d), e),
        Sysno::symlink => symlink(call, a, (AT_FDCWD, b)),
        Sysno::symlinkat => symlink(call, a, (b, c)),
        Sysno::readlink => read_link(call, (AT_FDCWD, a), b, c),
        Sysno::readlinkat => read_link(call, (a, b), c, d),
        Sysno::getcwd => working_directory(call, a, b),
        Sysno::chdir => {
            subject(&call.memory, AT_FDCWD, a, 0).and_then(|it| call.os.change_directory(it)).map(done)
        }
        Sysno::fchdir => call.os.change_directory(Subject::Descriptor(a as Fd)).map(done),
        _ => return None,
    })
}

fn make_directory(call: &mut HostCall, (at, address): Name, permissions: u64) -> Answer {
    call.os.make_directory(path(&call.memory, at, address)?, permissions as u16).map(done)
}

fn make_node(call: &mut HostCall, (at, address): Name, mode: u64) -> Answer {
    let is_fifo = match mode & 0o170_000 {
        0 | 0o100_000 => false,
        0o010_000 => true,
        // Only root may make a device, and nobody a directory in this way.
        0o020_000 | 0o040_000 | 0o060_000 => return Err(Errno::Perm.into()),
        0o140_000 => return lacking(call, Capability::Feature("a socket's file from `mknod`")),
        _ => return Err(Errno::Inval.into()),
    };
    call.os.make_node(path(&call.memory, at, address)?, is_fifo, mode as u16).map(done)
}

fn remove(call: &mut HostCall, (at, address): Name, bits: u64) -> Answer {
    let (bits, path) = (flags(bits, AT_REMOVEDIR)?, path(&call.memory, at, address)?);
    if bits == 0 { call.os.remove_file(path) } else { call.os.remove_directory(path) }.map(done)
}

fn rename(call: &mut HostCall, from: Name, to: Name, bits: u64) -> Answer {
    const RENAME_NOREPLACE: u64 = 1;
    const RENAME_EXCHANGE: u64 = 2;
    let mode = match int(bits) {
        0 => RenameMode::Replace,
        RENAME_NOREPLACE => RenameMode::Fail,
        RENAME_EXCHANGE => RenameMode::Exchange,
        _ => return Err(Errno::Inval.into()),
    };
    call.os.rename(path(&call.memory, from.0, from.1)?, path(&call.memory, to.0, to.1)?, mode).map(done)
}

fn link(call: &mut HostCall, from: Name, to: Name, bits: u64) -> Answer {
    let bits = flags(bits, AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)?;
    let bits = if bits & AT_SYMLINK_FOLLOW == 0 { bits | AT_SYMLINK_NOFOLLOW } else { bits };
    call.os.hard_link(subject(&call.memory, from.0, from.1, bits)?, path(&call.memory, to.0, to.1)?).map(done)
}

fn symlink(call: &mut HostCall, target: u64, (at, address): Name) -> Answer {
    call.os.symlink(path(&call.memory, at, target)?.bytes, path(&call.memory, at, address)?).map(done)
}

fn read_link(call: &mut HostCall, (at, address): Name, buffer: u64, room: u64) -> Answer {
    let room = usize::try_from(room as i32).ok().filter(|room| *room > 0).ok_or(Errno::Inval)?;
    let mut target = match path(&call.memory, at, address)? {
        GuestPath { directory: Some(fd), bytes: [], .. } => call.os.read_open_link(fd)?,
        path => call.os.read_link(path)?,
    };
    target.truncate(room);
    call.memory.write(buffer, &target)?;
    Ok(target.len() as u64)
}

fn working_directory(call: &mut HostCall, buffer: u64, room: u64) -> Answer {
    let mut path = call.os.working_directory()?;
    path.push(0);
    if path.len() as u64 > room {
        return Err(Errno::Range.into());
    }
    call.memory.write(buffer, &path)?;
    Ok(path.len() as u64)
}
