//! WASI preview 1 on the virtual machine. wasmtime-wasi decodes the arguments; the meaning is ours.

#[cfg(any(test, fuzzing))]
pub mod calls;
// The error codes of a real directory are those of its system.
#[cfg(all(test, target_os = "linux"))]
mod conformance;
mod files;
mod io;
mod link;
mod preview1;
mod process;
mod time;

pub use link::{link, link_unknown};

use crate::wasm::exec::state::Stop;
use crate::wasm::kernel::fs::FsError;
use crate::wasm::kernel::limits::Limit;
use wasmtime_wasi::p1::types::Error;

type Result<T> = std::result::Result<T, Error>;

impl From<Limit> for Error {
    fn from(limit: Limit) -> Error {
        Error::trap(limit.into())
    }
}

impl From<FsError> for Error {
    fn from(error: FsError) -> Error {
        match error {
            FsError::Errno(errno) => errno.into(),
            FsError::Limit(limit) => limit.into(),
            FsError::Unsaved(_) => Error::trap(
                Stop::Unsupported(crate::wasm::run::refusal::Refusal::Unrecorded(error.to_string())).into(),
            ),
            FsError::Host(fault) => Error::trap(fault.into()),
        }
    }
}
