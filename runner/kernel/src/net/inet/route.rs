//! Which addresses the machine has and can reach. It has only the loopback interface, with 127.0.0.0/8 and ::1.

use crate::error::{Capability, Errno, Result};
use crate::fd::object::Services;
use crate::net::address::{Address, Domain, SocketType};
use crate::net::options::Setting;
use crate::net::socket::{Socket, SocketId};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

pub(crate) const BEYOND_LOOPBACK: Capability = Capability::Feature("a network beyond loopback");
const LOOPBACK_BROADCAST: Ipv4Addr = Ipv4Addr::new(127, 255, 255, 255);

pub(crate) fn is_broadcast(ip: IpAddr) -> bool {
    ip == Ipv4Addr::BROADCAST || ip == LOOPBACK_BROADCAST
}

/// Whether it stands for any number of sockets.
pub(crate) fn is_group(ip: IpAddr) -> bool {
    ip.is_multicast() || is_broadcast(ip)
}

pub(crate) fn wildcard(domain: Domain) -> IpAddr {
    if domain == Domain::Ipv6 { Ipv6Addr::UNSPECIFIED.into() } else { Ipv4Addr::UNSPECIFIED.into() }
}

fn loopback_like(ip: IpAddr) -> IpAddr {
    if ip.is_ipv6() { Ipv6Addr::LOCALHOST.into() } else { Ipv4Addr::LOCALHOST.into() }
}

/// A guest's address in the kernel's form, if it is of the socket's family.
pub(crate) fn from_guest(domain: Domain, address: &Address) -> Result<SocketAddr> {
    match (domain, address) {
        (Domain::Ipv4, Address::Inet(address @ SocketAddr::V4(_)))
        | (Domain::Ipv6, Address::Inet(address @ SocketAddr::V6(_))) => {
            Ok(SocketAddr::new(address.ip().to_canonical(), address.port()))
        }
        (Domain::Ipv6, Address::Inet(_)) | (_, Address::Malformed) => Err(Errno::Inval.into()),
        _ => Err(Errno::Afnosupport.into()),
    }
}

pub(crate) fn for_guest(domain: Domain, address: SocketAddr) -> Address {
    Address::Inet(match address {
        SocketAddr::V4(address) if domain == Domain::Ipv6 => {
            (address.ip().to_ipv6_mapped(), address.port()).into()
        }
        address => address,
    })
}

/// The address that a socket is asked to reach. UDP takes one of IPv4 on an IPv6 socket even if it is not mapped.
pub(crate) fn destination(socket: &Socket, address: &Address) -> Result<SocketAddr> {
    match address {
        Address::Inet(address @ SocketAddr::V4(_)) if socket.kind == SocketType::Datagram => Ok(*address),
        _ => from_guest(socket.domain, address),
    }
}

/// The addresses that a packet has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Route {
    pub source: IpAddr,
    pub destination: SocketAddr,
}

/// Finds the way from a socket to `to`. As on Linux, the wildcard stands for this machine.
pub(crate) fn find(os: &mut Services, id: SocketId, to: SocketAddr) -> Result<Route> {
    let (socket, own) = (&os.net.sockets[id], os.net.endpoints[id].local.ip());
    let ip = match (to.ip(), own) {
        (IpAddr::V4(ip), IpAddr::V4(_)) if ip.is_unspecified() && own.is_loopback() && !is_group(own) => own,
        (IpAddr::V6(ip), IpAddr::V4(_)) if ip.is_unspecified() => loopback_like(own),
        (ip, _) if ip.is_unspecified() => loopback_like(ip),
        (ip, _) => ip,
    };
    let is_other_family = if ip.is_ipv4() { socket.options.is_on(Setting::V6Only) } else { own.is_ipv4() };
    if is_other_family && ip.is_ipv6() && socket.kind == SocketType::Datagram {
        return Err(Errno::Afnosupport.into());
    }
    if is_other_family || is_group(ip) && socket.kind == SocketType::Stream {
        return Err(Errno::Netunreach.into());
    }
    if is_broadcast(ip) && !socket.options.is_on(Setting::Broadcast) {
        return Err(Errno::Acces.into());
    }
    // A group's members on this machine are reached, but a test may count on others.
    if !ip.is_loopback() {
        os.refuse(BEYOND_LOOPBACK);
    }
    let has_source = !own.is_unspecified() && !is_group(own) && own.is_ipv4() == ip.is_ipv4();
    if !(ip.is_loopback() || is_group(ip)) || has_source && !own.is_loopback() {
        return Err(Errno::Netunreach.into());
    }
    Ok(Route {
        source: if has_source { own } else { loopback_like(ip) },
        destination: (ip, to.port()).into(),
    })
}
