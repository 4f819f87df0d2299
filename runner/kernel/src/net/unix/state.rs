//! The state of one Unix socket.

use crate::fd::readiness::DescriptionId;
use crate::fs::node::NodeId;
use crate::net::address::{SocketType, UnixName};
use crate::net::socket::SocketId;
use crate::net::stream::Stream;
use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, OnceLock};

/// What a socket is found by. Each type of socket has abstract names of its own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Name {
    Node(NodeId),
    Abstract(SocketType, Arc<[u8]>),
}

/// A socket's address. It can get one after it has connected or sent, and others still see it after it is gone.
pub(crate) type SharedName = Arc<OnceLock<UnixName>>;

#[derive(Clone)]
pub(crate) struct Peer {
    pub id: SocketId,
    pub address: SharedName,
}

/// One message, or one piece of a stream. Its bytes are in the receiver's stream.
pub(crate) struct Record {
    /// How many of them have not been read.
    pub len: usize,
    /// What it takes of the sender's buffer until all are.
    pub buffer_cost: usize,
    pub sender: Peer,
    pub process: usize,
    pub passed: Vec<DescriptionId>,
}

#[derive(Default)]
pub(crate) struct UnixState {
    pub address: SharedName,
    /// `None` for an accepted socket too, which has its listener's address.
    pub name: Option<Name>,
    pub peer: Option<Peer>,
    /// The process at the other end when the connection was made. For a listener, the one that made it listen.
    pub peer_process: Option<usize>,
    pub bytes: Stream,
    pub records: VecDeque<Record>,
    /// The buffer cost of what it has sent that has not been read.
    pub unread: usize,
    /// For a listener: the connections that have not been accepted, and one less than how many there may be.
    pub queue: VecDeque<SocketId>,
    pub backlog: usize,
    /// The sockets that may be waiting for room in its queue of connections or of datagrams.
    pub waiters: BTreeSet<SocketId>,
}

impl UnixState {
    pub fn peer_id(&self) -> Option<SocketId> {
        self.peer.as_ref().map(|peer| peer.id)
    }
}
