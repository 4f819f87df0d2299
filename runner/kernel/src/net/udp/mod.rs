//! UDP sockets.

mod delivery;
pub mod protocol;
pub mod state;
