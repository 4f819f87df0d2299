//! The settings that limit which worlds a test may get.

use crate::answers::{clock, order};
use std::collections::BTreeMap;
use std::time::Duration;

/// How far worlds may depart from the baseline.
#[derive(Clone, Debug)]
pub struct Scope {
    /// Also draw what a healthy machine would not do.
    pub extreme: bool,
    /// The longest that one run may be held up, all pauses together. `None` selects the default.
    pub max_pause: Option<Duration>,
    /// When the baseline starts, in nanoseconds since 1970.
    pub now: u64,
    /// The other tests that are worth running with this one, the likeliest to matter first.
    pub other_tests: Vec<order::Answer>,
    /// Environment variables that the user wants varied, each with its values. `None` means unset.
    pub variables: BTreeMap<String, Vec<Option<String>>>,
}

impl Default for Scope {
    fn default() -> Self {
        Scope {
            extreme: false,
            max_pause: None,
            now: clock::BASELINE_START,
            other_tests: Vec::new(),
            variables: BTreeMap::new(),
        }
    }
}
