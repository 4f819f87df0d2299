//! Closes, duplicates and controls descriptors.

use super::arguments::{O_CLOEXEC, O_DIRECT, done, flags, int, status_bits, status_flags, usable};
use super::open::MODES;
use super::{locks, mapping};
use crate::wasm::abi::linux::syscall::{Answer, Syscall, lacking};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::files::locks::LockScope;
use ndwasm_kernel::fd::description::StatusFlags;
use ndwasm_kernel::fd::object::Whence;
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::fs::node::{FileType, Seals};
use ndwasm_kernel::{Capability, Errno};
use syscalls::x86_64::Sysno;

const F_DUPFD: u64 = 0;
const F_GETFD: u64 = 1;
const F_SETFD: u64 = 2;
const F_GETFL: u64 = 3;
const F_SETFL: u64 = 4;
const F_GETLK: u64 = 5;
const F_SETLK: u64 = 6;
const F_SETLKW: u64 = 7;
const F_OFD_GETLK: u64 = 36;
const F_OFD_SETLK: u64 = 37;
const F_OFD_SETLKW: u64 = 38;
const F_DUPFD_CLOEXEC: u64 = 1_030;
const F_SETPIPE_SZ: u64 = 1_031;
const F_GETPIPE_SZ: u64 = 1_032;
const F_ADD_SEALS: u64 = 1_033;
const F_GET_SEALS: u64 = 1_034;
const FD_CLOEXEC: u64 = 1;
/// Linux sets it on every file that a 64-bit program opens.
const O_LARGEFILE: u64 = 0o100_000;

const FIONREAD: u64 = 0x541b;
const FIONBIO: u64 = 0x5421;
const FIONCLEX: u64 = 0x5450;
const FIOCLEX: u64 = 0x5451;
const FICLONE: u64 = 0x4004_9409;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, ..] = syscall.args;
    Some(match syscall.known()? {
        Sysno::close => call.os.close(a as Fd).map(done),
        Sysno::close_range => close_range(call, a as Fd, b as Fd, c),
        Sysno::dup => call.os.duplicate(a as Fd, 0).map(u64::from),
        Sysno::dup2 => call.os.duplicate_to(a as Fd, b as Fd).map(|()| int(b)),
        Sysno::dup3 => duplicate_to(call, a as Fd, b as Fd, c),
        Sysno::fcntl => control(call, a as Fd, int(b), c),
        Sysno::ioctl => usable(call, a).and_then(|fd| control_device(call, fd, int(b), c)),
        Sysno::flock => locks::lock_whole(call, a as Fd, int(b)),
        _ => return None,
    })
}

fn set_closes_on_exec(call: &mut HostCall, fd: Fd, closes: bool) -> Answer {
    *call.os.closes_on_exec(fd)? = closes;
    Ok(0)
}

fn close_range(call: &mut HostCall, first: Fd, last: Fd, bits: u64) -> Answer {
    const CLOSE_RANGE_UNSHARE: u64 = 2;
    const CLOSE_RANGE_CLOEXEC: u64 = 4;
    let bits = flags(bits, CLOSE_RANGE_UNSHARE | CLOSE_RANGE_CLOEXEC)?;
    if first > last {
        return Err(Errno::Inval.into());
    }
    if bits & CLOSE_RANGE_UNSHARE != 0 {
        return lacking(call, Capability::Feature("a table of descriptors for one thread"));
    }
    for fd in Vec::from_iter(call.os.descriptors().filter(|fd| (first..=last).contains(fd))) {
        if bits == 0 { call.os.close(fd).map(done) } else { set_closes_on_exec(call, fd, true) }?;
    }
    Ok(0)
}

fn duplicate_to(call: &mut HostCall, from: Fd, to: Fd, bits: u64) -> Answer {
    let bits = flags(bits, O_CLOEXEC)?;
    if from == to {
        return Err(Errno::Inval.into());
    }
    call.os.duplicate_to(from, to)?;
    set_closes_on_exec(call, to, bits != 0).map(|_| to.into())
}

fn control(call: &mut HostCall, fd: Fd, command: u64, argument: u64) -> Answer {
    let info = call.os.describe(fd)?;
    match command {
        F_DUPFD | F_DUPFD_CLOEXEC => {
            let new = call.os.duplicate(fd, argument as Fd)?;
            set_closes_on_exec(call, new, command == F_DUPFD_CLOEXEC).map(|_| new.into())
        }
        F_GETFD => Ok(u64::from(*call.os.closes_on_exec(fd)?)),
        F_SETFD => set_closes_on_exec(call, fd, argument & FD_CLOEXEC != 0),
        F_GETFL if info.flags.contains(StatusFlags::PATH) => Ok(status_bits(info.flags)),
        F_GETFL => {
            let mode = MODES.iter().position(|mode| *mode == info.mode).unwrap_or(0) as u64;
            Ok(mode | status_bits(info.flags) | info.file_type.map_or(0, |_| O_LARGEFILE))
        }
        _ if info.flags.contains(StatusFlags::PATH) => Err(Errno::Badf.into()),
        F_SETFL if argument & O_DIRECT != 0 && call.os.is_channel(fd) && call.os.pipe_of(fd).is_none() => {
            Err(Errno::Inval.into())
        }
        F_GETPIPE_SZ | F_SETPIPE_SZ
            if !call.os.is_channel(fd) && call.os.file_type(fd)? == FileType::Pipe =>
        {
            lacking(call, Capability::Feature("the capacity of a standard stream"))
        }
        F_GETPIPE_SZ => Ok(call.os.pipe_capacity(fd)? as u64),
        F_SETPIPE_SZ => Ok(call.os.set_pipe_capacity(fd, argument as u32)? as u64),
        F_SETFL => {
            let settable =
                StatusFlags::APPEND | StatusFlags::NONBLOCK | StatusFlags::DIRECT | StatusFlags::NOATIME;
            call.os.set_flags(fd, (info.flags - settable) | (status_flags(argument) & settable)).map(done)
        }
        F_GETLK => locks::test_range(call, fd, LockScope::Process, argument),
        F_OFD_GETLK => locks::test_range(call, fd, LockScope::Description, argument),
        F_SETLK | F_SETLKW => locks::lock_range(call, fd, LockScope::Process, argument, command == F_SETLKW),
        F_OFD_SETLK | F_OFD_SETLKW => {
            locks::lock_range(call, fd, LockScope::Description, argument, command == F_OFD_SETLKW)
        }
        F_GET_SEALS => Ok(call.os.seals(fd)?.bits().into()),
        F_ADD_SEALS => add_seals(call, fd, int(argument)),
        _ => lacking(call, Capability::Feature("a command of `fcntl`")),
    }
}

fn add_seals(call: &mut HostCall, fd: Fd, bits: u64) -> Answer {
    let Some(seals) = u8::try_from(bits).ok().and_then(Seals::from_bits) else {
        return lacking(call, Capability::Feature("a kind of seal"));
    };
    if seals.contains(Seals::WRITE)
        && mapping::may_store_to(call, fd)?
        && !call.os.seals(fd)?.contains(Seals::SEAL)
    {
        return Err(Errno::Busy.into());
    }
    call.os.add_seals(fd, seals).map(done)
}

fn control_device(call: &mut HostCall, fd: Fd, request: u64, argument: u64) -> Answer {
    /// The second byte of a request says which driver it is for.
    const TERMINAL: u64 = b'T' as u64;
    match request {
        FIOCLEX | FIONCLEX => set_closes_on_exec(call, fd, request == FIOCLEX),
        FIONBIO => {
            let mut flags = call.os.describe(fd)?.flags;
            flags.set(StatusFlags::NONBLOCK, call.memory.word(argument, 0)? != 0);
            call.os.set_flags(fd, flags).map(done)
        }
        FIONREAD => {
            call.os.point_on(fd)?;
            let unread = match (call.os.file_size(fd)?, call.os.file_type(fd)?) {
                (Some(size), _) => size.wrapping_sub(call.os.seek(fd, Whence::Current, 0)?),
                _ if call.os.is_inotify(fd) => call.os.readiness(fd)?.bytes,
                (_, FileType::Pipe) => call.os.readiness(fd)?.bytes,
                _ => return Err(Errno::Notty.into()),
            };
            Ok(call.memory.write_words(argument, &[unread as u32]).map(done)?)
        }
        // ext4 cannot share blocks between files either, so callers go on to copy them.
        FICLONE => Err(Errno::Notsup.into()),
        _ if request >> 8 & 0xff == TERMINAL => Err(Errno::Notty.into()),
        _ => lacking(call, Capability::Feature("a request of `ioctl`")),
    }
}
