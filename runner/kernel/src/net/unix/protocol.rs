//! The calls on a Unix socket, and its readiness.

use super::state::SharedName;
use super::{connection, names, queue, transfer};
use crate::error::{Capability, Errno, Result};
use crate::fd::object::{ReadBuffer, Services, WriteBuffer};
use crate::fd::readiness::{Polled, Readiness};
use crate::net::address::{Address, Domain, SocketType, UnixName};
use crate::net::message::{MessageFlags, Received};
use crate::net::protocol::{Connecting, Outgoing, Protocol, Target};
use crate::net::socket::{Shutdown, SocketId};

pub(crate) struct Unix;

fn address(name: &SharedName) -> Address {
    Address::Unix(name.get().cloned().unwrap_or_default())
}

/// What sending and receiving check first. Linux has urgent data only on a stream, and only if it was built with that.
fn check_transfer(os: &mut Services, id: SocketId, flags: MessageFlags) -> Result<()> {
    if os.net.sockets[id].kind == SocketType::Packets && os.net.unix[id].peer.is_none() {
        return Err(Errno::Notconn.into());
    }
    if !flags.contains(MessageFlags::URGENT) {
        return Ok(());
    }
    if os.net.sockets[id].kind == SocketType::Stream {
        os.refuse(Capability::Feature("`MSG_OOB` on a Unix socket"));
    }
    Err(Errno::Notsup.into())
}

impl Protocol for Unix {
    fn is_networked(&self) -> bool {
        false
    }

    fn open(&self, os: &mut Services, _: Domain, kind: SocketType) -> Result<SocketId> {
        let channel = os.new_channel();
        connection::open(os, kind, channel)
    }

    /// A path is for the calling process to make, which then calls [`names::bind_to_node`].
    fn bind(&self, os: &mut Services, id: SocketId, address: &Address) -> Result<()> {
        match address {
            Address::Unix(UnixName::Unnamed) => names::bind_automatically(os.net, id),
            Address::Unix(UnixName::Abstract(text)) => names::bind_abstract(os.net, id, text),
            _ => Err(Errno::Inval.into()),
        }
    }

    fn listen(&self, os: &mut Services, id: SocketId, backlog: usize) -> Result<()> {
        if os.net.sockets[id].kind == SocketType::Datagram {
            return Err(Errno::Notsup.into());
        }
        if !os.net.is_named(id) || os.net.unix[id].peer.is_some() {
            return Err(Errno::Inval.into());
        }
        os.net.sockets[id].is_listening = true;
        (os.net.unix[id].backlog, os.net.unix[id].peer_process) = (backlog, Some(os.thread.process));
        queue::wake_waiters(os, id);
        Ok(())
    }

    fn accept(&self, os: &mut Services, id: SocketId, flags: MessageFlags) -> Result<(SocketId, Address)> {
        let socket = &os.net.sockets[id];
        let Some(new) = os.net.unix[id].queue.pop_front() else {
            let would_wait_for_ever =
                socket.shutdown.contains(Shutdown::RECEIVE) && !flags.contains(MessageFlags::DONT_WAIT);
            return Err(match socket.kind {
                SocketType::Datagram => Errno::Notsup,
                _ if !socket.is_listening || would_wait_for_ever => Errno::Inval,
                _ => Errno::Again,
            }
            .into());
        };
        queue::wake_waiters(os, id);
        Ok((new, self.peer_address(os, new).ok_or(Errno::Connaborted)?))
    }

    fn connect(&self, os: &mut Services, id: SocketId, to: Target, _: MessageFlags) -> Result<Connecting> {
        match os.net.sockets[id].kind {
            SocketType::Datagram => connection::connect_datagrams(os, id, to),
            _ => connection::connect_to_listener(os, id, to),
        }
    }

    fn shut_down(&self, os: &mut Services, id: SocketId, how: Shutdown) -> Result<()> {
        connection::shut_down(os, id, how);
        Ok(())
    }

    fn local_address(&self, os: &Services, id: SocketId) -> Address {
        address(&os.net.unix[id].address)
    }

    fn peer_address(&self, os: &Services, id: SocketId) -> Option<Address> {
        os.net.unix[id].peer.as_ref().map(|peer| address(&peer.address))
    }

    fn send(&self, os: &mut Services, id: SocketId, bytes: WriteBuffer, how: &mut Outgoing) -> Result<usize> {
        if os.net.sockets[id].kind == SocketType::Packets {
            os.net.sockets[id].take_error()?;
        }
        check_transfer(os, id, how.flags)?;
        match os.net.sockets[id].kind {
            SocketType::Stream => transfer::send_bytes(os, id, bytes, how),
            _ => transfer::send_message(os, id, bytes, how),
        }
    }

    fn receive(
        &self,
        os: &mut Services,
        id: SocketId,
        buffer: &mut dyn ReadBuffer,
        flags: MessageFlags,
    ) -> Result<Received> {
        check_transfer(os, id, flags)?;
        match os.net.sockets[id].kind {
            SocketType::Stream => transfer::receive_bytes(os, id, buffer, flags),
            _ => transfer::receive_message(os, id, buffer, flags),
        }
    }

    fn poll(&self, os: &Services, id: SocketId) -> Polled {
        let (socket, state) = (&os.net.sockets[id], &os.net.unix[id]);
        let is_datagram = socket.kind == SocketType::Datagram;
        let mut readiness = socket.readiness();
        let mut add = |bit, is_so| readiness |= if is_so { bit } else { Readiness::empty() };
        add(Readiness::READABLE, !state.records.is_empty() || !state.queue.is_empty());
        add(Readiness::HANGUP, !is_datagram && !socket.is_listening && state.peer.is_none());
        let is_peer_crowded = os.net.unix_peer(id).is_some_and(|peer| os.net.is_crowded(peer, id));
        add(Readiness::WRITABLE, os.net.is_writable(id) && !is_peer_crowded);
        let bytes = if is_datagram {
            state.records.front().map_or(0, |first| first.len)
        } else {
            state.bytes.queued()
        };
        Polled { readiness, bytes: bytes as u64 }
    }

    fn unsent(&self, os: &Services, id: SocketId) -> usize {
        os.net.unix[id].unread
    }

    fn describe(&self, os: &Services, id: SocketId) -> String {
        let (socket, state) = (&os.net.sockets[id], &os.net.unix[id]);
        match (state.address.get(), state.peer.as_ref().and_then(|peer| peer.address.get())) {
            (Some(own), _) if socket.is_listening => format!("the Unix listener at {own}"),
            (_, Some(peer)) => format!("a Unix socket to {peer}"),
            (Some(own), None) => format!("a Unix socket at {own}"),
            (None, None) if state.peer.is_some() => format!("an end of socket pair {}", socket.channel),
            (None, None) => "a Unix socket with no name".to_owned(),
        }
    }

    fn close(&self, os: &mut Services, id: SocketId) {
        connection::close(os, id);
    }
}
