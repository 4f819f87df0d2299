//! Which part of a job a report covers.

use crate::report::Factor;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Which part of a job a report is of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Shard {
    /// Counted from one.
    pub number: u64,
    /// How many shards the job has.
    pub count: u64,
    /// A digest of the modules, tests and options of the whole job.
    pub job: String,
    /// How many tests the whole job has.
    pub tests: usize,
    /// Where each of the report's tests stands among them.
    pub positions: Vec<usize>,
    /// If the job is one test, and this shard tried only some of its worlds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worlds: Option<ShardWorlds>,
}

/// What one shard saw in its worlds of a test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ShardWorlds {
    /// The number of the world that disagreed or was stopped.
    pub ended_at: Option<u64>,
    /// The number of the first world that made a choice in each factor.
    pub first_chosen: BTreeMap<Factor, u64>,
}
