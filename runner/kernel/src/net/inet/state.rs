//! The two ends of an IP socket, and who holds each port.

use crate::net::socket::SocketId;
use ndwasm_model::factors::net::EPHEMERAL_PORTS;
use ndwasm_model::units;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::net::{IpAddr, SocketAddr};
use std::ops::RangeInclusive;

/// How long a closed TCP connection keeps its port.
const TIME_WAIT: u64 = 60 * units::SECOND;
/// Like Linux's `tcp_max_tw_buckets`. It is far below the count of ephemeral ports, since a test makes many more connections
/// in a minute of virtual time than it could in a real one.
const MOST_IN_TIME_WAIT: usize = 8_192;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Endpoint {
    pub local: SocketAddr,
    pub peer: Option<SocketAddr>,
    /// As on Linux, a TCP socket still shows a port that it has given up.
    pub holds_port: bool,
    /// Whether `bind` named the address, and the port. What it did not name is given up with the connection.
    pub keeps_ip: bool,
    pub keeps_port: bool,
}

/// What decides whether two sockets can have the same port.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Claim {
    pub ip: IpAddr,
    pub is_v6_only: bool,
    /// `SO_REUSEADDR`, which counts for nothing on a listener.
    pub shares_address: bool,
    pub shares_port: bool,
}

impl Claim {
    /// Whether what is sent to `ip` can be for this socket.
    pub fn covers(self, ip: IpAddr) -> bool {
        match self.ip {
            IpAddr::V4(own) if own.is_unspecified() => ip.is_ipv4(),
            IpAddr::V6(own) if own.is_unspecified() => ip.is_ipv6() || !self.is_v6_only,
            own => own == ip,
        }
    }

    pub fn overlaps(self, other: Claim) -> bool {
        self.covers(other.ip) || other.covers(self.ip)
    }

    pub fn may_share(self, other: Claim) -> bool {
        self.shares_address && other.shares_address || self.shares_port && other.shares_port
    }
}

/// The ports of one protocol.
#[derive(Default)]
pub(crate) struct Ports {
    holders: BTreeSet<(u16, SocketId)>,
    /// Those of the holders that listen. They are apart because each connection that they accept holds their port too.
    pub listeners: BTreeSet<(u16, SocketId)>,
    /// What is left of closed connections, under the id that their socket had.
    time_wait: BTreeMap<(u16, SocketId), Claim>,
    /// When each of those ends, in order.
    expiries: VecDeque<(u64, (u16, SocketId))>,
    /// How far into the ephemeral ports the count has come.
    counted: u16,
    /// The ports that `bind` has picked, and the one of them that was given up last.
    pub picked: BTreeSet<u16>,
    pub released: Option<u16>,
}

/// The keys of all sockets on a port.
pub(crate) fn on(port: u16) -> RangeInclusive<(u16, SocketId)> {
    (port, SocketId::FIRST)..=(port, SocketId::LAST)
}

impl Ports {
    /// The oldest first.
    pub fn holders(&self, port: u16) -> impl DoubleEndedIterator<Item = SocketId> {
        self.holders.range(on(port)).map(|(_, id)| *id)
    }

    pub fn in_time_wait(&self, port: u16) -> impl Iterator<Item = Claim> {
        self.time_wait.range(on(port)).map(|(_, claim)| *claim)
    }

    pub fn is_free(&self, port: u16) -> bool {
        self.holders(port).next().is_none() && self.in_time_wait(port).next().is_none()
    }

    pub fn hold(&mut self, port: u16, id: SocketId) {
        self.holders.insert((port, id));
    }

    pub fn release(&mut self, port: u16, id: SocketId) {
        self.holders.remove(&(port, id));
        if self.picked.contains(&port) {
            self.released = Some(port);
        }
    }

    /// The next port of the baseline, which counts up and starts again at the end.
    pub fn count(&mut self) -> u16 {
        let port = EPHEMERAL_PORTS.start() + self.counted;
        self.counted = (self.counted + 1) % EPHEMERAL_PORTS.len() as u16;
        port
    }

    /// The first ephemeral port from `start` on, going round, that is free and is not `avoided`.
    pub fn first_free(&self, start: u16, avoided: Option<u16>) -> Option<u16> {
        let mut all = (start..=*EPHEMERAL_PORTS.end()).chain(*EPHEMERAL_PORTS.start()..start);
        all.find(|port| Some(*port) != avoided && self.is_free(*port))
    }

    pub fn begin_time_wait(&mut self, port: u16, id: SocketId, claim: Claim, now: u64) {
        self.time_wait.insert((port, id), claim);
        self.expiries.push_back((now.saturating_add(TIME_WAIT), (port, id)));
        self.expire(now);
    }

    pub fn end_time_wait(&mut self, port: u16, id: SocketId) {
        self.time_wait.remove(&(port, id));
    }

    pub fn expire(&mut self, now: u64) {
        while let Some(&(at, key)) = self.expiries.front()
            && (at <= now || self.expiries.len() > MOST_IN_TIME_WAIT)
        {
            self.time_wait.remove(&key);
            self.expiries.pop_front();
        }
    }
}
