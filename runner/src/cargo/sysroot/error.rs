//! Why there is no sysroot, which decides what is tried next.

use crate::cargo::CargoError;
use std::io;

#[derive(Debug, thiserror::Error)]
pub enum SysrootError {
    /// This compiler finds an error in the source, and would again. Another may not.
    #[error("{0}")]
    Rejected(String),
    /// This toolchain lacks the source of std, or cannot generate or link the code. Another may do better.
    #[error("{0}")]
    Incompatible(String),
    /// Something else went wrong, such as a download, which no other toolchain would change.
    #[error("{0}")]
    Failed(String),
    /// The build was cut short, and so must not lead to another toolchain or target.
    #[error(transparent)]
    Fatal(#[from] CargoError),
}

impl From<io::Error> for SysrootError {
    fn from(error: io::Error) -> Self {
        SysrootError::Fatal(CargoError::Cache(error))
    }
}
