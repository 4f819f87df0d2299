//! A process: its arguments, environment, descriptor table and memory account.

pub mod environment;
pub mod memory;
pub mod program;
pub mod resources;
pub mod state;
pub mod table;
pub mod tools;
