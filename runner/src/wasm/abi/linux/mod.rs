//! Linux's system calls, with the numbers and layouts of x86-64. Each family of calls has a file.

mod dispatch;
mod errno;
mod link;
#[allow(dead_code)]
#[path = "../../../../sysroot/protocol.rs"]
pub mod protocol;
#[allow(dead_code)]
mod syscall;

pub use link::{link, provides};
