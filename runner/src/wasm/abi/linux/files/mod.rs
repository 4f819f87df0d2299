//! The calls for files and descriptors, with one file for each family.

mod arguments;
pub mod attributes;
pub mod contents;
pub mod descriptors;
mod locks;
pub mod mapping;
pub mod names;
pub mod open;
pub mod poll;
pub mod status;
pub mod transfer;
