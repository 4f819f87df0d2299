//! wasi-libc, which lies under Rust, C, C++ and Zig.

mod allocator;
mod definition;
mod environment;
pub mod helpers;
mod process;
mod working_directory;

pub use definition::DEFINITION;
