//! Reads a module: its structure, its symbols and debug information, and whose code is whose.

pub mod blocks;
pub mod error;
pub mod features;
pub mod format;
pub mod functions;
pub mod loop_bounds;
pub mod missing;
pub mod parsed;
pub mod role;
pub mod source;
pub mod width;
