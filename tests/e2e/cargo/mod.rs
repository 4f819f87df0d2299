//! From a Cargo package to guests.

mod dependencies;
mod doctests;
mod frameworks;
mod identity;
#[cfg(target_os = "linux")]
mod losses;
pub mod packages;
mod runner;
#[cfg(unix)]
mod sysroot;
mod targets;
mod trials;
