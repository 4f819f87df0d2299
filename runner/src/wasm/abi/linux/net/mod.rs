//! The calls on sockets, with one file for each family.

mod addresses;
mod control;
pub mod messages;
pub mod options;
pub mod sockets;
