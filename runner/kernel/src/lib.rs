//! The virtual operating system on which a guest runs: clocks, files, descriptors and threads, all in memory.
//!
//! It knows no WebAssembly engine, no system interface and no guest pointer. An ABI adapter decodes a guest's call,
//! makes it on a [`Context`], and encodes the answer. Wherever real machines could answer in two ways, the kernel asks
//! the run's oracle, so every ABI gets every factor.
//!
//! Start at [`System`], which holds the state of one run, and at `calls/`, which has the system calls.

// Only ndwasm uses this crate, so a public item has a comment only where its name does not say enough.
#![allow(missing_docs)]

pub mod calls;
pub mod config;
pub mod console;
pub mod context;
pub mod error;
pub mod fd;
pub mod fs;
pub mod interrupt;
pub mod kernel;
pub mod limits;
pub mod net;
pub mod personality;
pub mod process;
pub mod real;
mod roster;
pub mod sched;
pub mod signal;
pub mod system;
#[cfg(test)]
mod testing;
pub mod time;
pub mod trace;
pub mod work;

pub use config::Config;
pub use context::Context;
pub use error::{Capability, Errno, Error, HostError, Result, Stop};
pub use kernel::Kernel;
pub use limits::{Limit, Limits};
pub use personality::Personality;
pub use sched::wait::ThreadId;
pub use system::System;
