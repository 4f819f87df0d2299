//! All sockets of a run, and the addresses that they hold.
//!
//! Sockets reach each other by their ids. Each has an entry in `sockets`, and one in each table of its protocol.

use super::inet::state::{Endpoint, Ports};
use super::socket::{Socket, SocketId, Table};
use super::tcp::state::TcpState;
use super::udp::state::Inbox;
use super::unix::state::{Name, UnixState};
use crate::fd::readiness::DescriptionId;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(crate) struct Network {
    pub sockets: Table<Socket>,
    pub(super) endpoints: Table<Endpoint>,
    pub(super) tcp: Table<TcpState>,
    pub(super) udp: Table<Inbox>,
    pub(super) unix: Table<UnixState>,
    pub(super) tcp_ports: Ports,
    pub(super) udp_ports: Ports,
    pub(super) unix_names: BTreeMap<Name, SocketId>,
    /// How many names have been tried for Unix sockets that asked for any.
    pub(super) automatic_names: u32,
    /// How many descriptions are on their way over Unix sockets.
    pub passed: usize,
    pub late: LateTraffic,
    pub(super) made: u64,
}

/// What the `net` factor has delayed, and may still be on its way.
#[derive(Default)]
pub(crate) struct LateTraffic {
    pub receivers: BTreeSet<DescriptionId>,
    /// When the last of it arrives, in nanoseconds from the start of the run.
    pub(super) until: u64,
    /// How many system calls have been made since the first of it was sent.
    pub(super) calls: u32,
}
