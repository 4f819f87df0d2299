//! Hands a system call to its family, and encodes the answer.

use super::signals::delivery;
use super::syscall::{Answer, Family, Syscall};
use super::{channels, errno, files, futex, net, process, refusals, signals, strace, time};
use crate::wasm::abi::strace::Try;
use crate::wasm::exec::host::host_call::Attempt;
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::Error;

const FAMILIES: &[Family] = &[
    futex::serve,
    files::transfer::serve,
    time::clocks::serve,
    time::zones::serve,
    process::variables::serve,
    signals::calls::serve,
    process::ids::serve,
    process::machine::serve,
    process::resources::serve,
    process::children::serve,
    process::spawn::serve,
    channels::epoll::serve,
    channels::poll::serve,
    net::messages::serve,
    // This comes before the other requests of `ioctl`.
    net::sockets::serve,
    net::options::serve,
    files::open::serve,
    files::status::serve,
    files::descriptors::serve,
    files::names::serve,
    files::attributes::serve,
    files::contents::serve,
    files::mapping::serve,
    channels::create::serve,
    channels::inotify::serve,
    channels::select::serve,
    channels::timers::serve,
    process::tools::serve,
];

fn serve(call: &mut HostCall, syscall: Syscall) -> Answer {
    FAMILIES
        .iter()
        .find_map(|family| family(call, syscall))
        .unwrap_or_else(|| refusals::refuse(call, syscall))
}

/// One try at a system call.
pub fn attempt(call: &mut HostCall, syscall: Syscall) -> wasmtime::Result<Attempt<i64>> {
    let listed = Try::begin(call);
    let answer = delivery::interruptibly(call, syscall, serve);
    listed.into_iter().for_each(|attempt| strace::call::list(call, attempt, syscall, &answer));
    let answer = match answer {
        Ok(value) => value as i64,
        Err(Error::Errno(errno)) => -errno::number(errno),
        Err(Error::Blocked(_) | Error::Restart) => return Ok(Attempt::Again),
        Err(Error::Stop(stop)) => return Err(stop.into()),
    };
    Ok(Attempt::Done(delivery::flag(call, syscall, answer)))
}
