//! What bounds the worlds of a test.

use crate::Profile;
use crate::factors::{clock, order};
use std::collections::BTreeMap;
use std::time::Duration;

/// How wide the worlds may be.
#[derive(Clone, Debug)]
pub struct Scope {
    /// Also draw what a healthy machine would not do.
    pub extreme: bool,
    /// The most that one run may be held up, all pauses together. `None` leaves it to `clock`.
    pub max_pause: Option<Duration>,
    /// When the baseline starts, in nanoseconds since 1970.
    pub now: u64,
    /// The other tests that are worth running with this one, the likeliest to matter first.
    pub other_tests: Vec<order::Answer>,
    /// More variables to vary, each with its values. `None` is unset.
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

/// All that a world may be drawn from, besides the seed.
#[derive(Clone, Copy)]
pub struct SamplerInput<'a> {
    pub scope: &'a Scope,
    /// What the test asked in its baseline run.
    pub profile: &'a Profile,
}
