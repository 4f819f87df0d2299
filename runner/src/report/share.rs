//! How many of the selected tests were checked.

use super::{Report, TestReport, Verdict};
use ndwasm_model::units::count;

/// Ignored tests are not among the selected ones.
pub struct Share {
    checked: u64,
    selected: u64,
    /// Why the number of selected tests is an estimate, if it is.
    doubt: Option<String>,
}

impl Share {
    pub fn of(report: &Report) -> Share {
        let is_checked = |test: &&TestReport| match test.verdict {
            Verdict::Flaky | Verdict::Fails => true,
            Verdict::Stable | Verdict::Deterministic => !(report.interrupted && test.cut_short),
            Verdict::Limit | Verdict::Unsupported | Verdict::Ignored => false,
        };
        let known = report.tests.iter().filter(|test| test.verdict != Verdict::Ignored).count()
            + report.unfinished.len()
            + report.native_only.len();
        let unlisted = Vec::from_iter(report.unbuilt.iter().filter(|target| !target.listed));
        // A target whose source shows no test may have some from a macro, and is one test if it has no harness.
        let guessed = unlisted
            .iter()
            .fold(0_u64, |sum, target| sum.saturating_add(target.tests_in_source.unwrap_or(0).max(1)));
        // `explore` comes upon its harnesses one by one, so it has no list of those that are left.
        let is_open_ended = report.interrupted
            && report.tests.iter().all(|test| test.exploration.is_some())
            && report.unfinished.is_empty();
        let doubt = match unlisted.len() as u64 {
            0 if !report.native_only.is_empty() => {
                Some("those that `cfg` removes are counted in the source".to_owned())
            }
            0 => is_open_ended.then(|| "the number of tests that were left is unknown".to_owned()),
            targets => Some(format!(
                "the number in {} is unknown, and estimated from the source",
                count(targets, "unbuilt target")
            )),
        };
        Share {
            checked: report.tests.iter().filter(is_checked).count() as u64,
            selected: guessed.saturating_add(known as u64 + u64::from(is_open_ended)),
            doubt,
        }
    }

    pub fn is_whole(&self) -> bool {
        self.checked == self.selected
    }

    pub fn is_below(&self, percent: f64) -> bool {
        (100 * self.checked) as f64 <= percent * self.selected as f64 - 1e-6
    }

    /// It is rounded down, so that only a whole share shows 100%.
    pub fn words(&self) -> String {
        let about = if self.doubt.is_some() { "about " } else { "" };
        let percent = (100 * self.checked)
            .checked_div(self.selected)
            .map(|it| format!(" ({about}{it}%)"))
            .unwrap_or_default();
        let doubt = self.doubt.as_ref().map(|doubt| format!("; {doubt}")).unwrap_or_default();
        format!("checked {} of {about}{}{percent}{doubt}", self.checked, count(self.selected, "test"))
    }
}

impl Report {
    /// The sentence that says so, if less was checked than `--min-checked` asks. A shard leaves that to `merge`.
    pub(crate) fn shortfall(&self) -> Option<String> {
        let least =
            self.min_checked.filter(|least| self.shard.is_none() && Share::of(self).is_below(*least))?;
        Some(format!("less than the {least}% of `--min-checked` was checked"))
    }
}
