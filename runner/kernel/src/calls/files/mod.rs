//! The system calls that only files and directories have.

pub mod contents;
pub mod locks;
pub mod mapping;
pub mod metadata;
mod names;
pub mod open;
pub mod paths;
mod proc;
mod socket_nodes;
