//! The file system of one run: a tree in memory, laid over a base that all runs share.
//!
//! The [`base`] is the file system before any run, and reads its mounts from the host as they are needed. The [`tree`]
//! holds what one run has looked up or changed. Nothing here writes to the host. Links are followed in the tree and
//! never by the host, so none leads out of a mount.

mod access;
pub mod base;
pub mod changes;
mod content;
mod edit;
mod events;
pub mod name;
pub mod node;
pub mod open;
pub mod path;
pub mod snapshot;
pub mod tree;
pub mod watches;

pub use edit::RenameMode;
