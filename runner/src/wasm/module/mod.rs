//! Reads a module: its structure, its symbols and debug information, and whose code is whose.

pub mod blocks;
pub mod error;
pub mod format;
pub mod names;
pub mod ownership;
pub mod parsed;
pub mod symbols;
