//! The calls of inotify.

use super::create::close_on_exec_if;
use crate::wasm::abi::linux::files::arguments::{
    AT_FDCWD, O_CLOEXEC, O_NONBLOCK, done, flags, path, status_flags,
};
use crate::wasm::abi::linux::syscall::{Answer, Syscall};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::Errno;
use ndwasm_kernel::calls::files::paths::Subject;
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::fs::watches::{Events, IfWatched};
use syscalls::x86_64::Sysno;

const IN_UNMOUNT: u64 = 1 << 13;
const IN_ONLYDIR: u64 = 1 << 24;
const IN_DONT_FOLLOW: u64 = 1 << 25;
const IN_EXCL_UNLINK: u64 = 1 << 26;
const IN_MASK_CREATE: u64 = 1 << 28;
const IN_MASK_ADD: u64 = 1 << 29;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, ..] = syscall.args;
    Some(match syscall.known()? {
        Sysno::inotify_init => create(call, 0),
        Sysno::inotify_init1 => create(call, a),
        Sysno::inotify_add_watch => add_watch(call, a as Fd, b, c),
        Sysno::inotify_rm_watch => call.os.remove_watch(a as Fd, b as i32).map(done),
        _ => return None,
    })
}

fn create(call: &mut HostCall, bits: u64) -> Answer {
    let bits = flags(bits, O_CLOEXEC | O_NONBLOCK)?;
    let fd = call.os.create_inotify(status_flags(bits))?;
    close_on_exec_if(call, fd, bits)
}

fn add_watch(call: &mut HostCall, fd: Fd, address: u64, bits: u64) -> Answer {
    let options = IN_UNMOUNT | IN_ONLYDIR | IN_DONT_FOLLOW | IN_EXCL_UNLINK | IN_MASK_CREATE | IN_MASK_ADD;
    let bits = flags(bits, u64::from(Events::all().bits()) | options)?;
    let how = match bits & (IN_MASK_CREATE | IN_MASK_ADD) {
        0 if bits != 0 => IfWatched::Replace,
        IN_MASK_ADD => IfWatched::Extend,
        IN_MASK_CREATE => IfWatched::Fail,
        _ => return Err(Errno::Inval.into()),
    };
    let subject =
        Subject::Path { path: path(&call.memory, AT_FDCWD, address)?, follow: bits & IN_DONT_FOLLOW == 0 };
    let wanted = Events::from_bits_truncate(bits as u32);
    Ok(call.os.add_watch(fd, subject, wanted, how, bits & IN_ONLYDIR != 0)? as u64)
}
