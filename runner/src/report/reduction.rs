//! The report of `reduce`, and its words.

use super::render::human;
use super::text::{self, inline};
use super::{Report, TestReport};
use crate::reduce::{Probability, Share};
use ndwasm_model::Factor;
use ndwasm_model::units::{count, size};
use serde::{Deserialize, Serialize};

/// A result up to this long is shown in the report.
const LONGEST_SHOWN: usize = 200;

/// What `reduce` made of an input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Reduction {
    /// Always [`FORMAT`](super::FORMAT).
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

impl Likelihood {
    /// `is_met` says whether the case passed its test.
    pub(crate) fn of(asked: Probability, (is_met, share): (bool, Share)) -> Likelihood {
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

fn percent(share: f64) -> String {
    format!("{:.1}", 100.0 * share).trim_end_matches(".0").to_owned() + "%"
}

impl Milestone {
    /// One line of progress.
    pub(crate) fn line(self) -> String {
        format!("{:7.1} s  {:>12}", self.seconds, size(self.bytes))
    }
}

impl Reduction {
    /// `reduced` is the input itself.
    pub(crate) fn human(&self, reduced: &[u8], seconds: f64) -> String {
        let mut notes = Vec::from_iter(self.others.iter().map(|other| {
            format!("another bug is saved in {} ({}): {}", other.file, size(other.bytes), other.summary)
        }));
        if self.cut_short {
            notes.push(
                "`--budget` ran out, so a smaller input may exist; reduce the result to go on".to_owned(),
            );
        }
        let mut out = human::findings(&Report::of(vec![self.test.clone()])) + &human::paragraphs(&notes);
        out += &self.probability.map(|it| self.likelihood(it)).unwrap_or_default();
        out += &format!(
            "reduced {} to {} in {seconds:.1} s and {}: {}\n",
            size(self.original_bytes),
            size(self.bytes),
            count(self.calls, "call"),
            inline(&self.output)
        );
        if (1..=LONGEST_SHOWN).contains(&reduced.len()) {
            out += &format!("  \"{}\"\n", inline(&text::decode(reduced)));
        }
        out
    }

    fn likelihood(&self, likelihood: Likelihood) -> String {
        let (mut out, target) = (likelihood.words() + "\n", percent(likelihood.target));
        let is_natural = |factor: &Factor| matches!(factor, Factor::Hash | Factor::Random);
        if !self.test.causes.iter().flat_map(|cause| &cause.factors).all(is_natural) {
            out += "these worlds aim at rare cases, so native reruns may show it less often\n";
        }
        if !likelihood.met {
            out += &human::warning(&format!(
                "no input was shown to reach {target}; lower `--probability`, or test it with more worlds{}",
                if self.cut_short { ", or raise `--budget`" } else { "" }
            ));
        }
        out
    }
}
