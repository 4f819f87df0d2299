//! Decodes the arguments that many calls have: descriptors, paths, offsets and flags.

use crate::wasm::exec::host::memory::GuestMemory;
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::files::paths::{GuestPath, Subject};
use ndwasm_kernel::fd::description::StatusFlags;
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::fs::path::{Confinement, LONGEST_PATH};
use ndwasm_kernel::{Errno, Result};

/// In place of a directory's descriptor.
pub const AT_FDCWD: u64 = -100_i64 as u64;
pub const AT_SYMLINK_NOFOLLOW: u64 = 0x100;
pub const AT_EMPTY_PATH: u64 = 0x1000;

pub const O_CLOEXEC: u64 = 0o2_000_000;
pub const O_DIRECT: u64 = 0o40_000;
pub const O_NONBLOCK: u64 = 0o4_000;
pub const O_PATH: u64 = 0o10_000_000;

/// The flags of `open` that a description keeps. `O_SYNC` is two bits, of which `O_DSYNC` is one.
const STATUS_FLAGS: [(u64, StatusFlags); 7] = [
    (0o2_000, StatusFlags::APPEND),
    (O_NONBLOCK, StatusFlags::NONBLOCK),
    (0o10_000, StatusFlags::DSYNC),
    (O_DIRECT, StatusFlags::DIRECT),
    (0o1_000_000, StatusFlags::NOATIME),
    (0o4_000_000, StatusFlags::SYNC),
    (O_PATH, StatusFlags::PATH),
];

pub fn status_flags(bits: u64) -> StatusFlags {
    STATUS_FLAGS.into_iter().filter(|(bit, _)| bits & bit != 0).map(|(_, flag)| flag).collect()
}

pub fn status_bits(flags: StatusFlags) -> u64 {
    STATUS_FLAGS.into_iter().filter(|(_, flag)| flags.contains(*flag)).map(|(bit, _)| bit).sum()
}

/// An argument that is an `int`, without whatever its upper half has.
pub fn int(argument: u64) -> u64 {
    u64::from(argument as u32)
}

/// An `int` of flags, which may have only those that are `known`.
pub fn flags(argument: u64, known: u64) -> Result<u64> {
    if int(argument) & !known == 0 { Ok(int(argument)) } else { Err(Errno::Inval.into()) }
}

/// An `off_t` that must not be negative.
pub fn offset(argument: u64) -> Result<u64> {
    if (argument as i64) < 0 { Err(Errno::Inval.into()) } else { Ok(argument) }
}

/// A descriptor that is open, and not only with `O_PATH`.
pub fn usable(call: &mut HostCall, fd: u64) -> Result<Fd> {
    call.os.check_usable(fd as Fd).map(|()| fd as Fd)
}

/// The path at `address`, from the directory `at`. Of one that is too long it has enough for the kernel to refuse it.
pub fn path<'a>(memory: &'a GuestMemory, at: u64, address: u64) -> Result<GuestPath<'a>> {
    Ok(GuestPath {
        directory: (int(at) != int(AT_FDCWD)).then_some(at as Fd),
        bytes: memory.c_string(address, LONGEST_PATH)?,
        confinement: Confinement::None,
    })
}

/// What a call is about that takes `AT_SYMLINK_NOFOLLOW` and `AT_EMPTY_PATH`.
pub fn subject<'a>(memory: &'a GuestMemory, at: u64, address: u64, flags: u64) -> Result<Subject<'a>> {
    Ok(match path(memory, at, address)? {
        GuestPath { directory, bytes: [], .. } if flags & AT_EMPTY_PATH != 0 => {
            directory.map_or(Subject::WorkingDirectory, Subject::Descriptor)
        }
        path => Subject::Path { path, follow: flags & AT_SYMLINK_NOFOLLOW == 0 },
    })
}

/// For a call whose only result is that it has succeeded.
pub fn done<T>(_: T) -> u64 {
    0
}
