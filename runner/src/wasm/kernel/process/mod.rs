//! Processes.

pub mod environment;
