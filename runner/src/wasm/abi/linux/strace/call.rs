//! Lists one try at a system call.

use super::arguments::{self, Argument};
use super::signatures::{self, Kind};
use crate::wasm::abi::linux::errno;
use crate::wasm::abi::linux::protocol::AGAIN;
use crate::wasm::abi::linux::syscall::{Answer, Syscall};
use crate::wasm::abi::strace::{Text, Try};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::{Errno, Error};

#[cold]
pub fn list(call: &mut HostCall, attempt: Try, syscall: Syscall, answer: &Answer) {
    let Some((name, kinds)) = signatures::of(syscall) else { return };
    let value = answer.as_ref().ok().copied().filter(|value| *value as i64 != AGAIN);
    let result = match answer {
        Ok(_) if value.is_none() => Some(Text::plain("? (it is made again after a handler)")),
        Ok(value) => Some(Text::plain(*value as i64)),
        Err(Error::Errno(errno)) => Some(Text::plain(errno_name(*errno))),
        Err(Error::Stop(stop)) => Some(Text::plain(format_args!("? ({stop})"))),
        Err(Error::Blocked(_) | Error::Restart) => None,
    };
    let text = |call: &HostCall| {
        let shown = kinds.iter().enumerate().filter(|(_, kind)| !matches!(kind, Kind::Hidden));
        let arguments = shown.map(|(index, kind)| {
            let at = |index: usize| syscall.args.get(index).copied().unwrap_or(0);
            let argument =
                Argument { before: at(index.wrapping_sub(1)), value: at(index), after: at(index + 1) };
            arguments::text(call, *kind, argument, value).unwrap_or_else(|| match kind {
                Kind::Out(_) if argument.value != 0 => Text::plain('_'),
                _ => Text::address(argument.value),
            })
        });
        Text::joined(format_args!("{name}("), arguments, ")")
    };
    attempt.end(call, text, result);
}

fn errno_name(errno: Errno) -> String {
    let number = errno::number(errno);
    syscalls::Errno::new(number as i32).name().map_or_else(|| format!("errno {number}"), str::to_owned)
}
