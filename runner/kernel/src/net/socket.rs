//! What all sockets have, whatever their protocol, and the tables in which they are kept.

use super::address::{Domain, SocketType};
use super::options::Options;
use crate::error::{Errno, Result};
use crate::fd::readiness::{DescriptionId, Readiness};
use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

/// No two sockets of a run have the same, so the id of one that is gone never names another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SocketId(pub u64);

impl SocketId {
    pub const FIRST: SocketId = SocketId(0);
    pub const LAST: SocketId = SocketId(u64::MAX);
}

bitflags::bitflags! {
    /// The directions in which nothing more will move.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Shutdown: u8 {
        const RECEIVE = 1;
        const SEND = 1 << 1;
    }
}

pub struct Socket {
    pub domain: Domain,
    pub kind: SocketType,
    pub options: Options,
    pub is_listening: bool,
    /// What went wrong between two calls. The next call that meets it takes it away.
    pub error: Option<Errno>,
    pub(crate) shutdown: Shutdown,
    /// `None` while it waits in a listener's queue.
    pub(crate) description: Option<DescriptionId>,
    /// The number of the resource that both ends of its connection have their scheduling points on.
    pub(crate) channel: u64,
}

impl Socket {
    pub(crate) fn new(domain: Domain, kind: SocketType, channel: u64) -> Socket {
        Socket {
            domain,
            kind,
            options: Options::new(domain, kind),
            is_listening: false,
            error: None,
            shutdown: Shutdown::empty(),
            description: None,
            channel,
        }
    }

    pub(crate) fn take_error(&mut self) -> Result<()> {
        self.error.take().map_or(Ok(()), |errno| Err(errno.into()))
    }

    /// The part of its readiness that is the same in every protocol.
    pub(crate) fn readiness(&self) -> Readiness {
        let mut readiness = Readiness::empty();
        readiness
            .set(Readiness::READABLE | Readiness::READ_HANGUP, self.shutdown.contains(Shutdown::RECEIVE));
        readiness.set(Readiness::HANGUP, self.shutdown.is_all());
        readiness.set(Readiness::ERROR, self.error.is_some());
        readiness
    }
}

/// How much of a socket's buffer Linux counts for a message of `len` bytes, with its bookkeeping. It is why some 280 small
/// messages fill a buffer of 208 KiB.
pub(crate) fn buffer_cost(len: usize) -> usize {
    /// What Linux allocates together with the bytes, and what beside them.
    const TRAILER: usize = 320;
    const HEAD: usize = 256;
    const PAGE: usize = 4_096;
    HEAD + match len + TRAILER {
        ..=PAGE => (len + TRAILER).next_power_of_two(),
        _ => len.next_multiple_of(PAGE) + 2 * HEAD,
    }
}

/// Something of each socket of one kind. Indexing is for a socket that is known to be there, such as the caller's own. Its
/// peer may be gone.
pub(crate) struct Table<T>(pub BTreeMap<SocketId, T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table(BTreeMap::new())
    }
}

impl<T> Index<SocketId> for Table<T> {
    type Output = T;

    fn index(&self, id: SocketId) -> &T {
        &self.0[&id]
    }
}

impl<T> IndexMut<SocketId> for Table<T> {
    fn index_mut(&mut self, id: SocketId) -> &mut T {
        self.0.get_mut(&id).expect("the socket is open")
    }
}
