//! Each of these tests passes on Linux and under ndwasm, and prints the same on both. `tests/e2e/linux.rs` compares them.
//!
//! So a test prints whatever Linux decides, and nothing that differs from one Linux to the next. One whose name
//! begins with `slow_` is run only in the baseline.

#[macro_use]
mod common;

mod channels;
mod files;
mod library;
mod net;
mod process;
mod threads;
mod time;
