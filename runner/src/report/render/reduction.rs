//! The report of `reduce`, for a terminal.

use super::human;
use crate::report::text::{self, inline};
use crate::report::types::likelihood::percent;
use crate::report::{Likelihood, Milestone, Reduction, Report};
use ndwasm_model::Factor;
use ndwasm_model::units::{count, size};

/// A result up to this long is shown in the report. A longer one would not fit a line or two.
const LONGEST_SHOWN: usize = 200;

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
