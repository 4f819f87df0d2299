//! End-to-end tests of the binaries. Most are a guest, and the report that it must get.
//!
//! They need only Rust and a POSIX shell. A test that needs any other program belongs in `tests/tools`.

#[path = "../support/driver.rs"]
mod driver;
#[path = "../support/fixtures.rs"]
mod fixtures;

mod cargo;
mod cli;
mod findings;
mod harnesses;
mod linux;
mod robustness;
mod stored;
