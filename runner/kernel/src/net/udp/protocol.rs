//! The calls on a UDP socket.

use super::delivery::deliver;
use super::state::{Datagram, Inbox};
use crate::error::{Capability, Errno, Result};
use crate::fd::object::{ReadBuffer, Services, WriteBuffer};
use crate::fd::readiness::{Polled, Readiness};
use crate::net::address::{Address, Domain, SocketType};
use crate::net::inet::binding;
use crate::net::inet::route::{self, Route};
use crate::net::message::{Header, MessageFlags, Received};
use crate::net::options::{Options, Setting};
use crate::net::protocol::{Connecting, Outgoing, Protocol, Target};
use crate::net::socket::{Shutdown, Socket, SocketId, buffer_cost};
use std::net::{IpAddr, SocketAddr};

/// What is left of a packet of 65,535 bytes after the headers that count towards that.
const LONGEST_OVER_IPV4: usize = 65_507;
const LONGEST_OVER_IPV6: usize = 65_527;

pub(crate) struct Udp;

/// The settings for one version of IP.
struct Settings {
    unicast_hops: Setting,
    multicast_hops: Setting,
    multicast_loop: Setting,
    traffic_class: Setting,
    wants_hop_limit: Setting,
    wants_traffic_class: Setting,
}

fn settings(ip: IpAddr) -> Settings {
    match ip {
        IpAddr::V4(_) => Settings {
            unicast_hops: Setting::TimeToLive,
            multicast_hops: Setting::MulticastTimeToLive,
            multicast_loop: Setting::MulticastLoop,
            traffic_class: Setting::TypeOfService,
            wants_hop_limit: Setting::ReceiveTimeToLive,
            wants_traffic_class: Setting::ReceiveTypeOfService,
        },
        IpAddr::V6(_) => Settings {
            unicast_hops: Setting::UnicastHops,
            multicast_hops: Setting::MulticastHops,
            multicast_loop: Setting::MulticastLoopV6,
            traffic_class: Setting::TrafficClass,
            wants_hop_limit: Setting::ReceiveHopLimit,
            wants_traffic_class: Setting::ReceiveTrafficClass,
        },
    }
}

/// The fields of a datagram's header that a socket has asked for.
fn wanted_header(options: &Options, datagram: &Datagram) -> Header {
    let Settings { wants_hop_limit, wants_traffic_class, .. } = settings(datagram.to);
    let wants_address = options.is_on(Setting::ReceivePacketInfoV6)
        || datagram.to.is_ipv4() && options.is_on(Setting::ReceivePacketInfo);
    // An IPv6 socket that asks in its own way gets a mapped address.
    let address = match datagram.to {
        IpAddr::V4(ip) if options.is_on(Setting::ReceivePacketInfoV6) => ip.to_ipv6_mapped().into(),
        ip => ip,
    };
    Header {
        local: wants_address.then_some(address),
        hop_limit: options.is_on(wants_hop_limit).then_some(datagram.hop_limit),
        traffic_class: options.is_on(wants_traffic_class).then_some(datagram.traffic_class),
    }
}

/// Whether a multicast comes back to this machine. One that is sent over the loopback interface always does.
fn loops_back(os: &Services, id: SocketId, group: IpAddr) -> bool {
    let options = &os.net.sockets[id].options;
    options.is_on(settings(group).multicast_loop)
        || options.multicast_interface.is_loopback()
        || os.net.endpoints[id].local.ip().is_loopback()
}

/// Where a send goes. As on Linux, the socket gets a port even if that fails.
fn route_of(os: &mut Services, id: SocketId, how: &Outgoing) -> Result<Route> {
    let to = match how.to {
        Some(Target { address, .. }) => route::destination(&os.net.sockets[id], address)
            .and_then(|to| if to.port() == 0 { Err(Errno::Inval.into()) } else { Ok(to) }),
        None => os.net.endpoints[id].peer.ok_or(Errno::Destaddrreq.into()),
    };
    if !binding::ensure_port(os, id, Some(to.as_ref().map_or(0, SocketAddr::port))) {
        return Err(Errno::Again.into());
    }
    let route = to.and_then(|to| route::find(os, id, to));
    // Over IPv6, Linux passes over this flag.
    let is_ipv4 =
        os.net.sockets[id].domain == Domain::Ipv4 || route.as_ref().is_ok_and(|it| it.source.is_ipv4());
    if how.flags.contains(MessageFlags::URGENT) && is_ipv4 {
        return Err(Errno::Notsup.into());
    }
    let route = route?;
    match how.header.local.map(|ip| ip.to_canonical()).filter(|ip| !ip.is_unspecified()) {
        None => Ok(route),
        Some(source) if source.is_loopback() && source.is_ipv4() == route.source.is_ipv4() => {
            Ok(Route { source, ..route })
        }
        Some(_) => Err(Errno::Inval.into()),
    }
}

impl Protocol for Udp {
    fn open(&self, os: &mut Services, domain: Domain, kind: SocketType) -> Result<SocketId> {
        let socket = Socket::new(domain, kind, os.new_channel());
        let id = binding::open(os, socket)?;
        os.net.udp.0.insert(id, Inbox::default());
        Ok(id)
    }

    fn bind(&self, os: &mut Services, id: SocketId, address: &Address) -> Result<()> {
        binding::bind(os, id, address)
    }

    fn connect(&self, os: &mut Services, id: SocketId, to: Target, _: MessageFlags) -> Result<Connecting> {
        if *to.address == Address::Unspecified {
            os.net.forget_route(id);
            if !os.net.endpoints[id].keeps_port {
                os.net.release_port(id);
                os.net.endpoints[id].local.set_port(0);
            }
            return Ok(Connecting::Done);
        }
        let socket = &os.net.sockets[id];
        let to = match to.address {
            Address::Inet(SocketAddr::V4(_)) if socket.options.is_on(Setting::V6Only) => {
                Err(Errno::Afnosupport.into())
            }
            address => route::destination(socket, address),
        };
        if !binding::ensure_port(os, id, Some(to.as_ref().map_or(0, SocketAddr::port))) {
            return Err(Errno::Again.into());
        }
        let Route { source, destination } = route::find(os, id, to?)?;
        let endpoint = &mut os.net.endpoints[id];
        endpoint.peer = Some(destination);
        if endpoint.local.ip().is_unspecified() || endpoint.local.is_ipv4() != source.is_ipv4() {
            endpoint.local.set_ip(source);
        }
        Ok(Connecting::Done)
    }

    /// As on Linux, it takes effect even where it fails, and so ends another thread's wait.
    fn shut_down(&self, os: &mut Services, id: SocketId, how: Shutdown) -> Result<()> {
        os.net.sockets[id].shutdown |= how;
        os.wake_all(id);
        os.net.endpoints[id].peer.map(drop).ok_or(Errno::Notconn.into())
    }

    fn local_address(&self, os: &Services, id: SocketId) -> Address {
        binding::local_address(os, id)
    }

    fn peer_address(&self, os: &Services, id: SocketId) -> Option<Address> {
        binding::peer_address(os, id)
    }

    fn send(&self, os: &mut Services, id: SocketId, bytes: WriteBuffer, how: &mut Outgoing) -> Result<usize> {
        if how.flags.contains(MessageFlags::MORE) {
            os.refuse(Capability::Feature("`MSG_MORE` on a UDP socket"));
            return Err(Errno::Nosys.into());
        }
        let (Route { source, destination }, len) = (route_of(os, id, how)?, bytes.size());
        if len > if source.is_ipv4() { LONGEST_OVER_IPV4 } else { LONGEST_OVER_IPV6 } {
            return Err(Errno::Msgsize.into());
        }
        let socket = &mut os.net.sockets[id];
        socket.take_error()?;
        if socket.shutdown.contains(Shutdown::SEND) {
            return Err(Errno::Pipe.into());
        }
        let (to, settings) = (destination.ip(), settings(source));
        let hops = if to.is_multicast() { settings.multicast_hops } else { settings.unicast_hops };
        let datagram = Datagram {
            bytes: bytes.0.concat(),
            from: SocketAddr::new(source, os.net.endpoints[id].local.port()),
            to,
            hop_limit: how.header.hop_limit.unwrap_or(socket.options.get(hops) as u8),
            traffic_class: how
                .header
                .traffic_class
                .unwrap_or(socket.options.get(settings.traffic_class) as u8),
        };
        // The datagram leaves the sender's buffer at once, which Linux reports as new room.
        os.wake(id, Readiness::WRITABLE);
        if !to.is_multicast() || loops_back(os, id, to) {
            deliver(os, datagram, destination)?;
        }
        Ok(len)
    }

    fn receive(
        &self,
        os: &mut Services,
        id: SocketId,
        buffer: &mut dyn ReadBuffer,
        flags: MessageFlags,
    ) -> Result<Received> {
        let (socket, inbox) = (&mut os.net.sockets[id], &mut os.net.udp[id]);
        socket.take_error()?;
        let Some(datagram) = inbox.datagrams.arrived.front() else {
            let has_ended =
                socket.shutdown.contains(Shutdown::RECEIVE) && !flags.contains(MessageFlags::DONT_WAIT);
            return if has_ended { Ok(Received::default()) } else { Err(Errno::Again.into()) };
        };
        let (size, len) = (datagram.bytes.len(), datagram.bytes.len().min(buffer.capacity()));
        buffer.fill(&datagram.bytes[..len]);
        let received = Received {
            cut_off: size - len,
            from: Some(route::for_guest(socket.domain, datagram.from)),
            header: wanted_header(&socket.options, datagram),
            is_ipv6: datagram.to.is_ipv6(),
            ..Received::bytes(len)
        };
        if !flags.contains(MessageFlags::PEEK) {
            inbox.datagrams.arrived.pop_front();
            inbox.used -= buffer_cost(size);
            os.buffers.release(buffer_cost(size));
        }
        Ok(received)
    }

    fn poll(&self, os: &Services, id: SocketId) -> Polled {
        let (first, mut readiness) =
            (os.net.udp[id].datagrams.arrived.front(), os.net.sockets[id].readiness());
        readiness |= first.map_or(Readiness::WRITABLE, |_| Readiness::WRITABLE | Readiness::READABLE);
        Polled { readiness, bytes: first.map_or(0, |datagram| datagram.bytes.len() as u64) }
    }

    fn describe(&self, os: &Services, id: SocketId) -> String {
        binding::describe(os, id, "UDP")
    }

    fn catch_up(&self, os: &mut Services, id: SocketId, until: u64) {
        if os.net.udp[id].datagrams.arrive(until) {
            os.wake(id, Readiness::READABLE | Readiness::PRIORITY);
        }
    }

    fn close(&self, os: &mut Services, id: SocketId) {
        os.buffers.release(os.net.udp[id].used);
        os.net.udp.0.remove(&id);
        binding::close(os, id);
    }
}
