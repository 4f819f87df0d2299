//! The state of one TCP socket.

use crate::net::arrivals::Arrivals;
use crate::net::socket::SocketId;
use crate::net::stream::Stream;

/// TCP's states, less those that last only until an acknowledgement comes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Phase {
    /// It has no connection, which goes for a listener too.
    #[default]
    Closed,
    /// The listener's queue was full. It has tried so often, and tries again at this time.
    SynSent {
        tries: u32,
        next: u64,
    },
    Established,
    /// It has sent its close, and the peer has not.
    FinWait,
    /// The peer has sent its close, and it has not.
    CloseWait,
}

/// What calls of `connect` have been told. Linux keeps that apart from the phase, so the first call after a connection has
/// come about succeeds, and only the next gives `EISCONN`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Told {
    #[default]
    Nothing,
    InProgress,
    Connected,
    /// It was shut down while it was connecting, and can never connect again.
    Abandoned,
}

/// The byte that was last sent out of band.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Urgent {
    /// Its place in the stream.
    pub position: u64,
    pub is_taken: bool,
}

#[derive(Default)]
pub(crate) struct TcpState {
    pub phase: Phase,
    pub told: Told,
    pub peer: Option<SocketId>,
    pub incoming: Stream,
    pub urgent: Option<Urgent>,
    /// Whether the peer's close has been taken in. Reads then end quietly, even after a reset.
    pub has_fin: bool,
    /// Whether a write has left it without room, and it has not been told of any since.
    pub lacks_room: bool,
    /// When a reset arrives that is on its way.
    pub reset_at: Option<u64>,
    /// The time of its timer for what is on its way.
    pub timer: Option<u64>,
    /// For a listener: the connections that have not been accepted, and one less than how many there may be.
    pub queue: Arrivals<SocketId>,
    pub backlog: usize,
}

impl TcpState {
    pub fn is_connected(&self) -> bool {
        matches!(self.phase, Phase::Established | Phase::FinWait | Phase::CloseWait)
    }

    /// How many bytes come before the urgent one, if that has arrived.
    pub fn mark(&self) -> Option<usize> {
        let offset = self.urgent?.position.checked_sub(self.incoming.read_position())? as usize;
        (offset < self.incoming.readable().len()).then_some(offset)
    }
}
