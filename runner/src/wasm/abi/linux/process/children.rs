//! `wait4`, `waitid`, and the calls on pidfds.

use crate::wasm::abi::linux::files::arguments::{flags, status_flags};
use crate::wasm::abi::linux::signals::structures::signal_or_none;
use crate::wasm::abi::linux::syscall::{Answer, Syscall, write_longs};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::processes::children::{Awaited, WaitFlags};
use ndwasm_kernel::fd::description::StatusFlags;
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::personality::USER_ID;
use ndwasm_kernel::process::table::{ChildEvent, ExitStatus};
use ndwasm_kernel::{Errno, Result};
use syscalls::x86_64::Sysno;

const WNOHANG: u64 = 1;
const WEXITED: u64 = 4;
const WNOWAIT: u64 = 0x100_0000;
const FLAGS: [(u64, WaitFlags); 5] = [
    (WNOHANG, WaitFlags::NO_HANG),
    (2, WaitFlags::STOPPED),
    (WEXITED, WaitFlags::ENDED),
    (8, WaitFlags::CONTINUED),
    (WNOWAIT, WaitFlags::PEEK),
];
/// `__WNOTHREAD` and `__WALL`, which change nothing for children that `posix_spawn` has made.
const WITHOUT_EFFECT: u64 = 0x6000_0000;

const PIDFD_NONBLOCK: u64 = 0o4_000;

const SIGCHLD: u32 = 17;
const SIGCONT: u32 = 18;

/// How many longs a `struct rusage` has. A child's use of resources is not counted, so all are zero.
const USAGE: usize = 18;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, d, ..] = syscall.args;
    Some(match syscall.known()? {
        Sysno::wait4 => wait4(call, syscall.args),
        Sysno::waitid => waitid(call, syscall.args),
        Sysno::pidfd_open => flags(b, PIDFD_NONBLOCK)
            .and_then(|bits| call.os.open_process(a as i32, status_flags(bits)))
            .map(u64::from),
        Sysno::pidfd_send_signal if c == 0 && d as u32 == 0 => {
            signal_or_none(b).and_then(|signal| call.os.signal_through(a as Fd, signal)).map(|()| 0)
        }
        _ => return None,
    })
}

fn wait(call: &mut HostCall, awaited: Awaited, bits: u64, usage: u64) -> Result<Option<(u32, ChildEvent)>> {
    let bits = flags(bits, FLAGS.iter().map(|(bit, _)| bit).sum::<u64>() | WITHOUT_EFFECT)?;
    let wanted =
        WaitFlags::from_iter(FLAGS.into_iter().filter(|(bit, _)| bits & bit != 0).map(|(_, flag)| flag));
    if !wanted.intersects(WaitFlags::ENDED | WaitFlags::STOPPED | WaitFlags::CONTINUED) {
        return Err(Errno::Inval.into());
    }
    let found = call.os.wait_for_child(awaited, wanted)?;
    if usage != 0 && found.is_some() {
        write_longs(call, usage, &[0; USAGE])?;
    }
    Ok(found)
}

fn wait4(call: &mut HostCall, [id, status, bits, usage, ..]: [u64; 6]) -> Answer {
    let awaited = match id as i32 {
        _ if bits & (WEXITED | WNOWAIT) != 0 => return Err(Errno::Inval.into()),
        -1 => Awaited::Any,
        id @ 1.. => Awaited::Process(id),
        group => Awaited::Group(group.checked_neg().ok_or(Errno::Srch)?),
    };
    let Some((id, event)) = wait(call, awaited, bits | WEXITED, usage)? else { return Ok(0) };
    let word = match event {
        ChildEvent::Ended(ExitStatus::Exited(code)) => u32::from(code) << 8,
        ChildEvent::Ended(ExitStatus::Killed(signal)) => signal.into(),
        ChildEvent::Stopped(signal) => u32::from(signal) << 8 | 0x7f,
        ChildEvent::Continued => 0xffff,
    };
    if status != 0 {
        call.memory.write_words(status, &[word])?;
    }
    Ok(id.into())
}

fn waitid(call: &mut HostCall, [kind, id, info, bits, usage, _]: [u64; 6]) -> Answer {
    const P_ALL: u32 = 0;
    const P_PID: u32 = 1;
    const P_PGID: u32 = 2;
    const P_PIDFD: u32 = 3;

    let awaited = match (kind as u32, id as i32) {
        (P_ALL, _) => Awaited::Any,
        (P_PID, id @ 1..) => Awaited::Process(id),
        (P_PGID, id @ 0..) => Awaited::Group(id),
        (P_PIDFD, fd @ 0..) => Awaited::Known(call.os.process_behind(fd as Fd)?),
        _ => return Err(Errno::Inval.into()),
    };
    let is_nonblocking =
        kind as u32 == P_PIDFD && call.os.describe(id as Fd)?.flags.contains(StatusFlags::NONBLOCK);
    let found = wait(call, awaited, if is_nonblocking { bits | WNOHANG } else { bits }, usage)?;
    if found.is_none() && bits & WNOHANG == 0 {
        return Err(Errno::Again.into());
    }
    // The start of a `siginfo_t`. The codes are `CLD_EXITED`, `CLD_KILLED`, `CLD_STOPPED` and `CLD_CONTINUED`.
    let words = found.map_or([0; 7], |(id, event)| {
        let (code, status) = match event {
            ChildEvent::Ended(ExitStatus::Exited(code)) => (1, code.into()),
            ChildEvent::Ended(ExitStatus::Killed(signal)) => (2, signal.into()),
            ChildEvent::Stopped(signal) => (5, signal.into()),
            ChildEvent::Continued => (6, SIGCONT),
        };
        [SIGCHLD, 0, code, 0, id, USER_ID, status]
    });
    if info != 0 {
        call.memory.write_words(info, &words)?;
    }
    Ok(0)
}
