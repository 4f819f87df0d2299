//! The virtual operating system.

pub mod console;
pub mod fd;
pub mod fs;
pub mod interrupt;
pub mod limits;
pub mod process;
pub mod sched;
pub mod time;
pub mod trace;
pub mod work;
