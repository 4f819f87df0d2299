//! Files, directories and descriptors.

pub mod descriptors;
mod directories;
pub mod metadata;
pub mod paths;
mod poll;
mod realpath;
mod temporary;
mod terminal;
pub mod whole;
