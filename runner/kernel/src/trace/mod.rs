//! One stream of events about a run, and the readers that keep parts of it.
//!
//! The kernel and the hooks emit events without knowing who reads them. Most runs have no reader, and reading never
//! changes a run.

pub mod access_log;
pub mod access_set;
pub mod call_log;
pub mod choice_log;
pub mod coverage;
pub mod event;
pub mod interleaving;
pub mod races;
pub mod stream;
pub mod thread_info;
