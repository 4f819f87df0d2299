//! Makes, binds and connects sockets, and answers their requests of `ioctl`.

use super::addresses::{self, DOMAINS};
use crate::wasm::abi::linux::files::arguments::{O_CLOEXEC, done, flags, int, status_flags};
use crate::wasm::abi::linux::syscall::{Answer, Syscall};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::net::address::{Address, Domain, SocketType};
use ndwasm_kernel::net::socket::Shutdown;
use ndwasm_kernel::{Capability, Errno, Result};
use syscalls::x86_64::Sysno;

const SOCK_NONBLOCK: u64 = 0o4_000;
const TYPE_MASK: u64 = 0xf;
const SOCK_RAW: u64 = 3;
pub const TYPES: [(u64, SocketType); 3] =
    [(1, SocketType::Stream), (2, SocketType::Datagram), (5, SocketType::Packets)];
pub const IPPROTO_TCP: u64 = 6;
pub const IPPROTO_UDP: u64 = 17;

const FIONREAD: u64 = 0x541b;
const SIOCOUTQ: u64 = 0x5411;
const SIOCATMARK: u64 = 0x8905;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, d, ..] = syscall.args;
    let fd = a as Fd;
    Some(match syscall.known()? {
        Sysno::socket => socket(call, int(a), int(b), int(c)),
        Sysno::socketpair => socket_pair(call, int(a), int(b), int(c), d),
        Sysno::bind => address(call, fd, b, c).and_then(|address| call.os.bind(fd, &address)).map(done),
        Sysno::connect => address(call, fd, b, c).and_then(|address| call.os.connect(fd, &address)).map(done),
        Sysno::listen => call.os.listen(fd, int(b) as usize).map(done),
        Sysno::accept => accept(call, fd, b, c, 0),
        Sysno::accept4 => accept(call, fd, b, c, d),
        Sysno::shutdown => shut_down(call, fd, int(b)),
        Sysno::getsockname => call.os.local_address(fd).and_then(|address| give(call, &address, b, c)),
        Sysno::getpeername => call.os.peer_address(fd).and_then(|address| give(call, &address, b, c)),
        Sysno::ioctl
            if matches!(int(b), FIONREAD | SIOCOUTQ | SIOCATMARK) && call.os.socket_state(fd).is_ok() =>
        {
            measure(call, fd, int(b), c)
        }
        _ => return None,
    })
}

/// A bad descriptor is reported before a bad address.
fn address(call: &mut HostCall, fd: Fd, address: u64, len: u64) -> Result<Address> {
    addresses::read(&call.memory, address, len as u32)
        .or_else(|error| call.os.socket_state(fd).and(Err(error)))
}

fn give(call: &mut HostCall, address: &Address, buffer: u64, len: u64) -> Answer {
    addresses::write(&mut call.memory, Some(address), buffer, len).map(done)
}

/// What Linux can be built without fails as it then would, so a caller can fall back on something else.
fn kind_of(call: &mut HostCall, family: u64, bits: u64, protocol: u64) -> Result<(Domain, SocketType)> {
    /// Linux's `AF_MAX`, `SOCK_MAX` and `IPPROTO_MAX`.
    const ENDS: [u64; 3] = [46, 11, 263];
    let number = flags(bits, TYPE_MASK | SOCK_NONBLOCK | O_CLOEXEC)? & TYPE_MASK;
    let domain = DOMAINS.into_iter().find(|(known, _)| u64::from(*known) == family).map(|(_, domain)| domain);
    let kind = TYPES.into_iter().find(|(known, _)| *known == number).map(|(_, kind)| kind);
    let (errno, lack) = match (domain, kind, protocol) {
        _ if family >= ENDS[0] => (Errno::Afnosupport, None),
        _ if number >= ENDS[1] => (Errno::Inval, None),
        (None, ..) => (Errno::Afnosupport, Some("a socket that is neither of IP nor a Unix one")),
        (Some(Domain::Unix), _, 2..) => (Errno::Protonosupport, None),
        (Some(Domain::Unix), Some(kind), _) => return Ok((Domain::Unix, kind)),
        (Some(Domain::Unix), None, _) if number == SOCK_RAW => {
            return Ok((Domain::Unix, SocketType::Datagram));
        }
        (Some(Domain::Unix), None, _) => (Errno::Socktnosupport, None),
        _ if protocol >= ENDS[2] => (Errno::Inval, None),
        (Some(domain), Some(kind @ SocketType::Stream), 0 | IPPROTO_TCP)
        | (Some(domain), Some(kind @ SocketType::Datagram), 0 | IPPROTO_UDP) => return Ok((domain, kind)),
        (_, None, 1..) if number == SOCK_RAW => (Errno::Perm, Some("a raw socket")),
        (_, None, _) if number == SOCK_RAW => (Errno::Protonosupport, None),
        (_, None | Some(SocketType::Packets), _) => {
            (Errno::Socktnosupport, Some("a protocol other than TCP and UDP"))
        }
        (.., IPPROTO_TCP | IPPROTO_UDP) => (Errno::Protonosupport, None),
        _ => (Errno::Protonosupport, Some("a protocol other than TCP and UDP")),
    };
    lack.into_iter().for_each(|lack| call.os.kernel.refuse(Capability::Feature(lack)));
    Err(errno.into())
}

fn opened(call: &mut HostCall, fd: Fd, bits: u64) -> Answer {
    *call.os.closes_on_exec(fd)? = bits & O_CLOEXEC != 0;
    Ok(fd.into())
}

fn socket(call: &mut HostCall, family: u64, bits: u64, protocol: u64) -> Answer {
    let (domain, kind) = kind_of(call, family, bits, protocol)?;
    let fd = call.os.socket(domain, kind, status_flags(bits & SOCK_NONBLOCK))?;
    opened(call, fd, bits)
}

fn socket_pair(call: &mut HostCall, family: u64, bits: u64, protocol: u64, ends: u64) -> Answer {
    call.memory.array::<8>(ends)?;
    let (Domain::Unix, kind) = kind_of(call, family, bits, protocol)? else {
        return Err(Errno::Notsup.into());
    };
    let pair = call.os.socket_pair(kind, status_flags(bits & SOCK_NONBLOCK))?;
    pair.into_iter().try_for_each(|fd| opened(call, fd, bits).map(drop))?;
    Ok(call.memory.write_words(ends, &pair).map(done)?)
}

fn accept(call: &mut HostCall, listener: Fd, buffer: u64, len: u64, bits: u64) -> Answer {
    let bits = flags(bits, SOCK_NONBLOCK | O_CLOEXEC)?;
    let (fd, peer) = call.os.accept(listener, status_flags(bits & SOCK_NONBLOCK))?;
    // As on Linux, the connection is lost if its address cannot be written.
    if buffer != 0
        && let Err(error) = give(call, &peer, buffer, len)
    {
        return call.os.close_without_point(fd).and(Err(error));
    }
    opened(call, fd, bits)
}

fn shut_down(call: &mut HostCall, fd: Fd, how: u64) -> Answer {
    match [Shutdown::RECEIVE, Shutdown::SEND, Shutdown::all()].get(how as usize) {
        Some(how) => call.os.shut_down(fd, *how).map(done),
        None => call.os.socket_state(fd).and(Err(Errno::Inval.into())),
    }
}

fn measure(call: &mut HostCall, fd: Fd, request: u64, answer: u64) -> Answer {
    let queues = call.os.socket_queues(fd)?;
    let value = match request {
        FIONREAD => queues.readable,
        SIOCOUTQ => queues.unsent,
        _ => queues.is_at_mark.into(),
    };
    Ok(call.memory.write_words(answer, &[value as u32]).map(done)?)
}
