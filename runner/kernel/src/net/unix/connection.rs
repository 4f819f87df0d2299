//! How Unix sockets get their peers, and lose them.

use super::names;
use super::queue::{purge, wake_waiters};
use super::state::UnixState;
use crate::error::{Errno, Result};
use crate::fd::object::Services;
use crate::fd::readiness::Readiness;
use crate::net::address::{Address, Domain, SocketType};
use crate::net::network::Network;
use crate::net::options::Setting;
use crate::net::protocol::{Connecting, Target};
use crate::net::socket::{Shutdown, Socket, SocketId};
use std::sync::Arc;

impl Network {
    /// The place in the table of processes of whoever made the other end, if the socket is a Unix one that has such an end.
    pub(crate) fn peer_process(&self, id: SocketId) -> Option<usize> {
        self.unix.0.get(&id)?.peer_process
    }

    /// A datagram socket that has a peer takes nothing from any other.
    pub(super) fn check_may_send(&self, from: SocketId, to: SocketId) -> Result<()> {
        if self.unix[to].peer_id().is_none_or(|peer| peer == from) { Ok(()) } else { Err(Errno::Perm.into()) }
    }

    /// A socket that asks for its peers' credentials gets a name as soon as it reaches out.
    pub(super) fn name_if_needed(&mut self, id: SocketId) -> Result<()> {
        if self.sockets[id].options.is_on(Setting::PassCredentials) {
            names::bind_automatically(self, id)
        } else {
            Ok(())
        }
    }
}

pub(super) fn open(os: &mut Services, kind: SocketType, channel: u64) -> Result<SocketId> {
    let id = os.add_socket(Socket::new(Domain::Unix, kind, channel))?;
    os.net.unix.0.insert(id, UnixState::default());
    Ok(id)
}

/// Makes a socket that is connected to `id`.
fn open_peer(os: &mut Services, id: SocketId, state: UnixState) -> Result<SocketId> {
    let new = open(os, os.net.sockets[id].kind, os.net.sockets[id].channel)?;
    os.net.unix[new] =
        UnixState { peer: Some(os.net.as_peer(id)), peer_process: Some(os.thread.process), ..state };
    os.net.unix[id].peer = Some(os.net.as_peer(new));
    Ok(new)
}

pub(crate) fn open_pair(os: &mut Services, kind: SocketType) -> Result<[SocketId; 2]> {
    let channel = os.new_channel();
    let first = open(os, kind, channel)?;
    os.net.unix[first].peer_process = Some(os.thread.process);
    Ok([first, open_peer(os, first, UnixState::default())?])
}

pub(super) fn connect_to_listener(os: &mut Services, id: SocketId, to: Target) -> Result<Connecting> {
    os.net.name_if_needed(id)?;
    let listener = names::find(os.net, id, to)?;
    let (socket, state) = (&os.net.sockets[listener], &mut os.net.unix[listener]);
    if !socket.is_listening || socket.shutdown.contains(Shutdown::RECEIVE) {
        return Err(Errno::Connrefused.into());
    }
    if state.queue.len() > state.backlog {
        state.waiters.insert(id);
        return Ok(Connecting::Waits(Errno::Again));
    }
    let (address, process) = (Arc::clone(&state.address), state.peer_process);
    let wants_credentials = socket.options.get(Setting::PassCredentials);
    if os.net.sockets[id].is_listening {
        return Err(Errno::Inval.into());
    }
    if os.net.unix[id].peer.is_some() {
        return Err(Errno::Isconn.into());
    }
    let server = open_peer(os, id, UnixState { address, ..UnixState::default() })?;
    os.net.sockets[server].options.set(Setting::PassCredentials, wants_credentials)?;
    os.net.unix[id].peer_process = process;
    os.net.unix[listener].queue.push_back(server);
    os.wake(listener, Readiness::READABLE | Readiness::PRIORITY);
    Ok(Connecting::Done)
}

/// Changes a datagram socket's peer. What the old one has sent is dropped, and it is told so if it was connected too.
pub(super) fn set_peer(os: &mut Services, id: SocketId, new: Option<SocketId>) {
    let (old, had_peer) = (os.net.unix_peer(id), os.net.unix[id].peer.is_some());
    os.net.unix[id].peer = new.map(|new| os.net.as_peer(new));
    if let Some(new) = new.filter(|new| os.net.is_crowded(*new, id)) {
        os.net.unix[new].waiters.insert(id);
    }
    if !had_peer {
        return;
    }
    os.wake(id, Readiness::WRITABLE);
    if (old.is_none() || old != new)
        && purge(os, id)
        && let Some(old) = old.filter(|old| os.net.unix[*old].peer_id() == Some(id))
    {
        os.net.sockets[old].error = Some(Errno::Connreset);
        os.wake(old, Readiness::ERROR);
    }
}

pub(super) fn connect_datagrams(os: &mut Services, id: SocketId, to: Target) -> Result<Connecting> {
    let mut peer = None;
    if *to.address != Address::Unspecified {
        os.net.name_if_needed(id)?;
        os.net.check_may_send(id, *peer.insert(names::find(os.net, id, to)?))?;
    }
    set_peer(os, id, peer);
    Ok(Connecting::Done)
}

/// The peer of a socket whose type has connections.
fn connected_peer(net: &Network, id: SocketId) -> Option<SocketId> {
    net.unix_peer(id).filter(|_| net.sockets[id].kind != SocketType::Datagram)
}

pub(super) fn shut_down(os: &mut Services, id: SocketId, how: Shutdown) {
    os.net.sockets[id].shutdown |= how;
    os.wake_all(id);
    if let Some(peer) = connected_peer(os.net, id) {
        let mut mirrored = Shutdown::empty();
        mirrored.set(Shutdown::SEND, how.contains(Shutdown::RECEIVE));
        mirrored.set(Shutdown::RECEIVE, how.contains(Shutdown::SEND));
        os.net.sockets[peer].shutdown |= mirrored;
        os.wake_all(peer);
    }
}

/// The peer is reset if the socket leaves something unread, or was never accepted.
pub(super) fn close(os: &mut Services, id: SocketId) {
    let is_abrupt = purge(os, id) || os.net.sockets[id].description.is_none();
    if let Some(peer) = connected_peer(os.net, id) {
        let socket = &mut os.net.sockets[peer];
        socket.shutdown = Shutdown::all();
        socket.error = is_abrupt.then_some(Errno::Connreset).or(socket.error);
        os.wake_all(peer);
    }
    wake_waiters(os, id);
    let Some(UnixState { name, queue, .. }) = os.net.unix.0.remove(&id) else { return };
    name.iter().for_each(|name| names::unbind(os, name));
    os.remove_socket(id);
    queue.into_iter().for_each(|waiting| close(os, waiting));
}
