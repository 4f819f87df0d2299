//! libc.

pub mod working_directory;
