//! The C library: wasi-libc, which lies under Rust, C, C++ and Zig, or on the Linux target ndwasm's own.
//!
//! Ours asks the host itself, so of these hooks it needs only the allocator's.

mod allocator;
mod definition;
mod environment;
pub mod helpers;
mod linux;
mod process;
mod working_directory;

pub use definition::DEFINITION;
