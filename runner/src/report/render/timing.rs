//! Shows the findings that need a delay as one table, so that those which need a long one do not bury the rest.

use crate::report::findings::{self, ListedFinding};
use crate::report::text::inline;
use crate::report::{Report, Site};
use ndwasm_model::units;

/// A busy machine often stalls for less than this many nanoseconds, so such a finding is also shown in full.
const TIGHT: u64 = 50_000_000;

pub struct TimingTable<'a> {
    /// The shortest delay comes first. It is empty unless there are several findings, since one buries nothing.
    rows: Vec<(u64, ListedFinding<'a>)>,
}

/// The delay that a finding needs, if it belongs in the table.
fn delay(finding: &ListedFinding) -> Option<u64> {
    finding.cause.filter(|cause| cause.action.is_none() && finding.test.is_fatal())?.delay_ns
}

impl<'a> TimingTable<'a> {
    pub fn of(report: &'a Report) -> TimingTable<'a> {
        let all = report.tests.iter().enumerate().flat_map(|(index, test)| findings::of_test(index, test));
        let mut rows = Vec::from_iter(all.filter_map(|finding| Some((delay(&finding)?, finding))));
        rows.sort_by_key(|(delay, _)| *delay);
        TimingTable { rows: if rows.len() > 1 { rows } else { Vec::new() } }
    }

    /// Whether its row is all that is shown of a finding.
    pub fn stands_for(&self, finding: &ListedFinding) -> bool {
        !self.rows.is_empty() && delay(finding).is_some_and(|delay| delay >= TIGHT)
    }

    /// The delay, the test and the place of each finding.
    pub fn cells(&self, report: &Report) -> Vec<[String; 3]> {
        let cells = |(delay, finding): &(u64, ListedFinding)| {
            // A location is relative to the repository, and the sites that are shown beside this are not.
            let of_site = |site: &Site| Some(format!("{}:{}", site.frame.file.as_ref()?, site.frame.line?));
            let place =
                finding.cause.and_then(|cause| cause.sites.iter().find_map(of_site)).unwrap_or_else(|| {
                    let place = finding.location(report);
                    format!("{}:{}", place.file, place.line)
                });
            [units::time(*delay), inline(&finding.test.full_name()), inline(&place)]
        };
        self.rows.iter().map(cells).collect()
    }

    /// Its title, its lines, and what to do about them.
    pub fn words(&self, report: &Report) -> Option<[String; 3]> {
        self.rows.first()?;
        let heading = ["delay", "test", "line"].map(str::to_owned);
        let rows = Vec::from_iter([heading].into_iter().chain(self.cells(report)));
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let (delays, tests) = (width(0), width(1));
        let lines =
            rows.iter().map(|[delay, test, place]| format!("{delay:>delays$}  {test:tests$}  {place}"));
        let title = format!("{} findings need a thread or a message to be held up", self.rows.len());
        let has_tight = self.rows.iter().any(|(delay, _)| *delay < TIGHT);
        let tight = if has_tight {
            format!("those under {} follow in full; ", units::time(TIGHT))
        } else {
            String::new()
        };
        let help = format!(
            "{tight}`--verbose` explains each, and `--max-pause` sets the longest delay that is tried"
        );
        Some([title, Vec::from_iter(lines).join("\n"), help])
    }
}
