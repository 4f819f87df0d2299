//! Changes permissions, owners and times.

use super::arguments::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW, done, flags, int, subject};
use crate::wasm::abi::linux::syscall::{Answer, Syscall, read_longs};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::files::metadata::{NewTime, NewTimes};
use ndwasm_kernel::calls::files::paths::Subject;
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::{Errno, Result};
use ndwasm_model::units;
use syscalls::x86_64::Sysno;

/// How a call names what it changes.
#[derive(Clone, Copy)]
enum Target {
    Descriptor(u64),
    Path { at: u64, address: u64, bits: u64 },
}

#[derive(Clone, Copy)]
enum Change {
    Permissions(u64),
    Owner { user: u64, group: u64 },
    Times(NewTimes),
}

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, d, e, _] = syscall.args;
    let plain = |bits| Target::Path { at: AT_FDCWD, address: a, bits };
    let at = |bits| Target::Path { at: a, address: b, bits };
    // The calls for times take a null path to mean the descriptor itself.
    let at_or_open = |bits| if b == 0 && int(a) != int(AT_FDCWD) { Target::Descriptor(a) } else { at(bits) };
    let (target, change) = match syscall.known()? {
        Sysno::chmod => (plain(0), Ok(Change::Permissions(b))),
        Sysno::fchmod => (Target::Descriptor(a), Ok(Change::Permissions(b))),
        Sysno::fchmodat => (at(0), Ok(Change::Permissions(c))),
        Sysno::fchmodat2 => (at(d), Ok(Change::Permissions(c))),
        Sysno::chown => (plain(0), Ok(Change::Owner { user: b, group: c })),
        Sysno::lchown => (plain(AT_SYMLINK_NOFOLLOW), Ok(Change::Owner { user: b, group: c })),
        Sysno::fchown => (Target::Descriptor(a), Ok(Change::Owner { user: b, group: c })),
        Sysno::fchownat => (at(e), Ok(Change::Owner { user: c, group: d })),
        Sysno::utime => (
            plain(0),
            times(call, b, |[accessed, modified]| Ok([accessed, modified].map(|it| moment(it, 0)))),
        ),
        Sysno::utimes => (plain(0), times(call, b, timevals)),
        Sysno::futimesat => (at_or_open(0), times(call, c, timevals)),
        Sysno::utimensat if b == 0 && int(a) != int(AT_FDCWD) && int(d) != 0 => {
            return Some(Err(Errno::Inval.into()));
        }
        Sysno::utimensat => (at_or_open(d), times(call, c, timespecs)),
        Sysno::umask => return Some(call.os.set_umask(a as u16).map(u64::from)),
        _ => return None,
    };
    Some(change.and_then(|change| apply(call, target, change)))
}

fn apply(call: &mut HostCall, target: Target, change: Change) -> Answer {
    // Linux does not even look for the file then.
    if let Change::Times(NewTimes { accessed: NewTime::Unchanged, modified: NewTime::Unchanged }) = change {
        return Ok(0);
    }
    let subject = match target {
        Target::Descriptor(fd) => call.os.check_usable(fd as Fd).map(|()| Subject::Descriptor(fd as Fd))?,
        Target::Path { at, address, bits } => {
            subject(&call.memory, at, address, flags(bits, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)?)?
        }
    };
    let id = |id: u64| Some(id as u32).filter(|id| *id != u32::MAX);
    match change {
        Change::Permissions(bits) => call.os.set_permissions(subject, bits as u16),
        Change::Owner { user, group } => call.os.set_owner(subject, id(user), id(group)),
        Change::Times(times) => call.os.set_times(subject, times),
    }
    .map(done)
}

/// Reads the two times at `address`. A null one sets both to now.
fn times<const N: usize>(
    call: &HostCall,
    address: u64,
    decode: fn([u64; N]) -> Result<[NewTime; 2]>,
) -> Result<Change> {
    let [accessed, modified] =
        if address == 0 { [NewTime::Now; 2] } else { decode(read_longs(call, address)?)? };
    Ok(Change::Times(NewTimes { accessed, modified }))
}

fn moment(seconds: u64, nanos: u64) -> NewTime {
    NewTime::At(i128::from(seconds as i64) * i128::from(units::SECOND) + i128::from(nanos))
}

fn timevals([a, b, c, d]: [u64; 4]) -> Result<[NewTime; 2]> {
    if b.max(d) >= 1_000_000 {
        return Err(Errno::Inval.into());
    }
    Ok([moment(a, b * 1_000), moment(c, d * 1_000)])
}

fn timespecs([a, b, c, d]: [u64; 4]) -> Result<[NewTime; 2]> {
    const UTIME_NOW: u64 = (1 << 30) - 1;
    const UTIME_OMIT: u64 = (1 << 30) - 2;
    let decode = |seconds, nanos| match nanos {
        UTIME_NOW => Ok(NewTime::Now),
        UTIME_OMIT => Ok(NewTime::Unchanged),
        0..units::SECOND => Ok(moment(seconds, nanos)),
        _ => Err(Errno::Inval),
    };
    Ok([decode(a, b)?, decode(c, d)?])
}
