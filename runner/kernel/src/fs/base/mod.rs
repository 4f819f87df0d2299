//! The file system before a run, which all runs share: fixed directories and files, and the mounts.

mod host;
mod layout;
mod linux;
mod node;
mod reads;
mod root;

pub use host::is_unchanged;
pub use node::BaseNode;
pub use reads::{Answers, HostReads};
pub use root::{Contents, Mount, MountError};
