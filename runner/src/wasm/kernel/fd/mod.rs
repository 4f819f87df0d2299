//! File descriptors.

pub mod table;
