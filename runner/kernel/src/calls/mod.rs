//! The system calls, as methods of `Context`, with one file for each family.

pub mod channels;
pub mod descriptors;
pub mod files;
mod plain_memory;
pub mod poll;
pub mod processes;
mod readiness;
pub mod signals;
pub mod sockets;
pub mod threads;
pub mod time;
pub mod variables;
pub mod wait;
