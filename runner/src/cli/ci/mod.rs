//! The systems of continuous integration that call ndwasm and read its reports.

pub mod bazel;
pub mod detect;
pub mod publish;
