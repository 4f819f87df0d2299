//! Recorders.

pub mod access_log;
pub mod access_set;
pub mod coverage;
