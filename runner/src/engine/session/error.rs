//! Whatever ends a command with exit code 2. Each message names the cause and the next step.

use crate::cargo::CargoError;
use crate::wasm::{EngineError, HostError, ListingError, LoadError, MountError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Cargo(#[from] CargoError),
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Mount(#[from] MountError),
    #[error(transparent)]
    Listing(#[from] ListingError),
    #[error(transparent)]
    Host(#[from] HostError),
    #[error(transparent)]
    Merge(#[from] crate::report::MergeError),
    #[error("{}: {problem}", path.display())]
    File { path: std::path::PathBuf, problem: String },
    #[error("{cause}\nhelp: {help}")]
    Usage { cause: String, help: String },
}

impl Error {
    pub fn usage(cause: impl Into<String>, help: impl Into<String>) -> Error {
        Error::Usage { cause: cause.into(), help: help.into() }
    }
}
