//! What a call needs in continuous integration: shards, earlier results, and the systems that read its reports.

pub mod baseline;
pub mod bazel;
pub mod partition;
pub mod publish;
pub mod regressions;
