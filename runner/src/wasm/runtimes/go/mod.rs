//! Go.

pub mod command;
pub mod hooks;
pub mod program;
pub mod results;
pub mod stack;
pub mod table;
