//! Takes a datagram to the sockets that it is for.

use super::state::Datagram;
use crate::error::{Errno, Result};
use crate::fd::object::Services;
use crate::fd::readiness::Readiness;
use crate::net::inet::route;
use crate::net::network::Network;
use crate::net::options::Setting;
use crate::net::socket::{SocketId, buffer_cost};
use ndwasm_model::factors::net::{self, Fate};
use std::net::SocketAddr;

/// The sockets on `to`'s port that are not connected to another than `from`.
fn candidates(net: &Network, from: SocketAddr, to: SocketAddr) -> impl Iterator<Item = SocketId> {
    let is_sender = move |peer: SocketAddr| peer.ip() == from.ip() && [0, from.port()].contains(&peer.port());
    net.udp_ports.holders(to.port()).filter(move |id| net.endpoints[*id].peer.is_none_or(is_sender))
}

/// All sockets that get a broadcast or a multicast.
fn members(net: &Network, from: SocketAddr, to: SocketAddr) -> Vec<SocketId> {
    let mut all = Vec::from_iter(candidates(net, from, to).filter(|id| net.claim(*id).covers(to.ip())));
    if to.ip().is_multicast() {
        let listens = |id: SocketId| net.sockets[id].options.listens_to(to.ip(), from.ip());
        // By default a socket also gets the datagrams of a group that only another has joined.
        let is_joined = net.udp.0.keys().any(|id| listens(*id) == Some(true));
        let takes_all = if to.is_ipv6() { Setting::MulticastAllV6 } else { Setting::MulticastAll };
        all.retain(|id| listens(*id).unwrap_or(is_joined && net.sockets[*id].options.is_on(takes_all)));
    }
    all
}

/// As on Linux, a datagram for a full buffer is dropped without a word.
fn enqueue(os: &mut Services, id: SocketId, datagram: Datagram, fate: Fate) -> Result<()> {
    let (size, room) =
        (buffer_cost(datagram.bytes.len()), os.net.sockets[id].options.size(Setting::ReceiveBuffer));
    let inbox = &mut os.net.udp[id];
    if fate == Fate::Lost || inbox.used > 0 && inbox.used + size > room {
        return Ok(());
    }
    os.buffers.charge(size)?;
    inbox.used += size;
    let arrival = match fate {
        Fate::Arrives(delay) => inbox.datagrams.push(datagram, os.clock.elapsed(), delay),
        _ => {
            let arrived = &mut inbox.datagrams.arrived;
            arrived.insert(arrived.len().saturating_sub(1), datagram);
            None
        }
    };
    match arrival {
        Some(at) => os.expect_at(id, at),
        None => os.wake(id, Readiness::READABLE | Readiness::PRIORITY),
    }
    Ok(())
}

pub(super) fn deliver(os: &mut Services, datagram: Datagram, to: SocketAddr) -> Result<()> {
    let from = datagram.from;
    if route::is_group(to.ip()) {
        let fate = net::datagram_fate(os.oracle);
        return members(os.net, from, to)
            .into_iter()
            .try_for_each(|id| enqueue(os, id, datagram.clone(), fate));
    }
    if let Some(id) = os.net.best_receiver(candidates(os.net, from, to), from, to.ip()) {
        let fate = net::datagram_fate(os.oracle);
        return enqueue(os, id, datagram, fate);
    }
    // The machine answers that the port is closed, which only a connected socket is told.
    let sender = os.net.best_receiver(candidates(os.net, to, from), to, from.ip());
    if let Some(id) = sender.filter(|id| os.net.endpoints[*id].peer.is_some()) {
        os.net.sockets[id].error = Some(Errno::Connrefused);
        os.wake(id, Readiness::ERROR);
    }
    Ok(())
}
