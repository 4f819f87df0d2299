//! The reasons for which host code outside the kernel ends a run.

use crate::wasm::run::refusal::Refusal;
use ndwasm_kernel::{Limit, Stop};

#[derive(Debug, thiserror::Error)]
pub enum Abort {
    #[error("{0}")]
    Unsupported(Refusal),
    #[error("{0}")]
    UnknownImport(Refusal),
    /// The run has to begin again, in the form of the module for threads.
    #[error("it spawns a thread")]
    NeedsThreads,
    /// The guest has done something that would crash it natively.
    #[error("{0}")]
    Trap(String),
}

/// The error that ends a run at a limit.
pub fn at_limit(limit: Limit) -> wasmtime::Error {
    Stop::Limit(limit).into()
}

/// Unwinds a spawned thread that has ended itself.
#[derive(Debug, thiserror::Error)]
#[error("its thread has exited")]
pub struct ThreadExit;
