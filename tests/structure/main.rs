//! Tests of how the workspace's files and crates depend on each other.
//!
//! They only read source and manifests. They are a package of their own so that they build without ndwasm.

mod circles;
mod crates;
mod modules;
