//! Opens files, and lists directories.

use super::arguments::{AT_FDCWD, O_CLOEXEC, O_PATH, flags, int, path, status_flags};
use super::mapping::{Touched, coherently};
use super::status::type_bits;
use crate::wasm::abi::linux::syscall::{Answer, Syscall, lacking};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::files::open::OpenOptions;
use ndwasm_kernel::fd::description::Mode;
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::fs::node::DirectoryEntry;
use ndwasm_kernel::fs::open::OpenFlags;
use ndwasm_kernel::{Capability, Errno, Result};
use syscalls::x86_64::Sysno;

const O_WRONLY: u64 = 1;
const O_ACCMODE: u64 = 3;
const O_CREAT: u64 = 0o100;
const O_EXCL: u64 = 0o200;
const O_TRUNC: u64 = 0o1_000;
const O_DIRECTORY: u64 = 0o200_000;
const O_NOFOLLOW: u64 = 0o400_000;
/// `O_TMPFILE` is this and `O_DIRECTORY`.
const O_UNNAMED: u64 = 0o20_000_000;

/// By the value of `O_ACCMODE`.
pub(super) const MODES: [Mode; 4] = [Mode::READ, Mode::WRITE, Mode::all(), Mode::empty()];

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, d, ..] = syscall.args;
    Some(match syscall.known()? {
        Sysno::open => open(call, AT_FDCWD, a, b, c),
        Sysno::creat => open(call, AT_FDCWD, a, O_CREAT | O_WRONLY | O_TRUNC, b),
        Sysno::openat => open(call, a, b, c, d),
        Sysno::memfd_create => create_in_memory(call, a, b),
        Sysno::getdents64 => list(call, a as Fd, b, int(c)),
        _ => return None,
    })
}

pub fn options(bits: u64, permissions: u64) -> Result<OpenOptions> {
    let is_path = bits & O_PATH != 0;
    let bits = if is_path { bits & (O_PATH | O_DIRECTORY | O_NOFOLLOW) } else { bits };
    let meanings = [
        (O_CREAT, OpenFlags::CREATE),
        (O_EXCL, OpenFlags::EXCLUSIVE),
        (O_TRUNC, OpenFlags::TRUNCATE),
        (O_DIRECTORY, OpenFlags::DIRECTORY),
        (O_UNNAMED, OpenFlags::UNNAMED),
    ];
    let mut how =
        OpenFlags::from_iter(meanings.into_iter().filter(|(bit, _)| bits & bit != 0).map(|(_, it)| it));
    how.set(OpenFlags::FOLLOW, bits & O_NOFOLLOW == 0);
    let mode = if is_path { Mode::empty() } else { MODES[(bits & O_ACCMODE) as usize] };
    let is_directory = how.contains(OpenFlags::DIRECTORY);
    if (is_directory && how.contains(OpenFlags::CREATE))
        || (how.contains(OpenFlags::UNNAMED) && (!is_directory || mode == Mode::READ))
    {
        return Err(Errno::Inval.into());
    }
    Ok(OpenOptions { how, mode, flags: status_flags(bits), permissions: permissions as u16 })
}

fn open(call: &mut HostCall, at: u64, address: u64, bits: u64, permissions: u64) -> Answer {
    let options = options(bits, permissions)?;
    let touched = if options.how.contains(OpenFlags::TRUNCATE) { Touched::Any } else { Touched::Files(&[]) };
    coherently(call, touched, |call| {
        let fd = call.os.open(path(&call.memory, at, address)?, options)?;
        *call.os.closes_on_exec(fd)? = bits & O_CLOEXEC != 0;
        Ok(fd.into())
    })
}

fn create_in_memory(call: &mut HostCall, address: u64, bits: u64) -> Answer {
    const MFD_CLOEXEC: u64 = 1;
    const MFD_ALLOW_SEALING: u64 = 2;
    const MFD_HUGETLB: u64 = 4;
    /// The longest name of a file, less `memfd:`.
    const LONGEST_NAME: usize = 249;
    if bits & MFD_HUGETLB != 0 {
        return lacking(call, Capability::Feature("huge pages"));
    }
    let bits = flags(bits, MFD_CLOEXEC | MFD_ALLOW_SEALING)?;
    let name = call.memory.c_string(address, LONGEST_NAME + 1)?;
    if name.len() > LONGEST_NAME {
        return Err(Errno::Inval.into());
    }
    let fd = call.os.create_memory_file(name, bits & MFD_ALLOW_SEALING != 0)?;
    *call.os.closes_on_exec(fd)? = bits & MFD_CLOEXEC != 0;
    Ok(fd.into())
}

/// A `struct linux_dirent64`. `next` is the position of the entry after it.
fn dirent(entry: &DirectoryEntry, next: u64) -> Vec<u8> {
    const HEADER: usize = 19;
    let name = entry.name_bytes();
    let len = (HEADER + name.len() + 1).next_multiple_of(8);
    let mut bytes = Vec::with_capacity(len);
    bytes.extend(entry.inode.to_le_bytes());
    bytes.extend(next.to_le_bytes());
    bytes.extend((len as u16).to_le_bytes());
    bytes.push((type_bits(entry.file_type) >> 12) as u8);
    bytes.extend(&*name);
    bytes.resize(len, 0);
    bytes
}

fn list(call: &mut HostCall, fd: Fd, buffer: u64, room: u64) -> Answer {
    let mut filled = 0;
    call.os.read_directory_on(fd, |position, entries| {
        for (taken, entry) in entries.iter().enumerate() {
            let bytes = dirent(entry, position + taken as u64 + 1);
            let written = if filled + bytes.len() as u64 > room {
                Err(Errno::Inval)
            } else {
                call.memory.write(buffer + filled, &bytes).map_err(|_| Errno::Fault)
            };
            match written {
                Ok(()) => filled += bytes.len() as u64,
                Err(errno) if taken == 0 => return Err(errno.into()),
                Err(_) => return Ok(taken),
            }
        }
        Ok(entries.len())
    })?;
    Ok(filled)
}
