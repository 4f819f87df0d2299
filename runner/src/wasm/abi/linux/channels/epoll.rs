//! The calls of epoll.

use super::create::close_on_exec_if;
use super::events;
use crate::wasm::abi::linux::files::arguments::{O_CLOEXEC, done, flags, int};
use crate::wasm::abi::linux::syscall::{Answer, Syscall};
use crate::wasm::abi::linux::time::clocks::{from_millis, read_timeout};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::channels::epoll::{Control, EpollEvent};
use ndwasm_kernel::fd::channels::epoll::Registration;
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::{Errno, Result};
use syscalls::x86_64::Sysno;

const EPOLLEXCLUSIVE: u32 = 1 << 28;
const EPOLLONESHOT: u32 = 1 << 30;
const EPOLLET: u32 = 1 << 31;

/// What may come with `EPOLLEXCLUSIVE`: `EPOLLIN`, `EPOLLOUT`, `EPOLLERR`, `EPOLLHUP`, `EPOLLWAKEUP` and `EPOLLET`.
const WITH_EXCLUSIVE: u32 = 0x1d | 1 << 29 | EPOLLET | EPOLLEXCLUSIVE;

/// The size of a `struct epoll_event`, and the offset of its data.
const EVENT: u64 = 12;
const DATA: u64 = 4;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, d, ..] = syscall.args;
    Some(match syscall.known()? {
        Sysno::epoll_wait | Sysno::epoll_pwait => wait(call, a as Fd, b, c, from_millis(d)),
        Sysno::epoll_pwait2 => read_timeout(call, d).and_then(|timeout| wait(call, a as Fd, b, c, timeout)),
        Sysno::epoll_ctl => control(call, a as Fd, int(b), c as Fd, d),
        Sysno::epoll_create if a as i32 <= 0 => Err(Errno::Inval.into()),
        Sysno::epoll_create => create(call, 0),
        Sysno::epoll_create1 => create(call, a),
        _ => return None,
    })
}

fn create(call: &mut HostCall, bits: u64) -> Answer {
    let (bits, fd) = (flags(bits, O_CLOEXEC)?, call.os.create_epoll()?);
    close_on_exec_if(call, fd, bits)
}

fn read_registration(call: &HostCall, address: u64) -> Result<Registration> {
    let bits = call.memory.word(address, 0)?;
    let data = u64::from_le_bytes(call.memory.array(address + DATA)?);
    let [is_edge_triggered, is_one_shot, is_exclusive] =
        [EPOLLET, EPOLLONESHOT, EPOLLEXCLUSIVE].map(|bit| bits & bit != 0);
    if is_exclusive && bits & !WITH_EXCLUSIVE != 0 {
        return Err(Errno::Inval.into());
    }
    Ok(Registration {
        wanted: events::decode(bits),
        is_edge_triggered,
        is_one_shot,
        is_exclusive,
        bits,
        data,
    })
}

fn control(call: &mut HostCall, epoll: Fd, operation: u64, fd: Fd, event: u64) -> Answer {
    const EPOLL_CTL_ADD: u64 = 1;
    const EPOLL_CTL_DEL: u64 = 2;
    const EPOLL_CTL_MOD: u64 = 3;
    let control = match operation {
        EPOLL_CTL_ADD => Control::Add(read_registration(call, event)?),
        EPOLL_CTL_DEL => Control::Delete,
        EPOLL_CTL_MOD => Control::Modify(read_registration(call, event)?),
        _ => return Err(Errno::Inval.into()),
    };
    call.os.control_epoll(epoll, fd, control).map(done)
}

fn wait(call: &mut HostCall, epoll: Fd, list: u64, most: u64, timeout: Option<u64>) -> Answer {
    let most = int(most);
    if !(1..=i32::MAX as u64 / EVENT).contains(&most) {
        return Err(Errno::Inval.into());
    }
    // No event may be taken that there is no place for.
    call.memory.bytes(list, most * EVENT)?;
    let ready = call.os.wait_for_epoll(epoll, most as usize, timeout)?;
    for (EpollEvent { registration, readiness, .. }, index) in ready.iter().zip(0..) {
        call.memory.write_words(list + index * EVENT, &[events::encode(*readiness, registration.bits)])?;
        call.memory.write(list + index * EVENT + DATA, &registration.data.to_le_bytes())?;
    }
    Ok(ready.len() as u64)
}
