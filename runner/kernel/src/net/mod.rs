//! The network, all in memory: loopback and Unix sockets, and the byte queue that pipes share with them.

pub mod buffers;
pub mod stream;
