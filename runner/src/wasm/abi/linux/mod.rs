//! Linux's system calls, with the numbers and layouts of x86-64. Each family of calls has a file.

#[cfg(any(test, fuzzing))]
pub mod by_hand;
mod channels;
#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod conformance;
mod dispatch;
mod errno;
mod files;
mod futex;
mod link;
mod net;
mod process;
#[allow(dead_code)]
#[path = "../../../../sysroot/protocol.rs"]
pub mod protocol;
mod refusals;
mod signals;
mod strace;
mod syscall;
mod time;

pub use files::status::CREATION_TIME_IN_STAT;
pub use link::{link, provides};
