//! What `explore` adds to a test's report.

use serde::{Deserialize, Serialize};

/// What `explore` tried of a harness, and what it learned besides its causes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Exploration {
    /// How many sequences were generated.
    pub sequences: u64,
    /// How many steps they took in all, in their baselines.
    pub steps: u64,
    /// The actions that a flaky cause is blamed on, in the harness's order.
    pub nondeterministic: Vec<String>,
    /// The actions that were never enabled, though they were not skipped.
    pub never_taken: Vec<String>,
    /// The actions that were never seen to do anything new when called a second time.
    pub seem_idempotent: Vec<String>,
    /// The fields, as `Struct.field`, that were all that differed in a cause's value.
    pub opaque_fields: Vec<String>,
}
