//! What coverage adds to a test's report, and its words.

use super::render::human::full_name;
use super::text::inline;
use super::{Frame, Report};
use serde::{Deserialize, Serialize};
use std::fmt::Write;

/// No more lines than this are named in words.
const MOST_NAMED: usize = 5;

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

fn some_of(places: &[String]) -> String {
    let more = places.len().checked_sub(MOST_NAMED).filter(|more| *more > 0);
    places[..places.len().min(MOST_NAMED)].join(", ")
        + &more.map(|more| format!(" and {more} more")).unwrap_or_default()
}

impl Since {
    pub(super) fn words(&self) -> String {
        let revision = &self.revision;
        match (self.ran_changed_code, &self.unseen[..]) {
            (true, _) => format!("it ran code that changed since {revision}: {}", some_of(&self.lines)),
            (false, []) => {
                format!("it ran no code that changed since {revision}, so the change is not to blame")
            }
            (false, unseen) => {
                format!(
                    "it ran no code that changed since {revision}, but these changed too: {}",
                    some_of(unseen)
                )
            }
        }
    }
}

pub(super) fn table(report: &Report) -> String {
    let rows = Vec::from_iter(
        report.tests.iter().filter_map(|test| Some((full_name(test), test.coverage.as_ref()?))),
    );
    let (parting, alike): (Vec<_>, Vec<_>) =
        rows.iter().partition(|(_, it)| it.parts_at.is_some() || it.stability < 1.0);
    let Some(width) = rows.iter().map(|(name, _)| name.chars().count()).max() else { return String::new() };
    let mut out = "Stability, the share of covered code that all worlds ran alike:\n".to_owned();
    for (name, coverage) in parting {
        let place = coverage.parts_at.as_ref().and_then(|frame| frame.file.as_ref().zip(frame.line));
        let place = place
            .map(|(file, line)| format!("; worlds part after {}:{line}", inline(file)))
            .unwrap_or_default();
        // It is rounded down, so that only a stable test shows 100%.
        let percent = (1e3 * coverage.stability).floor() / 10.0;
        _ = writeln!(out, "  {name:width$}  {percent:5.1}% of {} blocks{place}", coverage.blocks);
    }
    out + &format!(
        "  {} ran the same code in all worlds\n\n",
        ndwasm_model::units::count(alike.len() as u64, "test")
    )
}
