//! From a Cargo package to guests.
//!
//! Cargo never builds the user's own manifests. It builds a *shadow*: a copy of the workspace in which
//! ndwasm may change dependencies and the lock file. ndwasm also runs as Cargo's wrapper for rustc.

mod build;
mod error;
mod invocation;
mod manifest;
pub mod native;
mod request;
mod shadow;
mod source;
mod test_environment;
pub mod toolchain;
mod workaround;
mod workspace;
pub mod wrapper;

pub use build::{Artifact, Built, build};
pub use error::CargoError;
pub use request::{Request, TARGET, TargetId};
pub use source::native_only::native_only;
pub use workspace::Workspace;
