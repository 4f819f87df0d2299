//! What coverage adds to a report, for a terminal.

use crate::report::text::inline;
use crate::report::{Report, Since};
use std::fmt::Write;

/// No more lines than this are named in a sentence. The JSON has them all.
const MOST_NAMED: usize = 5;

fn some_of(places: &[String]) -> String {
    let more = places.len().checked_sub(MOST_NAMED).filter(|more| *more > 0);
    places[..places.len().min(MOST_NAMED)].join(", ")
        + &more.map(|more| format!(" and {more} more")).unwrap_or_default()
}

impl Since {
    pub(crate) fn words(&self) -> String {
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
        report.tests.iter().filter_map(|test| Some((test.full_name(), test.coverage.as_ref()?))),
    );
    let (differing, alike): (Vec<_>, Vec<_>) =
        rows.iter().partition(|(_, it)| it.parts_at.is_some() || it.stability < 1.0);
    let Some(width) = rows.iter().map(|(name, _)| name.chars().count()).max() else { return String::new() };
    let mut out = "Stability, the share of covered code that all worlds ran alike:\n".to_owned();
    for (name, coverage) in differing {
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
