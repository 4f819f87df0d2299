//! WASI preview 1, and its call for spawning a thread. wasmtime-wasi's generated bindings decode the arguments.

mod adapter;
mod buffers;
#[cfg(any(test, fuzzing))]
pub mod calls;
// The error codes of a real directory are those of its system.
#[cfg(all(test, target_os = "linux"))]
mod conformance;
mod convert;
mod link;
mod preview1;
mod strace;

#[cfg(any(test, fuzzing))]
pub use adapter::Wasi;
pub use link::{link, provides};
