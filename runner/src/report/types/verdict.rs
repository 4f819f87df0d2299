//! The result of a test in one word.

use serde::{Deserialize, Serialize};

/// The result for one test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Two worlds disagree.
    Flaky,
    /// It failed in every world tried.
    Fails,
    /// A run hit a limit.
    Limit,
    /// It made choices, and passed alike in every world tried.
    Stable,
    /// It passed, and made no choice that ndwasm can see.
    Deterministic,
    /// The sandbox refused it something, and no world passes.
    Unsupported,
    /// Its author said so.
    Ignored,
}

impl Verdict {
    /// Whether a test with it has something to show, and to mend.
    pub(crate) fn is_finding(self) -> bool {
        matches!(self, Verdict::Flaky | Verdict::Fails | Verdict::Limit)
    }

    /// The word that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Flaky => "flaky",
            Verdict::Fails => "fails",
            Verdict::Limit => "limit",
            Verdict::Stable => "stable",
            Verdict::Deterministic => "deterministic",
            Verdict::Unsupported => "unsupported",
            Verdict::Ignored => "ignored",
        }
    }
}
