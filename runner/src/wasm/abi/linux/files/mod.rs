//! The calls for files and descriptors, with one file for each family.

pub mod arguments;
pub mod attributes;
pub mod contents;
pub mod descriptors;
mod locks;
pub mod mapping;
pub mod names;
pub mod open;
pub mod status;
#[cfg(test)]
mod tests;
pub mod transfer;
