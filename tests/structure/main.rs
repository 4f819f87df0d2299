//! Tests of how the workspace's files, crates and pages refer to each other.
//!
//! They only read source, manifests and Markdown. They are a package of their own so that they build without ndwasm.

mod circles;
mod crates;
mod links;
mod modules;
