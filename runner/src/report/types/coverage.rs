//! What coverage adds to a test's report.

use super::frame::Frame;
use serde::{Deserialize, Serialize};

/// From `--since`: whether a change can be to blame for a run that fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Since {
    /// As it was given.
    pub revision: String,
    /// Whether the run went through any changed line.
    pub ran_changed_code: bool,
    /// Those lines, each as `file:line`.
    pub lines: Vec<String>,
    /// Changes that no coverage can show: declarations as `file:line`, and whole files that are not code.
    pub unseen: Vec<String>,
}

/// From `--coverage`: how alike a test's worlds are in the code that they run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Coverage {
    /// How many worlds were compared, the baseline included.
    pub runs: u64,
    /// The blocks of the user's code that any of them ran.
    pub blocks: u64,
    /// The share of those that all of them ran about equally often.
    pub stability: f64,
    /// The line after which a world first takes another way than the baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parts_at: Option<Frame>,
}
