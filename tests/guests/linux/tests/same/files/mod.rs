//! The file system and descriptors.

mod descriptors;
mod directories;
mod links;
mod locks;
mod machine;
mod mmap;
mod modes;
mod paths;
