//! Files, directories and descriptors.

pub mod descriptors;
mod directories;
pub mod metadata;
pub mod paths;
mod poll;
mod realpath;
mod shared_memory;
mod temporary;
mod terminal;
pub mod whole;
