//! Who the process is, and its end. It is an ordinary user's.

use crate::wasm::abi::linux::files::mapping::{Touched, coherently};
use crate::wasm::abi::linux::syscall::{Answer, Syscall};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::Errno;
use ndwasm_kernel::personality::USER_ID;
use syscalls::x86_64::Sysno;

/// In place of an id that is to stay as it is.
const UNCHANGED: u32 = u32::MAX;
const PR_SET_NAME: u32 = 15;
const PR_GET_NAME: u32 = 16;
/// Allocators label their mappings with this, and expect kernels that cannot.
const PR_SET_VMA: u32 = 0x5356_4d41;
/// Of a thread, with its zero.
const LONGEST_NAME: usize = 16;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, ..] = syscall.args;
    Some(match syscall.known()? {
        Sysno::exit_group => {
            coherently(call, Touched::Any, |call| call.os.exit(a as u8).map(|never| match never {}))
        }
        Sysno::getpid => Ok(call.os.process_id().into()),
        Sysno::gettid => Ok(call.os.thread_id().into()),
        Sysno::getppid => Ok(call.os.parent_id().into()),
        Sysno::getpgrp => call.os.group_id(0).map(u64::from),
        Sysno::getpgid => call.os.group_id(a as i32).map(u64::from),
        Sysno::getsid => call.os.session_id(a as i32).map(u64::from),
        Sysno::setpgid => call.os.set_group(a as i32, b as i32).map(|()| 0),
        Sysno::setsid => call.os.start_session().map(u64::from),
        Sysno::getuid | Sysno::geteuid | Sysno::getgid | Sysno::getegid => Ok(USER_ID.into()),
        Sysno::getresuid | Sysno::getresgid => write_ids(call, &[a, b, c]).map(|_| 0),
        Sysno::getgroups => match a as i32 {
            ..0 => Err(Errno::Inval.into()),
            0 => Ok(1),
            1.. => write_ids(call, &[b]),
        },
        Sysno::setuid | Sysno::setgid if a as u32 == UNCHANGED => Err(Errno::Inval.into()),
        Sysno::setuid | Sysno::setgid => change_ids(&[a]),
        Sysno::setreuid | Sysno::setregid => change_ids(&[a, b]),
        Sysno::setresuid | Sysno::setresgid => change_ids(&[a, b, c]),
        Sysno::setgroups | Sysno::chroot | Sysno::sethostname => Err(Errno::Perm.into()),
        Sysno::prctl => match a as u32 {
            // The libc keeps the names that threads give themselves, since it has threads that the kernel does not see.
            PR_SET_NAME => note_name(call, b),
            PR_GET_NAME => write_program_name(call, b),
            PR_SET_VMA => Err(Errno::Inval.into()),
            _ => return None,
        },
        _ => return None,
    })
}

/// Gives how many it has written.
fn write_ids(call: &mut HostCall, addresses: &[u64]) -> Answer {
    addresses.iter().try_for_each(|address| call.memory.write_words(*address, &[USER_ID]))?;
    Ok(addresses.len() as u64)
}

fn change_ids(ids: &[u64]) -> Answer {
    if ids.iter().all(|id| matches!(*id as u32, USER_ID | UNCHANGED)) {
        Ok(0)
    } else {
        Err(Errno::Perm.into())
    }
}

fn note_name(call: &mut HostCall, address: u64) -> Answer {
    let name = call.memory.c_string(address, LONGEST_NAME - 1)?;
    call.os.thread.name = Some(String::from_utf8_lossy(name).into_owned());
    Ok(0)
}

fn write_program_name(call: &mut HostCall, address: u64) -> Answer {
    let program = &call.os.kernel.processes[call.os.process.index].name;
    let mut name = [0; LONGEST_NAME];
    name[..LONGEST_NAME - 1].iter_mut().zip(program.bytes()).for_each(|(place, byte)| *place = byte);
    call.memory.write(address, &name)?;
    Ok(0)
}
