//! Gives IP sockets their local addresses, and takes them back.

use super::route::{self, BEYOND_LOOPBACK};
use super::state::{Claim, Endpoint, Ports};
use crate::error::{Capability, Errno, Result};
use crate::fd::object::Services;
use crate::net::address::{Address, Domain, SocketType};
use crate::net::network::Network;
use crate::net::options::Setting;
use crate::net::socket::{Socket, SocketId};
use ndwasm_model::factors::net::{self, PortUse};
use std::net::{IpAddr, SocketAddr};

/// Linux's `ip_unprivileged_port_start`. The guest is not root.
const FIRST_UNPRIVILEGED_PORT: u16 = 1_024;

impl Network {
    fn ports(&self, id: SocketId) -> &Ports {
        if self.sockets[id].kind == SocketType::Stream { &self.tcp_ports } else { &self.udp_ports }
    }

    fn ports_mut(&mut self, id: SocketId) -> &mut Ports {
        if self.sockets[id].kind == SocketType::Stream { &mut self.tcp_ports } else { &mut self.udp_ports }
    }

    pub(in crate::net) fn claim(&self, id: SocketId) -> Claim {
        let Socket { options, is_listening, .. } = &self.sockets[id];
        Claim {
            ip: self.endpoints[id].local.ip(),
            is_v6_only: options.is_on(Setting::V6Only),
            shares_address: options.is_on(Setting::ReuseAddress) && !is_listening,
            shares_port: options.is_on(Setting::ReusePort),
        }
    }

    /// Fails if another socket has `port` in a way that rules out this claim of `id`'s.
    pub(in crate::net) fn check_claim(
        &mut self,
        id: SocketId,
        claim: Claim,
        port: u16,
        now: u64,
    ) -> Result<()> {
        self.ports_mut(id).expire(now);
        let open = self.ports(id).holders(port).filter(|other| *other != id).map(|other| self.claim(other));
        let mut others = open.chain(self.ports(id).in_time_wait(port));
        let is_taken = others.any(|other| claim.overlaps(other) && !claim.may_share(other));
        if is_taken { Err(Errno::Addrinuse.into()) } else { Ok(()) }
    }

    pub(in crate::net) fn hold_port(&mut self, id: SocketId, port: u16) {
        self.ports_mut(id).hold(port, id);
        let endpoint = &mut self.endpoints[id];
        endpoint.local.set_port(port);
        endpoint.holds_port = true;
    }

    pub(in crate::net) fn release_port(&mut self, id: SocketId) {
        if std::mem::take(&mut self.endpoints[id].holds_port) {
            let port = self.endpoints[id].local.port();
            self.ports_mut(id).release(port, id);
        }
    }

    /// Forgets the peer, and the local address unless `bind` named it.
    pub(in crate::net) fn forget_route(&mut self, id: SocketId) {
        let (domain, endpoint) = (self.sockets[id].domain, &mut self.endpoints[id]);
        endpoint.peer = None;
        if !endpoint.keeps_ip {
            endpoint.local.set_ip(route::wildcard(domain));
        }
    }

    /// Whether the kernel has picked this port for a socket, so that the guest has not thought of its number itself.
    pub(crate) fn was_picked(&self, port: u16) -> bool {
        self.tcp_ports.picked.contains(&port) || self.udp_ports.picked.contains(&port)
    }

    /// Whether a socket has a port, after which it is too late for some options.
    pub(crate) fn has_port(&self, id: SocketId) -> bool {
        self.endpoints.0.get(&id).is_some_and(|endpoint| endpoint.holds_port)
    }

    /// Picks the one of `candidates` that gets what `from` sends to `ip`. As on Linux, an exact address goes before the
    /// wildcard, a connected socket before another, IPv4 before IPv6, and then the newest, unless they share the port.
    pub(in crate::net) fn best_receiver(
        &self,
        candidates: impl Iterator<Item = SocketId>,
        from: SocketAddr,
        ip: IpAddr,
    ) -> Option<SocketId> {
        let rank = |id: &SocketId| {
            let Endpoint { local, peer, .. } = self.endpoints[*id];
            (!local.ip().is_unspecified(), peer.is_some(), self.sockets[*id].domain == Domain::Ipv4)
        };
        let mut all = Vec::from_iter(candidates.filter(|id| self.claim(*id).covers(ip)));
        let best = all.iter().map(rank).max()?;
        all.retain(|id| rank(id) == best);
        let is_shared = all.iter().all(|id| self.claim(*id).shares_port);
        // Linux hashes the sender's address. Both bits count, since some worlds have only even ports.
        let hash = usize::from(from.port() ^ from.port() >> 1);
        Some(all[if is_shared { hash % all.len() } else { all.len() - 1 }])
    }
}

pub(in crate::net) fn open(os: &mut Services, socket: Socket) -> Result<SocketId> {
    let local = SocketAddr::new(route::wildcard(socket.domain), 0);
    let id = os.add_socket(socket)?;
    let endpoint = Endpoint { local, peer: None, holds_port: false, keeps_ip: false, keeps_port: false };
    os.net.endpoints.0.insert(id, endpoint);
    Ok(id)
}

pub(in crate::net) fn close(os: &mut Services, id: SocketId) {
    os.net.release_port(id);
    os.net.endpoints.0.remove(&id);
    os.remove_socket(id);
}

pub(in crate::net) fn local_address(os: &Services, id: SocketId) -> Address {
    route::for_guest(os.net.sockets[id].domain, os.net.endpoints[id].local)
}

pub(in crate::net) fn peer_address(os: &Services, id: SocketId) -> Option<Address> {
    let peer = os.net.endpoints[id].peer.filter(|peer| peer.port() != 0)?;
    Some(route::for_guest(os.net.sockets[id].domain, peer))
}

/// Such as "TCP 127.0.0.1:32768 to 127.0.0.1:8080".
pub(in crate::net) fn describe(os: &Services, id: SocketId, protocol: &str) -> String {
    match os.net.endpoints[id] {
        Endpoint { local, peer: Some(peer), .. } => format!("{protocol} {local} to {peer}"),
        Endpoint { local, .. } if os.net.sockets[id].is_listening => {
            format!("the {protocol} listener on {local}")
        }
        Endpoint { local, .. } => format!("the {protocol} socket on {local}"),
    }
}

/// Gives a socket an ephemeral port, unless it has a port. Gives `false` if none is left.
///
/// One that is to connect or send gives the port that it is `aiming_at`. It never gets that one, or it would reach itself.
pub(in crate::net) fn ensure_port(os: &mut Services, id: SocketId, aiming_at: Option<u16>) -> bool {
    if os.net.endpoints[id].holds_port {
        return true;
    }
    let ports = os.net.ports_mut(id);
    ports.expire(os.clock.elapsed());
    let released = ports.released.filter(|port| ports.is_free(*port));
    let usage = if aiming_at.is_some() { PortUse::Connect } else { PortUse::Bind { released } };
    let start = net::ephemeral_port(os.oracle, usage, ports.count());
    let Some(port) = ports.first_free(start, aiming_at) else { return false };
    if aiming_at.is_none() {
        ports.picked.insert(port);
    }
    os.net.hold_port(id, port);
    true
}

/// Fails unless the socket may take `address` for its own, whatever other sockets have.
fn check_address(os: &mut Services, id: SocketId, address: SocketAddr) -> Result<()> {
    let (Socket { options, kind, domain, .. }, ip) = (&os.net.sockets[id], address.ip());
    let is_free = options.is_on(Setting::FreeBind) || options.is_on(Setting::FreeBindV6);
    let is_foreign = !(ip.is_unspecified() || ip.is_loopback() || route::is_group(ip) || is_free);
    let errno = match ip {
        IpAddr::V6(ip) if ip.is_multicast() && *kind == SocketType::Stream => Errno::Inval,
        _ if is_foreign && *domain == Domain::Ipv4 => Errno::Addrnotavail,
        _ if (1..FIRST_UNPRIVILEGED_PORT).contains(&address.port()) => Errno::Acces,
        _ if os.net.endpoints[id].holds_port => Errno::Inval,
        IpAddr::V4(_) if options.is_on(Setting::V6Only) => Errno::Inval,
        _ if is_foreign => Errno::Addrnotavail,
        _ => return Ok(()),
    };
    match errno {
        Errno::Addrnotavail => os.refuse(BEYOND_LOOPBACK),
        Errno::Acces => os.refuse(Capability::Feature("a port below 1024")),
        _ => {}
    }
    Err(errno.into())
}

pub(in crate::net) fn bind(os: &mut Services, id: SocketId, address: &Address) -> Result<()> {
    let address = route::from_guest(os.net.sockets[id].domain, address)?;
    check_address(os, id, address)?;
    let (ip, port) = (address.ip(), address.port());
    // As on Linux, a socket that does not get the port loses the address that it had.
    os.net.endpoints[id].local.set_ip(route::wildcard(os.net.sockets[id].domain));
    if port != 0 {
        os.net.check_claim(id, Claim { ip, ..os.net.claim(id) }, port, os.clock.elapsed())?;
        let ports = os.net.ports(id);
        if ports.picked.contains(&port) && ports.is_free(port) && net::is_port_taken(os.oracle) {
            return Err(Errno::Addrinuse.into());
        }
        os.net.hold_port(id, port);
    } else if !os.net.sockets[id].options.is_on(Setting::BindWithoutPort) && !ensure_port(os, id, None) {
        return Err(Errno::Addrinuse.into());
    }
    let endpoint = &mut os.net.endpoints[id];
    endpoint.local.set_ip(ip);
    (endpoint.peer, endpoint.keeps_port) = (None, port != 0);
    endpoint.keeps_ip |= !ip.is_unspecified();
    if ip.is_ipv6() && !ip.is_unspecified() {
        os.net.sockets[id].options.set(Setting::V6Only, 1)?;
    }
    Ok(())
}
