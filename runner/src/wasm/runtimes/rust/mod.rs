//! Rust.

pub mod descriptors;
pub mod hash_keys;
pub mod layouts;
pub mod libtest;
pub mod libtest_args;
pub mod refusals;
