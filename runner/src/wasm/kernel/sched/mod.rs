//! Threads.

pub mod scheduler;
