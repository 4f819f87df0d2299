//! How a connection comes about: listening, connecting and accepting.

use super::connection::{disconnect, fail};
use super::state::{Phase, TcpState, Told};
use crate::error::{Errno, Result};
use crate::fd::object::Services;
use crate::fd::readiness::Readiness;
use crate::net::address::Address;
use crate::net::inet::binding;
use crate::net::inet::route::{self, Route};
use crate::net::inet::state::{Endpoint, on};
use crate::net::options::Setting;
use crate::net::protocol::Connecting;
use crate::net::socket::{Socket, SocketId};
use ndwasm_model::factors::net::{self, Traffic};
use ndwasm_model::units;
use std::net::SocketAddr;

pub(super) fn open(os: &mut Services, socket: Socket) -> Result<SocketId> {
    let id = binding::open(os, socket)?;
    os.net.tcp.0.insert(id, TcpState::default());
    Ok(id)
}

pub(super) fn listen(os: &mut Services, id: SocketId, backlog: usize) -> Result<()> {
    let state = &mut os.net.tcp[id];
    if state.told != Told::Nothing || state.phase != Phase::Closed {
        return Err(Errno::Inval.into());
    }
    state.backlog = backlog;
    if os.net.sockets[id].is_listening {
        return Ok(());
    }
    if !binding::ensure_port(os, id, None) {
        return Err(Errno::Addrinuse.into());
    }
    // Two sockets may be bound to one address, and only one of them listen.
    let port = os.net.endpoints[id].local.port();
    os.net.check_claim(id, os.net.claim(id), port, os.clock.elapsed())?;
    os.net.tcp_ports.listeners.insert((port, id));
    (os.net.sockets[id].is_listening, os.net.sockets[id].error) = (true, None);
    Ok(())
}

pub(super) fn accept(os: &mut Services, id: SocketId) -> Result<(SocketId, Address)> {
    if !os.net.sockets[id].is_listening {
        return Err(Errno::Inval.into());
    }
    let new = os.net.tcp[id].queue.arrived.pop_front().ok_or(Errno::Again)?;
    Ok((new, binding::peer_address(os, new).ok_or(Errno::Connaborted)?))
}

fn establish(os: &mut Services, id: SocketId, peer: SocketId) {
    (os.net.tcp[id].phase, os.net.tcp[id].peer) = (Phase::Established, Some(peer));
    os.wake_all(id);
}

/// Makes the server's end of the connection from `client` to `to`, and puts it into the listener's queue.
fn admit(os: &mut Services, listener: SocketId, client: SocketId, to: SocketAddr, delay: u64) -> Result<()> {
    let Socket { domain, kind, options, .. } = &os.net.sockets[listener];
    let socket =
        Socket { options: options.clone(), ..Socket::new(*domain, *kind, os.net.sockets[client].channel) };
    let server = open(os, socket)?;
    let peer = Some(os.net.endpoints[client].local);
    os.net.endpoints[server] = Endpoint { local: to, peer, keeps_port: false, ..os.net.endpoints[listener] };
    os.net.hold_port(server, to.port());
    os.net.tcp[server].told = Told::Connected;
    establish(os, server, client);
    establish(os, client, server);
    match os.net.tcp[listener].queue.push(server, os.clock.elapsed(), delay) {
        Some(at) => os.expect_at(listener, at),
        None => os.wake(listener, Readiness::READABLE | Readiness::PRIORITY),
    }
    Ok(())
}

/// Tries to reach the socket's peer, after so many `tries`. A listener whose queue is full does not answer, so the socket tries
/// again after a second, and then after twice as long each time.
pub(super) fn send_syn(os: &mut Services, id: SocketId, tries: u32) -> Result<()> {
    /// As Linux's `TCP_RTO_MAX`.
    const LONGEST_WAIT: u64 = 120;
    let Endpoint { local, peer: Some(to), .. } = os.net.endpoints[id] else { return Ok(()) };
    let listeners = os.net.tcp_ports.listeners.range(on(to.port())).map(|(_, id)| *id);
    match os.net.best_receiver(listeners, local, to.ip()) {
        _ if local == to => establish(os, id, id),
        _ if tries > os.net.sockets[id].options.get(Setting::SynCount) as u32 => {
            fail(os, id, Errno::Timedout)
        }
        None => fail(os, id, Errno::Connrefused),
        Some(listener) if os.net.tcp[listener].queue.len() > os.net.tcp[listener].backlog => {
            let wait = 2_u64.saturating_pow(tries).min(LONGEST_WAIT) * units::SECOND;
            let next = os.clock.elapsed().saturating_add(wait);
            os.net.tcp[id].phase = Phase::SynSent { tries: tries + 1, next };
            os.call_at(id, next);
        }
        Some(listener) => {
            // A later try comes from a timer, which may ask the oracle nothing.
            let delay = if tries == 0 { net::delay(os.oracle, Traffic::Connection) } else { 0 };
            admit(os, listener, id, to, delay)?;
        }
    }
    Ok(())
}

fn begin(os: &mut Services, id: SocketId, address: &Address) -> Result<()> {
    let to = route::destination(&os.net.sockets[id], address)?;
    let Route { source, destination } = route::find(os, id, to)?;
    if !binding::ensure_port(os, id, Some(to.port())) {
        return Err(Errno::Addrnotavail.into());
    }
    let local = SocketAddr::new(source, os.net.endpoints[id].local.port());
    let is_twin = |other: SocketId| {
        let endpoint = os.net.endpoints[other];
        os.net.tcp[other].phase != Phase::Closed
            && (endpoint.local, endpoint.peer) == (local, Some(destination))
    };
    if os.net.tcp_ports.holders(local.port()).any(is_twin) {
        return Err(Errno::Addrnotavail.into());
    }
    (os.net.endpoints[id].local, os.net.endpoints[id].peer) = (local, Some(destination));
    os.net.sockets[id].error = None;
    os.net.tcp[id].told = Told::InProgress;
    send_syn(os, id, 0)
}

pub(super) fn connect(os: &mut Services, id: SocketId, to: &Address, may_wait: bool) -> Result<Connecting> {
    let unfinished = match os.net.tcp[id].told {
        _ if *to == Address::Unspecified => {
            disconnect(os, id);
            os.net.tcp[id].told = Told::Nothing;
            return Ok(Connecting::Done);
        }
        Told::Abandoned => return Err(Errno::Inval.into()),
        Told::Connected => return Err(Errno::Isconn.into()),
        Told::Nothing if os.net.sockets[id].is_listening => return Err(Errno::Isconn.into()),
        Told::InProgress => Errno::Already,
        Told::Nothing => {
            begin(os, id, to)?;
            // Linux takes in the answer only after it has decided not to wait for it.
            if !may_wait {
                return Err(Errno::Inprogress.into());
            }
            Errno::Inprogress
        }
    };
    match os.net.tcp[id].phase {
        Phase::SynSent { .. } => Ok(Connecting::Waits(unfinished)),
        Phase::Closed => {
            let errno = os.net.sockets[id].error.take().unwrap_or(Errno::Connaborted);
            disconnect(os, id);
            os.net.tcp[id].told = Told::Nothing;
            Err(errno.into())
        }
        _ => {
            os.net.tcp[id].told = Told::Connected;
            Ok(Connecting::Done)
        }
    }
}
