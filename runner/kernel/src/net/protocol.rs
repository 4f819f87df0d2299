//! The trait that TCP, UDP and Unix sockets implement.

use super::address::{Address, Domain, SocketType};
use super::message::{Header, MessageFlags, Passed, Received};
use super::socket::{Shutdown, SocketId};
use crate::error::{Errno, Result};
use crate::fd::object::{ReadBuffer, Services, WriteBuffer};
use crate::fd::readiness::Polled;
use crate::fs::node::NodeId;
use std::result;

/// An address to connect or send to.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub address: &'a Address,
    /// If that is a path: its node, or why there is none. Only the calling process can look that up.
    pub node: result::Result<NodeId, Errno>,
}

/// All of a call that sends, but for its bytes.
#[derive(Default)]
pub(crate) struct Outgoing<'a> {
    pub to: Option<Target<'a>>,
    pub flags: MessageFlags,
    pub header: Header,
    /// The protocol takes these out if it sends them.
    pub passed: Passed,
}

/// How far a call of `connect` has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Connecting {
    Done,
    /// It has to wait. If it may not, it gives this error.
    Waits(Errno),
}

/// A protocol has no state of its own: that is in the `Network`, under the socket's id. As with any object, a method that is
/// not ready gives [`Errno::Again`]. Where several errors apply, each gives the one that Linux gives.
pub(crate) trait Protocol: Sync {
    /// Whether what it sends goes through the loopback interface, and so can be late.
    fn is_networked(&self) -> bool {
        true
    }

    fn open(&self, os: &mut Services, domain: Domain, kind: SocketType) -> Result<SocketId>;

    fn bind(&self, os: &mut Services, id: SocketId, address: &Address) -> Result<()>;

    fn listen(&self, _: &mut Services, _: SocketId, _backlog: usize) -> Result<()> {
        Err(Errno::Notsup.into())
    }

    /// Gives the new socket and its peer's address.
    fn accept(&self, _: &mut Services, _: SocketId, _flags: MessageFlags) -> Result<(SocketId, Address)> {
        Err(Errno::Notsup.into())
    }

    fn connect(&self, os: &mut Services, id: SocketId, to: Target, flags: MessageFlags)
    -> Result<Connecting>;

    fn shut_down(&self, os: &mut Services, id: SocketId, how: Shutdown) -> Result<()>;

    fn local_address(&self, os: &Services, id: SocketId) -> Address;

    fn peer_address(&self, os: &Services, id: SocketId) -> Option<Address>;

    /// Sends some of `bytes`, and gives how many.
    fn send(&self, os: &mut Services, id: SocketId, bytes: WriteBuffer, how: &mut Outgoing) -> Result<usize>;

    /// With `PEEK`, the references that it gives to passed descriptions are still the queue's.
    fn receive(
        &self,
        os: &mut Services,
        id: SocketId,
        buffer: &mut dyn ReadBuffer,
        flags: MessageFlags,
    ) -> Result<Received>;

    /// Its count of bytes is that of `FIONREAD`.
    fn poll(&self, os: &Services, id: SocketId) -> Polled;

    /// What it has sent that still takes up its buffer.
    fn unsent(&self, _: &Services, _: SocketId) -> usize {
        0
    }

    /// Whether the next byte is the urgent one.
    fn is_at_mark(&self, _: &Services, _: SocketId) -> bool {
        false
    }

    fn describe(&self, os: &Services, id: SocketId) -> String;

    /// Takes in whatever arrives up to a time. It is called at each of the socket's timers, and once it has a description.
    fn catch_up(&self, _: &mut Services, _: SocketId, _until: u64) {}

    /// The socket is gone afterwards.
    fn close(&self, os: &mut Services, id: SocketId);
}
