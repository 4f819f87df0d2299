//! TCP sockets.
//!
//! There are no packets. Bytes go straight into the receiver's queue, which stands for the buffers of both ends, and the
//! handshake is over when `connect` returns. So a closed socket has nothing left to send, and only its hold on the port
//! outlasts it.

mod connection;
mod handshake;
pub mod protocol;
pub mod state;
mod transfer;
