//! The file system before a run, which all runs share: fixed directories and files, and the mounts.

mod host;
mod layout;
mod linux;
mod node;
mod root;

pub use node::BaseNode;
pub use root::{Contents, Mount, MountError};
