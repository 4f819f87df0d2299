//! The report of `reduce`.

use super::likelihood::Likelihood;
use super::suite::TestReport;
use serde::{Deserialize, Serialize};

/// What `reduce` made of an input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Reduction {
    /// Always [`FORMAT`](crate::report::FORMAT).
    pub format: u32,
    /// The file that holds the reduced input.
    pub output: String,
    /// The size of the input that was given.
    pub original_bytes: u64,
    /// The size of the reduced input.
    pub bytes: u64,
    /// How many candidates were tried.
    pub calls: u64,
    /// Whether `--budget` ended it.
    pub cut_short: bool,
    /// With `--probability`: how often the reduced input shows its bug.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probability: Option<Likelihood>,
    /// The size over time: each best input of another size than the one before.
    pub history: Vec<Milestone>,
    /// The other bugs that were met on the way.
    pub others: Vec<OtherBug>,
    /// What the reduced input does, as `check` reports it.
    pub test: TestReport,
}

/// The size of the best input at one time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Milestone {
    /// Since the reduction began.
    pub seconds: f64,
    /// The size.
    pub bytes: u64,
}

/// An input that goes wrong in another way than the one that was given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct OtherBug {
    /// The file that holds it.
    pub file: String,
    /// Its size. It is the smallest that was met, and has not been reduced for its own bug.
    pub bytes: u64,
    /// What it does.
    pub summary: String,
}
