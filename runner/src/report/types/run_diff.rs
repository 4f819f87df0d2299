//! How a cause was found: the two runs that disagree, and the reduction.

use super::frame::Frame;
use crate::report::Factor;
use serde::{Deserialize, Serialize};

/// One of two runs, from where they part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Side {
    /// Its first choices that the other run did not make alike.
    pub choices: Vec<Event>,
    /// Its first lines of output that the other run does not have.
    pub output: Vec<String>,
    /// How it fails or is stopped, unless it passes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ending: Option<String>,
}

/// One choice of one of two runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Event {
    /// The factor that it belongs to.
    pub factor: Factor,
    /// The answer, in words.
    pub answer: String,
    /// The innermost frame in the user's own code.
    #[serde(flatten)]
    pub frame: Frame,
}

/// How a cause shrank while it was reduced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Shrinking {
    /// What the sizes count: `deviating choices` or `steps`.
    pub unit: String,
    /// Each size that it had, in order.
    pub sizes: Vec<u64>,
}

impl Shrinking {
    /// `None` if it had only one size.
    pub(crate) fn of(unit: &str, sizes: &[u64]) -> Option<Shrinking> {
        (sizes.len() > 1).then(|| Shrinking { unit: unit.to_owned(), sizes: sizes.to_vec() })
    }
}
