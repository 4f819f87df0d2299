//! The datagrams that wait for a UDP socket.

use crate::net::arrivals::Arrivals;
use std::net::{IpAddr, SocketAddr};

#[derive(Clone)]
pub(crate) struct Datagram {
    pub bytes: Vec<u8>,
    pub from: SocketAddr,
    pub to: IpAddr,
    pub hop_limit: u8,
    pub traffic_class: u8,
}

#[derive(Default)]
pub(crate) struct Inbox {
    pub datagrams: Arrivals<Datagram>,
    /// Their buffer costs together.
    pub used: usize,
}
