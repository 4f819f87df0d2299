//! The network, all in memory: loopback and Unix sockets, and the byte queue that pipes share with them.
//!
//! The `Network` has the state of all sockets. `tcp/`, `udp/` and `unix/` each implement one `Protocol` on it, and the system
//! calls in `calls/sockets/` call that. No socket of the host is ever opened.

pub mod address;
mod arrivals;
pub mod buffers;
mod inet;
pub mod message;
pub(crate) mod network;
pub(crate) mod object;
pub mod options;
pub(crate) mod protocol;
mod services;
pub mod socket;
pub mod stream;
pub(crate) mod tcp;
pub(crate) mod udp;
pub(crate) mod unix;
