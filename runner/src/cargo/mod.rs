//! From a Cargo package to guests.
//!
//! Cargo runs in the user's own workspace, with a target directory of ndwasm's and with ndwasm as its wrapper for
//! rustc. For the Linux target, ndwasm first builds a sysroot.

mod build;
pub mod c;
mod compiler;
pub mod disk;
mod doctests;
mod error;
mod forward;
mod invocation;
mod loss;
mod manifest;
pub mod native;
mod programs;
mod request;
mod source;
mod sysroot;
mod test_environment;
pub mod toolchain;
pub mod tools;
mod workspace;
pub mod wrapper;

pub use build::{Artifact, Built, build};
pub use error::CargoError;
pub use forward::forward;
pub use request::{Request, TargetId};
pub use source::native_only::native_only;
pub use workspace::Workspace;
