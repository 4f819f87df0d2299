//! What goes with the bytes of one call that sends or receives.

use super::address::Address;
use crate::fd::readiness::DescriptionId;
use std::net::IpAddr;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct MessageFlags: u8 {
        const DONT_WAIT = 1;
        /// Leave what is received in the queue.
        const PEEK = 1 << 1;
        /// On a stream, wait until the buffer is full.
        const WAIT_ALL = 1 << 2;
        /// Give a message's whole length, even if it does not fit. TCP drops the bytes and copies none.
        const TRUNCATE = 1 << 3;
        const NO_SIGNAL = 1 << 4;
        /// TCP's one byte out of band.
        const URGENT = 1 << 5;
        /// More of the same datagram follows.
        const MORE = 1 << 6;
    }
}

/// Fields of a datagram's IP header. A sender may set each, and a receiver gets those that its options ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// The address at the caller's own end: the source for a sender, and the destination for a receiver.
    pub local: Option<IpAddr>,
    pub hop_limit: Option<u8>,
    pub traffic_class: Option<u8>,
}

/// One reference to each of some descriptions that travel over a Unix socket. It must go to `Context::accept_passed` in the end.
#[derive(Debug, Default)]
pub struct Passed(pub(crate) Vec<DescriptionId>);

impl Passed {
    pub fn count(&self) -> usize {
        self.0.len()
    }
}

#[derive(Debug, Default)]
pub struct Received {
    /// How many bytes were taken for the buffer.
    pub len: usize,
    /// How many more the message had, which did not fit.
    pub cut_off: usize,
    /// `None` if the protocol does not say.
    pub from: Option<Address>,
    pub header: Header,
    /// Whether it came over IPv6, which decides the form in which its header is given.
    pub is_ipv6: bool,
    pub passed: Passed,
    /// The sender's place in the table of processes, if the receiver has asked for credentials.
    pub sender: Option<usize>,
    /// Whether it is the byte that was sent out of band.
    pub is_urgent: bool,
    /// Whether a read of a stream stops here, however much it wants.
    pub(crate) is_at_boundary: bool,
}

impl Received {
    pub(crate) fn bytes(len: usize) -> Received {
        Received { len, ..Received::default() }
    }
}
