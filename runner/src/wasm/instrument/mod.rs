//! Rewrites a module so that the host sees its choices, its scheduling points and its work.

pub mod abi;
pub mod access;
pub mod hook;
pub mod indices;
pub mod instructions;
pub mod null_guard;
pub mod offsets;
pub mod plan;
pub mod rewrite;
pub mod watch;
pub mod work_counter;
pub mod writer;
