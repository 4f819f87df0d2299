//! Puts one argument into words, with what it points to.

use super::names;
use super::signatures::{Kind, Written};
use crate::wasm::abi::linux::syscall::read_longs;
use crate::wasm::abi::strace::{SHOWN_DATA, SHOWN_ENTRIES, SHOWN_PATH, Text};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::signal::number::{Signal, SignalSet};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

const AT_FDCWD: i32 = -100;
/// The sizes of a `struct pollfd` and a `struct epoll_event`.
const POLL_ENTRY: u64 = 8;
const EPOLL_EVENT: u64 = 12;
const LONGEST_SOCKET_ADDRESS: u64 = 128;

/// An argument with its neighbours, which may have its length.
#[derive(Clone, Copy)]
pub struct Argument {
    pub before: u64,
    pub value: u64,
    pub after: u64,
}

/// `None` if it points outside the guest's memory, or to what the call has not written. `result` is that of a call that has
/// succeeded.
pub fn text(call: &HostCall, kind: Kind, argument: Argument, result: Option<u64>) -> Option<Text> {
    let (Argument { before, value, after }, int) = (argument, u64::from(argument.value as u32));
    Some(match kind {
        Kind::Directory if value as i32 == AT_FDCWD => Text::plain("AT_FDCWD"),
        Kind::Int | Kind::Directory => Text::plain(value as i32),
        Kind::Long => Text::plain(value as i64),
        Kind::Octal => Text::plain(format_args!("0{:o}", int & 0o7_777)),
        Kind::Address | Kind::Hidden => Text::address(value),
        Kind::Path => string(call, value)?,
        Kind::Strings => {
            let entry = |index: u64| Some(read_longs::<1>(call, value.checked_add(8 * index)?).ok()?[0]);
            let count =
                (0..=SHOWN_ENTRIES).take_while(|index| entry(*index).is_some_and(|it| it != 0)).count();
            Text::list(count as u64, |index| string(call, entry(index)?))?
        }
        Kind::Name => Text::quoted(call.memory.bytes(value, after).ok()?, SHOWN_PATH),
        Kind::Data => Text::quoted(call.memory.bytes(value, after).ok()?, SHOWN_DATA),
        Kind::Buffers => buffers(call, value, after, u64::MAX)?,
        Kind::Message => message(call, value, u64::MAX)?,
        Kind::Named(names) => Text::named(int, names),
        Kind::Flags(names) => Text::flags(int, names),
        Kind::OpenFlags if int & !3 == 0 => Text::named(int, names::ACCESS_MODES),
        Kind::OpenFlags => {
            let mode = Text::named(int & 3, names::ACCESS_MODES);
            mode.then(Text::plain('|')).then(Text::flags(int & !3, names::OPEN_FLAGS))
        }
        Kind::FutexOperation => Text::named(int & 0x7f, names::FUTEX),
        Kind::Time => time(call, value)?,
        Kind::SocketAddress => socket_address(call, value, after as u32)?,
        Kind::SocketOption => {
            let name =
                names::SOCKET_OPTIONS.iter().find(|(it, _)| *it == u64::from(before as u16) << 16 | int);
            name.map_or_else(|| Text::plain(int), |(_, name)| Text::plain(name))
        }
        Kind::PollList => {
            Text::list(after, |index| poll_entry(call, value.checked_add(index * POLL_ENTRY)?, result))?
        }
        Kind::Event => event(call, value)?,
        Kind::Signal => signal(value as i32),
        Kind::SignalSet => signal_set(SignalSet(read_longs::<1>(call, value).ok()?[0])),
        Kind::Action => action(read_longs(call, value).ok()?),
        Kind::Out(written) => output(call, written, argument, result?)?,
    })
}

fn output(
    call: &HostCall,
    written: Written,
    Argument { value, after, .. }: Argument,
    result: u64,
) -> Option<Text> {
    let int = |index| call.memory.word(value, index).ok().map(|word| word as i32);
    match written {
        Written::Data if result > after => None,
        Written::Data => Some(Text::quoted(call.memory.bytes(value, result).ok()?, SHOWN_DATA)),
        Written::Buffers => buffers(call, value, after, result),
        Written::Message => message(call, value, result),
        Written::Events => Text::list(result, |index| event(call, value.checked_add(index * EPOLL_EVENT)?)),
        Written::Time => time(call, value),
        Written::Int => Text::list(1, |_| int(0).map(Text::plain)),
        Written::TwoInts => Text::list(2, |index| int(index as u32).map(Text::plain)),
        Written::SocketAddress => socket_address(call, value, call.memory.word(after, 0).ok()?),
        Written::WaitStatus => int(0).filter(|_| result > 0).map(wait_status),
    }
}

fn string(call: &HostCall, address: u64) -> Option<Text> {
    Some(Text::quoted(call.memory.c_string(address, 2 * SHOWN_PATH).ok()?, SHOWN_PATH))
}

fn buffers(call: &HostCall, list: u64, count: u64, len: u64) -> Option<Text> {
    Text::gathered(u64::from(count as u32), len, |index| {
        let [start, len] = read_longs(call, list.checked_add(16 * index)?).ok()?;
        call.memory.bytes(start, len).ok()
    })
}

/// A `struct msghdr`.
fn message(call: &HostCall, address: u64, len: u64) -> Option<Text> {
    let [name, name_len, list, count] = read_longs(call, address).ok()?;
    let parts = [buffers(call, list, count, len), socket_address(call, name, name_len as u32)];
    Some(Text::joined('{', parts.into_iter().flatten(), "}"))
}

fn time(call: &HostCall, address: u64) -> Option<Text> {
    let [seconds, nanos] = read_longs(call, address).ok()?;
    Some(Text::plain(format_args!("{}.{nanos:09}", seconds as i64)))
}

fn socket_address(call: &HostCall, address: u64, len: u32) -> Option<Text> {
    let bytes = call.memory.bytes(address, u64::from(len).min(LONGEST_SOCKET_ADDRESS)).ok()?;
    let (family, rest) = bytes.split_first_chunk()?;
    let port = || Some(u16::from_be_bytes(*rest.first_chunk()?));
    Some(match (u16::from_le_bytes(*family), rest) {
        (1, [0, name @ ..]) => Text::plain('@').then(Text::quoted(name, SHOWN_PATH)),
        (1, path) => Text::quoted(path.split(|byte| *byte == 0).next()?, SHOWN_PATH),
        (2, _) => {
            Text::plain(SocketAddr::from((Ipv4Addr::from(*rest.get(2..)?.first_chunk::<4>()?), port()?)))
        }
        (10, _) => {
            Text::plain(SocketAddr::from((Ipv6Addr::from(*rest.get(6..)?.first_chunk::<16>()?), port()?)))
        }
        (other, _) => Text::named(other.into(), names::FAMILIES),
    })
}

/// What is wanted of a descriptor, and after an arrow what has happened to it.
fn poll_entry(call: &HostCall, address: u64, result: Option<u64>) -> Option<Text> {
    let (fd, events) =
        (call.memory.word(address, 0).ok()? as i32, u64::from(call.memory.word(address, 1).ok()?));
    let wanted = Text::plain(format_args!("{fd}: ")).then(Text::flags(events & 0xffff, names::EVENTS));
    Some(match (result, events >> 16) {
        (Some(_), happened @ 1..) => {
            wanted.then(Text::plain(" -> ")).then(Text::flags(happened, names::EVENTS))
        }
        _ => wanted,
    })
}

fn event(call: &HostCall, address: u64) -> Option<Text> {
    let events = Text::flags(call.memory.word(address, 0).ok()?.into(), names::EVENTS);
    let [data] = read_longs(call, address + EPOLL_EVENT - 8).ok()?;
    Some(Text::joined('{', [events, Text::plain(format_args!("{data:#x}"))], "}"))
}

fn signal(number: i32) -> Text {
    Signal::new(number).map_or_else(|| Text::plain(number), Text::plain)
}

fn signal_set(set: SignalSet) -> Text {
    let (open, listed) = if set.0.count_ones() > 32 { ("~[", !set) } else { ("[", set) };
    Text::joined(open, listed.iter().map(Text::plain), "]")
}

fn action([handler, flags]: [u64; 2]) -> Text {
    let handler = Text::plain(["SIG_DFL", "SIG_IGN", "a handler"][handler.min(2) as usize]);
    Text::joined('{', [handler, Text::flags(flags, names::ACTION_FLAGS)], "}")
}

fn wait_status(status: i32) -> Text {
    let (how, number) = match (status & 0x7f, status >> 8 & 0xff) {
        _ if status == 0xffff => return Text::plain("[continued]"),
        (0, code) => return Text::plain(format_args!("[exit code {code}]")),
        (0x7f, number) => ("[stopped by ", number),
        (number, _) => ("[killed by ", number),
    };
    Text::joined(how, [signal(number)], "]")
}
