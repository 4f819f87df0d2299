//! Unix sockets of all three types.
//!
//! On Linux each call on one has taken its whole effect when it returns. So nothing here is ever late, and they ask the `net`
//! factor nothing.

pub mod connection;
pub mod names;
pub mod protocol;
mod queue;
pub mod state;
mod transfer;
