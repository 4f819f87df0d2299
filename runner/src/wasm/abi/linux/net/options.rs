//! `getsockopt` and `setsockopt`.

use super::addresses::{self, DOMAINS, field};
use super::control::{self, SOL_IP, SOL_IPV6, SOL_SOCKET};
use super::sockets::{IPPROTO_TCP, IPPROTO_UDP, TYPES};
use crate::wasm::abi::linux::errno;
use crate::wasm::abi::linux::files::arguments::done;
use crate::wasm::abi::linux::syscall::{Answer, Syscall};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::net::address::{Domain, SocketType};
use ndwasm_kernel::net::options::{Congestion, LOOPBACK_INDEX, Membership, Options, Setting};
use ndwasm_kernel::net::socket::Socket;
use ndwasm_kernel::{Capability, Errno, Error, Result};
use ndwasm_model::units;
use std::net::{IpAddr, Ipv4Addr};
use syscalls::x86_64::Sysno;

const SOL_TCP: u32 = IPPROTO_TCP as u32;
const SOL_UDP: u32 = IPPROTO_UDP as u32;
/// No value that is read here is longer.
const LONGEST_VALUE: usize = 20;
const CONGESTION_CONTROLS: [(&[u8], Congestion); 2] =
    [(b"cubic", Congestion::Cubic), (b"reno", Congestion::Reno)];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Name {
    Number(Setting),
    /// An `int` that always has this value.
    Constant(i32),
    Type,
    Domain,
    Protocol,
    IsListening,
    Error,
    Cookie,
    PeerCredentials,
    Linger,
    ReceiveTimeout,
    SendTimeout,
    Device,
    Congestion,
    MulticastInterface,
    /// Where a firewall has redirected a connection from.
    OriginalDestination,
    Join(Request),
    Leave(Request),
}

/// The structure that names a multicast group.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Request {
    V4,
    V4Source,
    V6,
}

fn name_of(level: u32, number: u32) -> Option<Name> {
    use Setting::*;
    Some(Name::Number(match (level, number) {
        (SOL_SOCKET, 2) => ReuseAddress,
        (SOL_SOCKET, 3) => return Some(Name::Type),
        (SOL_SOCKET, 4) => return Some(Name::Error),
        (SOL_SOCKET, 5) => DontRoute,
        (SOL_SOCKET, 6) => Broadcast,
        (SOL_SOCKET, 7) => SendBuffer,
        (SOL_SOCKET, 8) => ReceiveBuffer,
        (SOL_SOCKET, 9) => KeepAlive,
        (SOL_SOCKET, 10) => UrgentInline,
        (SOL_SOCKET, 12) => Priority,
        (SOL_SOCKET, 13) => return Some(Name::Linger),
        (SOL_SOCKET, 15) => ReusePort,
        (SOL_SOCKET, 16) => PassCredentials,
        (SOL_SOCKET, 17) => return Some(Name::PeerCredentials),
        (SOL_SOCKET, 18) => ReceiveLowWater,
        // `SO_SNDLOWAT`.
        (SOL_SOCKET, 19) => return Some(Name::Constant(1)),
        (SOL_SOCKET, 20 | 66) => return Some(Name::ReceiveTimeout),
        (SOL_SOCKET, 21 | 67) => return Some(Name::SendTimeout),
        (SOL_SOCKET, 25) => return Some(Name::Device),
        (SOL_SOCKET, 30) => return Some(Name::IsListening),
        (SOL_SOCKET, 36) => Mark,
        (SOL_SOCKET, 38) => return Some(Name::Protocol),
        (SOL_SOCKET, 39) => return Some(Name::Domain),
        (SOL_SOCKET, 46) => BusyPoll,
        (SOL_SOCKET, 49) => IncomingCpu,
        (SOL_SOCKET, 57) => return Some(Name::Cookie),
        (SOL_SOCKET, 62) => Interface,
        (SOL_IP, 1) => TypeOfService,
        (SOL_IP, 2) => TimeToLive,
        // `IP_HDRINCL`, which is for raw sockets.
        (SOL_IP, 3) => return Some(Name::Constant(0)),
        (SOL_IP, 8) => ReceivePacketInfo,
        (SOL_IP, 10) => MtuDiscovery,
        (SOL_IP, 12) => ReceiveTimeToLive,
        (SOL_IP, 13) => ReceiveTypeOfService,
        (SOL_IP, 15) => FreeBind,
        (SOL_IP, 19) => Transparent,
        (SOL_IP, 21) => MinTimeToLive,
        (SOL_IP, 24) => BindWithoutPort,
        (SOL_IP, 32) => return Some(Name::MulticastInterface),
        (SOL_IP, 33) => MulticastTimeToLive,
        (SOL_IP, 34) => MulticastLoop,
        (SOL_IP, 35) => return Some(Name::Join(Request::V4)),
        (SOL_IP, 36) => return Some(Name::Leave(Request::V4)),
        (SOL_IP, 39) => return Some(Name::Join(Request::V4Source)),
        (SOL_IP, 40) => return Some(Name::Leave(Request::V4Source)),
        (SOL_IP, 49) => MulticastAll,
        (SOL_IPV6, 16) => UnicastHops,
        (SOL_IPV6, 17) => MulticastInterfaceV6,
        (SOL_IPV6, 18) => MulticastHops,
        (SOL_IPV6, 19) => MulticastLoopV6,
        (SOL_IPV6, 20) => return Some(Name::Join(Request::V6)),
        (SOL_IPV6, 21) => return Some(Name::Leave(Request::V6)),
        (SOL_IPV6, 23) => MtuDiscoveryV6,
        (SOL_IPV6, 26) => V6Only,
        (SOL_IPV6, 29) => MulticastAllV6,
        (SOL_IPV6, 49) => ReceivePacketInfoV6,
        (SOL_IPV6, 51) => ReceiveHopLimit,
        (SOL_IPV6, 62) => DontFragment,
        (SOL_IPV6, 66) => ReceiveTrafficClass,
        (SOL_IPV6, 67) => TrafficClass,
        (SOL_IPV6, 73) => MinHops,
        (SOL_IPV6, 75) => TransparentV6,
        (SOL_IPV6, 78) => FreeBindV6,
        (SOL_IP | SOL_IPV6, 80) => return Some(Name::OriginalDestination),
        (SOL_TCP, 1) => NoDelay,
        (SOL_TCP, 2) => MaxSegment,
        (SOL_TCP, 3) => Cork,
        (SOL_TCP, 4) => KeepIdle,
        (SOL_TCP, 5) => KeepInterval,
        (SOL_TCP, 6) => KeepCount,
        (SOL_TCP, 7) => SynCount,
        (SOL_TCP, 12) => QuickAck,
        (SOL_TCP, 13) => return Some(Name::Congestion),
        (SOL_TCP, 16) => ThinTimeouts,
        (SOL_TCP, 18) => UserTimeout,
        (SOL_TCP, 23) => FastOpen,
        (SOL_TCP, 25) => UnsentLowWater,
        _ => return None,
    }))
}

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, value, len, _] = syscall.args;
    let (fd, level, number) = (a as Fd, b as u32, c as u32);
    Some(match syscall.known()? {
        Sysno::getsockopt => {
            look_up(call, fd, level, number, true).and_then(|name| get(call, fd, level, name, value, len))
        }
        Sysno::setsockopt => look_up(call, fd, level, number, false)
            .and_then(|name| set(call, fd, level, name, value, len as i32)),
        _ => return None,
    })
}

fn protocol(socket: &Socket) -> u32 {
    match (socket.domain, socket.kind) {
        (Domain::Unix, _) => 0,
        (_, SocketType::Stream) => SOL_TCP,
        _ => SOL_UDP,
    }
}

/// An option that is not served fails as on a Linux that is too old for it, so a caller can do without.
fn look_up(call: &mut HostCall, fd: Fd, level: u32, number: u32, reads: bool) -> Result<Name> {
    let socket = call.os.socket_state(fd)?;
    let errno = match (level, socket.domain) {
        (SOL_SOCKET, _) | (SOL_IP, Domain::Ipv4 | Domain::Ipv6) | (SOL_IPV6, Domain::Ipv6) => None,
        (_, Domain::Unix) => Some(Errno::Notsup),
        _ if level == protocol(socket) => None,
        (_, Domain::Ipv4) if reads => Some(Errno::Notsup),
        _ => Some(Errno::Noprotoopt),
    };
    errno.map_or(Ok(()), Err)?;
    name_of(level, number).ok_or_else(|| {
        call.os.kernel.refuse(Capability::Feature("an option of a socket"));
        Errno::Noprotoopt.into()
    })
}

fn timeval(nanos: Option<u64>) -> Vec<u8> {
    let nanos = nanos.unwrap_or(0);
    [nanos / units::SECOND, nanos % units::SECOND / 1_000].map(u64::to_le_bytes).concat()
}

fn value_of(call: &mut HostCall, fd: Fd, name: Name) -> Result<Vec<u8>> {
    let socket = call.os.socket_state(fd)?;
    let (options, int) = (&socket.options, |value: i32| value.to_le_bytes().to_vec());
    Ok(match name {
        Name::Number(setting) => int(options.get(setting)),
        Name::Constant(value) => int(value),
        Name::Type => {
            int(TYPES.iter().find(|(_, kind)| *kind == socket.kind).map_or(0, |(number, _)| *number as i32))
        }
        Name::Domain => {
            int(DOMAINS.iter().find(|(_, it)| *it == socket.domain).map_or(0, |(number, _)| (*number).into()))
        }
        Name::Protocol => int(protocol(socket) as i32),
        Name::IsListening => int(socket.is_listening.into()),
        Name::Error => int(call.os.take_socket_error(fd)?.map_or(0, errno::number) as i32),
        Name::Cookie => call.os.socket_number(fd)?.to_le_bytes().into(),
        Name::PeerCredentials => match call.os.peer_process(fd)? {
            Some(process) => control::credentials(call, process),
            None => [0, -1, -1].map(int).concat(),
        },
        Name::Linger => [options.lingers.into(), options.linger_seconds].map(int).concat(),
        Name::ReceiveTimeout => timeval(options.receive_timeout),
        Name::SendTimeout => timeval(options.send_timeout),
        Name::Device => match options.get(Setting::Interface) {
            0 => Vec::new(),
            LOOPBACK_INDEX => b"lo\0".into(),
            _ => return Err(Errno::Nodev.into()),
        },
        Name::Congestion => {
            /// Linux's `TCP_CA_NAME_MAX`.
            const PADDED: usize = 16;
            let names = CONGESTION_CONTROLS.iter().filter(|(_, it)| *it == options.congestion);
            names.flat_map(|(name, _)| name.iter().copied()).chain([0; PADDED]).take(PADDED).collect()
        }
        Name::MulticastInterface => options.multicast_interface.octets().into(),
        // The machine has no firewall that would track one.
        Name::OriginalDestination if protocol(socket) == SOL_TCP => return Err(Errno::Noent.into()),
        Name::OriginalDestination | Name::Join(_) | Name::Leave(_) => return Err(Errno::Noprotoopt.into()),
    })
}

fn get(call: &mut HostCall, fd: Fd, level: u32, name: Name, buffer: u64, len: u64) -> Answer {
    let room = addresses::room(&call.memory, len)?;
    let mut value = value_of(call, fd, name)?;
    // IP's options can be read as one byte.
    let is_byte = level == SOL_IP && room < 4 && matches!(value[..], [_, 0, 0, 0]);
    value.truncate(room.min(if is_byte { 1 } else { room }));
    if !value.is_empty() {
        call.memory.write(buffer, &value)?;
    }
    Ok(call.memory.write_words(len, &[value.len() as u32]).map(done)?)
}

fn int_at(value: &[u8], offset: usize) -> Result<i32> {
    Ok(i32::from_le_bytes(field(value, offset).ok_or(Errno::Inval)?))
}

/// Zero is no timeout, and a negative one is over at once.
fn timeout(value: &[u8]) -> Result<Option<u64>> {
    let [seconds, micros] =
        [0, 8].map(|offset| field(value, offset).map(i64::from_le_bytes).ok_or(Errno::Inval));
    let (seconds, micros) = (seconds?, micros?);
    if !(0..1_000_000).contains(&micros) {
        return Err(Errno::Dom.into());
    }
    let Ok(seconds) = u64::try_from(seconds) else { return Ok(Some(0)) };
    let nanos = seconds.checked_mul(units::SECOND).and_then(|nanos| nanos.checked_add(micros as u64 * 1_000));
    Ok(nanos.filter(|nanos| *nanos > 0))
}

/// Fails unless the interface with this address or index is the loopback one, or is left to the system.
fn check_interface(call: &mut HostCall, address: Ipv4Addr, index: i32, otherwise: Errno) -> Result<()> {
    if index == LOOPBACK_INDEX || index == 0 && (address.is_unspecified() || address.is_loopback()) {
        return Ok(());
    }
    call.os.kernel.refuse(Capability::Feature("a network beyond loopback"));
    Err(otherwise.into())
}

fn membership(call: &mut HostCall, request: Request, value: &[u8]) -> Result<Membership> {
    let v4 = |offset| field(value, offset).map(Ipv4Addr::from).ok_or(Error::from(Errno::Inval));
    let (group, address, index, source) = match request {
        Request::V4 => (v4(0)?.into(), v4(4)?, int_at(value, 8).unwrap_or(0), None),
        Request::V4Source => (v4(0)?.into(), v4(4)?, 0, Some(v4(8)?.into())),
        Request::V6 => (
            IpAddr::from(field::<16>(value, 0).ok_or(Errno::Inval)?),
            Ipv4Addr::UNSPECIFIED,
            int_at(value, 16)?,
            None,
        ),
    };
    check_interface(call, address, index, Errno::Nodev).map(|()| Membership { group, source })
}

fn set_linger(options: &mut Options, value: &[u8]) -> Result<()> {
    let (is_on, seconds) = (int_at(value, 0)? != 0, int_at(value, 4)?);
    (options.lingers, options.linger_seconds) = (is_on, if is_on { seconds } else { options.linger_seconds });
    Ok(())
}

fn set(call: &mut HostCall, fd: Fd, level: u32, name: Name, address: u64, len: i32) -> Answer {
    let len = usize::try_from(len).map_err(|_| Errno::Inval)?.min(LONGEST_VALUE);
    let value = if len == 0 { Vec::new() } else { call.memory.bytes(address, len as u64)?.to_vec() };
    let text = value.split(|byte| *byte == 0).next().unwrap_or_default();
    let is_stream = call.os.socket_state(fd)?.kind == SocketType::Stream;
    match name {
        // IP's options can be set as one byte.
        Name::Number(setting) if level == SOL_IP && (1..4).contains(&len) => {
            call.os.set_socket_option(fd, setting, value[0].into())?;
        }
        Name::Number(setting) => call.os.set_socket_option(fd, setting, int_at(&value, 0)?)?,
        Name::Linger => set_linger(call.os.socket_options(fd)?, &value)?,
        Name::ReceiveTimeout => call.os.socket_options(fd)?.receive_timeout = timeout(&value)?,
        Name::SendTimeout => call.os.socket_options(fd)?.send_timeout = timeout(&value)?,
        Name::Device => {
            let index =
                [&b""[..], b"lo"].iter().position(|known| *known == text).map_or(-1, |index| index as i32);
            check_interface(call, Ipv4Addr::UNSPECIFIED, index, Errno::Nodev)?;
            call.os.set_socket_option(fd, Setting::Interface, index)?;
        }
        Name::Congestion => {
            let found = CONGESTION_CONTROLS.into_iter().find(|(name, _)| *name == text);
            call.os.socket_options(fd)?.congestion = found.ok_or(Errno::Noent)?.1;
        }
        Name::MulticastInterface if is_stream => return Err(Errno::Inval.into()),
        Name::MulticastInterface => {
            // The value is an address, or one of the structures that name a group.
            let address = Ipv4Addr::from(field(&value, if len < 8 { 0 } else { 4 }).ok_or(Errno::Inval)?);
            check_interface(call, address, int_at(&value, 8).unwrap_or(0), Errno::Addrnotavail)?;
            call.os.socket_options(fd)?.multicast_interface = address;
        }
        Name::Join(_) if is_stream => return Err(Errno::Proto.into()),
        Name::Join(request) => {
            let membership = membership(call, request, &value)?;
            call.os.socket_options(fd)?.join(membership)?;
        }
        Name::Leave(request) => {
            let membership = membership(call, request, &value)?;
            call.os.socket_options(fd)?.leave(membership)?;
        }
        _ => return Err(Errno::Noprotoopt.into()),
    }
    Ok(0)
}
