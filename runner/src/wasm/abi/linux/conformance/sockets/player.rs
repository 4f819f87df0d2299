//! Makes a drawn call on either Linux, and puts into words all that must be the same on both afterwards.

use super::calls::{ADDRESS_ROOM, DESCRIPTORS, EVENT_SIZE, MANY_EVENTS};
use crate::wasm::abi::linux::conformance::call::{Arg, Call, call, longs};
use crate::wasm::abi::linux::conformance::machines::{Linux, field, make, shown};
use ndwasm_model::factors::net::EPHEMERAL_PORTS;
use syscalls::x86_64::Sysno;

const AF_UNIX: i64 = 1;
const SOCK_STREAM: i64 = 1;
const SOCK_DGRAM: i64 = 2;
const SOCK_SEQPACKET: i64 = 5;
const POLLNVAL: i64 = 0x20;
const POLLRDHUP: i64 = 0x2000;
const SOL_SOCKET: i64 = 1;
const SOL_TCP: i64 = 6;
const TCP_NODELAY: i64 = 1;
const SO_TYPE: i64 = 3;
const SO_ACCEPTCONN: i64 = 30;
const SO_DOMAIN: i64 = 39;
/// `SO_KEEPALIVE`, with which each socket is marked that tries to connect.
const HAS_CONNECTED: i64 = 9;

/// `None` for what is no socket.
fn option(linux: &mut dyn Linux, fd: i64, name: i64) -> Option<i64> {
    let [fd, level, name] = [fd, SOL_SOCKET, name].map(Arg::Number);
    let (result, buffers) =
        make(linux, &call(Sysno::getsockopt, [fd, level, name, longs(&[0]), longs(&[4])]));
    (result == 0).then(|| field(&buffers[0], 0, 4))
}

/// The descriptor that a message passes, if it does.
fn passed(message: &Arg) -> Option<i64> {
    let Arg::Words(words) = message else { return None };
    let Arg::Bytes(control) = &words[4] else { return None };
    Some(field(control, 16, 4))
}

/// Whether the call is one of those on which the two are known to differ, given what is open.
fn is_left_out(linux: &mut dyn Linux, call: &Call) -> bool {
    const MSG_OOB: i64 = 1;
    let Some(&Arg::Number(fd)) = call.args.first() else { return false };
    let (domain, kind) = (option(linux, fd, SO_DOMAIN), option(linux, fd, SO_TYPE));
    let is_tcp = domain != Some(AF_UNIX) && kind == Some(SOCK_STREAM);
    match (call.number, &call.args[1..]) {
        // Urgent data is only TCP's here, and one that resets the connection leaves no trace.
        (Sysno::sendto | Sysno::recvfrom, [_, _, Arg::Number(flags), ..]) if flags & MSG_OOB != 0 => {
            kind == Some(SOCK_STREAM)
                && (!is_tcp || call.number == Sysno::sendto && ready(linux, fd) & POLLRDHUP != 0)
        }
        // After a shutdown, `read` on a datagram socket takes no account of non-blocking mode.
        (Sysno::read, _) => kind == Some(SOCK_DGRAM) && ready(linux, fd) & POLLRDHUP != 0,
        // Linux closes sockets that hold each other at a time of its own. On a connection, other errors come before `EBADF`.
        (Sysno::sendmsg, [message, _]) => passed(message).is_some_and(|fd| {
            option(linux, fd, SO_DOMAIN) == Some(AF_UNIX)
                || kind == Some(SOCK_SEQPACKET) && ready(linux, fd) == POLLNVAL
        }),
        // Kernels differ in whether a TCP socket that has listened can go on to connect, and the other way round.
        (Sysno::shutdown | Sysno::connect, _) => is_tcp && option(linux, fd, SO_ACCEPTCONN) == Some(1),
        (Sysno::listen, _) => is_tcp && option(linux, fd, HAS_CONNECTED) == Some(1),
        _ => false,
    }
}

/// Without the port or the name that the kernel has picked.
fn address(mut bytes: Vec<u8>) -> Vec<u8> {
    match bytes[..] {
        [1, 0, 0, _, _, _, _, 1..=255, 0, ..] => bytes[3..8].fill(b'?'),
        [2 | 10, 0, high, low, ..] if EPHEMERAL_PORTS.contains(&u16::from_be_bytes([high, low])) => {
            bytes[2..4].fill(b'?')
        }
        _ => {}
    }
    bytes
}

fn ready(linux: &mut dyn Linux, fd: i64) -> i64 {
    /// `POLLIN`, `POLLPRI`, `POLLOUT` and `POLLRDHUP`.
    const EVENTS: i64 = 0x2007;
    field(&make(linux, &call(Sysno::poll, [longs(&[fd | EVENTS << 32]), Arg::Number(1)])).1[0], 6, 2)
}

/// What each open descriptor is ready for.
fn readiness(linux: &mut dyn Linux) -> String {
    let all = DESCRIPTORS.map(|fd| (fd, ready(linux, fd)));
    all.filter(|(_, events)| *events != POLLNVAL).map(|(fd, events)| format!(" {fd}:{events:x}")).collect()
}

fn turn_on(linux: &mut dyn Linux, fd: i64, level: i64, name: i64) {
    let [fd, level, name] = [fd, level, name].map(Arg::Number);
    make(linux, &call(Sysno::setsockopt, [fd, level, name, longs(&[1]), Arg::Number(4)]));
}

pub fn play(linux: &mut dyn Linux, call: &Call, settle: &dyn Fn(&mut dyn Linux)) -> String {
    if is_left_out(linux, call) {
        return "left out".to_owned();
    }
    let (result, buffers) = make(linux, call);
    settle(linux);
    match (call.number, call.args.first()) {
        // Small segments would otherwise wait for the timer of a delayed acknowledgement.
        (Sysno::socket, _) => turn_on(linux, result, SOL_TCP, TCP_NODELAY),
        (Sysno::connect, Some(Arg::Number(fd))) => turn_on(linux, *fd, SOL_SOCKET, HAS_CONNECTED),
        _ => {}
    }
    let answer = match call.number {
        // Kernels differ in the error of a request that an epoll does not know.
        Sysno::ioctl if result < 0 => "fails".to_owned(),
        _ if result < 0 => format!("{:?}", syscalls::Errno::new(-result as i32)),
        Sysno::epoll_wait => {
            let events = buffers[0].chunks(EVENT_SIZE).take(result as usize);
            let mut events = Vec::from_iter(
                events.map(|event| format!("{}:{:x}", field(event, 4, 8), field(event, 0, 4))),
            );
            // A call on a socket can make both ends ready, in an order that is not promised.
            if buffers[0].len() == MANY_EVENTS * EVENT_SIZE {
                events.sort();
            }
            format!("{events:?}")
        }
        _ => {
            let buffers = buffers
                .into_iter()
                .map(|bytes| if bytes.len() == ADDRESS_ROOM { address(bytes) } else { bytes });
            format!("{result} {:?}", Vec::from_iter(buffers.map(|bytes| shown(&bytes))))
        }
    };
    format!("{answer}, and then{}", readiness(linux))
}
