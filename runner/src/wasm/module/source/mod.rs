//! What a module says of its source: names, lines, and whose code is whose.

pub mod names;
pub mod ownership;
pub mod symbols;
pub mod unsafe_code;
