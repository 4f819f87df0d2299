//! A Unix socket's queue of what it has been sent, and the room that this takes from the senders.

use super::state::{Peer, Record};
use crate::error::Result;
use crate::fd::object::{Services, WriteBuffer};
use crate::fd::readiness::{DescriptionId, Readiness};
use crate::net::address::SocketType;
use crate::net::message::Passed;
use crate::net::network::Network;
use crate::net::options::Setting;
use crate::net::socket::{SocketId, buffer_cost};
use std::mem::take;
use std::sync::Arc;

/// `net.unix.max_dgram_qlen` as systemd sets it. The kernel's own default is 10.
const LONGEST_DATAGRAM_QUEUE: usize = 512;
/// What a record counts towards the limit on buffers besides its bytes, so that empty ones are bounded too.
const RECORD_BYTES: usize = size_of::<Record>();

impl Network {
    pub(super) fn as_peer(&self, id: SocketId) -> Peer {
        Peer { id, address: Arc::clone(&self.unix[id].address) }
    }

    /// The socket's peer, unless that is gone.
    pub(super) fn unix_peer(&self, id: SocketId) -> Option<SocketId> {
        self.unix[id].peer_id().filter(|peer| self.unix.0.contains_key(peer))
    }

    pub(super) fn has_room_to_send(&self, id: SocketId) -> bool {
        self.unix[id].unread < self.sockets[id].options.size(Setting::SendBuffer)
    }

    /// Linux says so once three quarters of the buffer are free, though it takes a write sooner.
    pub(super) fn is_writable(&self, id: SocketId) -> bool {
        let socket = &self.sockets[id];
        !socket.is_listening && 4 * self.unix[id].unread < socket.options.size(Setting::SendBuffer)
    }

    /// Whether `receiver` has too many datagrams to take one of `sender`'s. There is no such bound on its own peer.
    pub(super) fn is_crowded(&self, receiver: SocketId, sender: SocketId) -> bool {
        let state = &self.unix[receiver];
        self.sockets[receiver].kind == SocketType::Datagram
            && state.peer_id() != Some(sender)
            && state.records.len() > LONGEST_DATAGRAM_QUEUE
    }
}

/// Adds the first `len` of `bytes` to the queue of `to`, with the descriptions in `passed`.
pub(super) fn push(
    os: &mut Services,
    [from, to]: [SocketId; 2],
    bytes: WriteBuffer,
    len: usize,
    passed: &mut Passed,
) -> Result<()> {
    os.buffers.charge(RECORD_BYTES)?;
    os.net.unix[to].bytes.write(os.buffers, bytes, len)?;
    os.net.passed += passed.count();
    os.net.unix[from].unread += buffer_cost(len);
    let (sender, process) = (os.net.as_peer(from), os.thread.process);
    let record = Record { len, buffer_cost: buffer_cost(len), sender, process, passed: take(&mut passed.0) };
    os.net.unix[to].records.push_back(record);
    os.wake(to, Readiness::READABLE | Readiness::PRIORITY);
    Ok(())
}

/// Tells the sockets that wait for room in this one's queue to try again. As on Linux, that is an edge for each.
pub(super) fn wake_waiters(os: &mut Services, id: SocketId) {
    take(&mut os.net.unix[id].waiters).into_iter().for_each(|waiter| os.wake(waiter, Readiness::WRITABLE));
}

/// Takes up to `len` bytes from the first record, and the record itself with its last byte. Gives what was passed with it.
pub(super) fn consume(os: &mut Services, id: SocketId, len: usize) -> Vec<DescriptionId> {
    let state = &mut os.net.unix[id];
    let Some(first) = state.records.front_mut() else { return Vec::new() };
    let (passed, len) = (take(&mut first.passed), len.min(first.len));
    os.net.passed -= passed.len();
    first.len -= len;
    state.bytes.consume(os.buffers, len);
    if let Some(Record { buffer_cost, sender, .. }) = state.records.pop_front_if(|first| first.len == 0) {
        os.buffers.release(RECORD_BYTES);
        if let Some(state) = os.net.unix.0.get_mut(&sender.id) {
            state.unread -= buffer_cost;
            if os.net.is_writable(sender.id) {
                os.wake(sender.id, Readiness::WRITABLE);
            }
        }
        wake_waiters(os, id);
    }
    passed
}

/// Drops all that a socket has not read, and gives whether there was any.
pub(super) fn purge(os: &mut Services, id: SocketId) -> bool {
    let count = os.net.unix[id].records.len();
    for _ in 0..count {
        consume(os, id, usize::MAX).into_iter().for_each(|description| os.release(description));
    }
    count > 0
}
