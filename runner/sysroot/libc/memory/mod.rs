//! The memory that a program asks for.

pub mod malloc;
mod mappings;
pub mod mmap;
