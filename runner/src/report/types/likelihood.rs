//! How often a reduced case shows its bug.

use crate::reduce::{Probability, Share};
use serde::{Deserialize, Serialize};

/// How often a reduced input shows its bug, in worlds that had no part in choosing it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Likelihood {
    /// The share that was asked for.
    pub target: f64,
    /// Whether the reduced input passed the test of that share, and the interval does not refute it.
    pub met: bool,
    /// How many fresh worlds were run.
    pub runs: u64,
    /// The share of them that showed the bug.
    pub share: f64,
    /// Wilson's 95% interval for that share.
    pub interval: [f64; 2],
}

impl Likelihood {
    /// `is_met` says whether the case passed its test.
    pub(crate) fn of(asked: Probability, is_met: bool, share: Share) -> Likelihood {
        let (target, interval) = (asked.target(), share.interval());
        Likelihood {
            target,
            met: is_met && interval[1] >= target,
            runs: share.trials,
            share: share.estimate(),
            interval,
        }
    }

    pub(crate) fn words(self) -> String {
        let [share, low, high] = [self.share, self.interval[0], self.interval[1]].map(percent);
        format!("the bug shows in {share} of {} fresh worlds (95% interval: {low} to {high})", self.runs)
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}", 100.0 * share).trim_end_matches(".0").to_owned() + "%"
}
