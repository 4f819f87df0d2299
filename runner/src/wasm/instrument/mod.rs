//! Rewrites a module so that the host sees its choices, its scheduling points and its work.

pub mod abi;
pub mod access;
pub mod body;
pub mod hook;
pub mod indices;
pub mod instructions;
mod narrow;
pub mod offsets;
mod operands;
pub mod plan;
pub mod rewrite;
pub mod watch;
pub mod work_counter;
pub mod writer;
