//! Rewrites a module so that the host sees its choices, its scheduling points and its work.

pub mod abi;
pub mod body;
pub mod hook;
pub mod indices;
pub mod instructions;
pub mod left_out;
pub mod memory;
pub mod offsets;
pub mod plan;
pub mod rewrite;
pub mod work_counter;
pub mod writer;
