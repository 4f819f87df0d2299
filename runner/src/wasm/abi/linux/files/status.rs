//! The `stat` family, `statfs` and `access`.

use super::arguments::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW, done, flags, subject};
use crate::wasm::abi::linux::syscall::{Answer, Syscall, write_longs};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::files::metadata::{DiskUsage, Metadata};
use ndwasm_kernel::calls::files::paths::Subject;
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::fs::node::{Access, Device, FileType, Owner, Volume};
use ndwasm_kernel::fs::path::LONGEST_NAME;
use ndwasm_kernel::personality::USER_ID;
use ndwasm_kernel::{Errno, Result};
use ndwasm_model::units;
use syscalls::x86_64::Sysno;

/// The offset of the unused end of a `stat`, which holds the file's time of creation here. std never calls `statx` with musl.
pub const CREATION_TIME_IN_STAT: u64 = 120;
const BLOCK: u64 = 4_096;
/// `AT_NO_AUTOMOUNT`, and the two bits that say how fresh a remote file's status must be.
const AT_HINTS: u64 = 0x800 | AT_STATX_SYNC_TYPE;
const AT_STATX_SYNC_TYPE: u64 = 0x6000;
const AT_EACCESS: u64 = 0x200;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, d, e, _] = syscall.args;
    let (found, buffer) = match syscall.known()? {
        Sysno::stat => (look_up(call, AT_FDCWD, a, 0), b),
        Sysno::lstat => (look_up(call, AT_FDCWD, a, AT_SYMLINK_NOFOLLOW), b),
        Sysno::fstat => (call.os.metadata(Subject::Descriptor(a as Fd)), b),
        Sysno::newfstatat => (look_up(call, a, b, d), c),
        other => {
            return Some(match other {
                Sysno::statx => extended_status(call, a, b, c, d, e),
                Sysno::statfs => subject(&call.memory, AT_FDCWD, a, 0)
                    .and_then(|subject| call.os.disk_usage(subject))
                    .and_then(|usage| write_longs(call, b, &statfs(usage))),
                Sysno::fstatfs => call
                    .os
                    .disk_usage(Subject::Descriptor(a as Fd))
                    .and_then(|usage| write_longs(call, b, &statfs(usage))),
                Sysno::access => check_access(call, AT_FDCWD, a, b, 0),
                Sysno::faccessat => check_access(call, a, b, c, 0),
                Sysno::faccessat2 => check_access(call, a, b, c, d),
                _ => return None,
            });
        }
    };
    Some(found.and_then(|metadata| write_longs(call, buffer, &stat(metadata))))
}

fn look_up(call: &mut HostCall, at: u64, address: u64, bits: u64) -> Result<Metadata> {
    let bits = flags(bits, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_HINTS)?;
    // Since 6.11, Linux takes a null path for an empty one here.
    let subject = match subject(&call.memory, at, address, bits) {
        Err(_) if address == 0 && bits & AT_EMPTY_PATH != 0 && at as i32 >= 0 => {
            Subject::Descriptor(at as Fd)
        }
        subject => subject?,
    };
    call.os.metadata(subject)
}

fn extended_status(call: &mut HostCall, at: u64, address: u64, bits: u64, mask: u64, buffer: u64) -> Answer {
    const STATX_RESERVED: u64 = 1 << 31;
    if mask & STATX_RESERVED != 0 || bits & AT_STATX_SYNC_TYPE == AT_STATX_SYNC_TYPE {
        return Err(Errno::Inval.into());
    }
    let metadata = look_up(call, at, address, bits)?;
    write_longs(call, buffer, &statx(metadata))
}

/// The real and the effective user are the same, so `AT_EACCESS` changes nothing.
fn check_access(call: &mut HostCall, at: u64, address: u64, wanted: u64, bits: u64) -> Answer {
    let wanted = Access::from_bits_truncate(flags(wanted, Access::all().bits().into())? as u8);
    let bits = flags(bits, AT_EACCESS | AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)?;
    call.os.check_access(subject(&call.memory, at, address, bits)?, wanted).map(done)
}

/// The part of a mode that `S_IFMT` masks.
pub(super) fn type_bits(file_type: FileType) -> u64 {
    match file_type {
        FileType::Socket => 0o140_000,
        FileType::Anonymous => 0,
        FileType::Pipe => 0o010_000,
        FileType::Device => 0o020_000,
        FileType::Directory => 0o040_000,
        FileType::File => 0o100_000,
        FileType::Link => 0o120_000,
    }
}

fn minor_number(volume: Volume) -> u64 {
    volume as u64 + 1
}

/// The fields that `stat` and `statx` both have to work out. A device is its major and its minor number.
struct Common {
    mode: u64,
    /// The user's id and the group's are the same.
    owner: u64,
    /// In units of 512 bytes.
    blocks: u64,
    on_device: [u64; 2],
    as_device: [u64; 2],
}

impl From<Metadata> for Common {
    fn from(Metadata { file_type, device, volume, permissions, size, .. }: Metadata) -> Common {
        Common {
            mode: type_bits(file_type) | u64::from(permissions.bits),
            owner: if permissions.owner == Owner::User { USER_ID.into() } else { 0 },
            blocks: if file_type == FileType::Link { 0 } else { size.div_ceil(BLOCK) * (BLOCK / 512) },
            on_device: [0, minor_number(volume)],
            as_device: match device {
                None => [0, 0],
                Some(Device::Null) => [1, 3],
                Some(Device::Zero) => [1, 5],
                Some(Device::Full) => [1, 7],
                Some(Device::Random) => [1, 9],
                Some(Device::Terminal) => [5, 0],
            },
        }
    }
}

/// Two fields of 32 bits.
fn pair([first, second]: [u64; 2]) -> u64 {
    first | second << 32
}

/// Seconds, which may be negative, and nanoseconds.
fn timespec(time: i128) -> [u64; 2] {
    let second = i128::from(units::SECOND);
    [time.div_euclid(second) as u64, time.rem_euclid(second) as u64]
}

fn stat(metadata: Metadata) -> Vec<u64> {
    let Metadata { inode, links, size, accessed, modified, changed, created, .. } = metadata;
    let Common { mode, owner, blocks, on_device, as_device } = metadata.into();
    let [on_device, as_device] = [on_device, as_device].map(|[major, minor]| major << 8 | minor);
    let head = [on_device, inode, links, pair([mode, owner]), owner, as_device, size, BLOCK, blocks];
    [&head[..], [accessed, modified, changed, created].map(timespec).as_flattened(), &[0]].concat()
}

fn statx(metadata: Metadata) -> Vec<u64> {
    /// `STATX_BASIC_STATS` and `STATX_BTIME`.
    const FILLED: u64 = 0xfff;
    let Metadata { inode, links, size, accessed, modified, changed, created, .. } = metadata;
    let Common { mode, owner, blocks, on_device, as_device } = metadata.into();
    let head = [pair([FILLED, BLOCK]), 0, pair([links, owner]), pair([owner, mode]), inode, size, blocks, 0];
    let times = [accessed, created, changed, modified].map(timespec);
    [&head[..], times.as_flattened(), &[as_device, on_device].map(pair), &[0; 14]].concat()
}

fn statfs(DiskUsage { volume, bytes, free_bytes, files, free_files }: DiskUsage) -> Vec<u64> {
    /// `ST_VALID` and `ST_NOATIME`.
    const MOUNT_FLAGS: u64 = 0x420;
    // From `linux/magic.h`. The first is that of tmpfs.
    let magic = match volume {
        Volume::Disk | Volume::Dev => 0x0102_1994,
        Volume::Pipes => 0x5049_5045,
        Volume::Sockets => 0x534f_434b,
        Volume::Anonymous => 0x0904_1934,
        Volume::Proc => 0x9fa0,
        Volume::Sys => 0x6265_6572,
    };
    let (id, longest_name) = (minor_number(volume), LONGEST_NAME as u64);
    let (blocks, free) = (bytes / BLOCK, free_bytes / BLOCK);
    let head = [magic, BLOCK, blocks, free, free, files, free_files, id, longest_name, BLOCK, MOUNT_FLAGS];
    [&head[..], &[0; 4]].concat()
}
