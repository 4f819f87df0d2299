//! Renders reports for a terminal. A finding reads like a compiler's error.
//!
//! The text has colours in it, for a stream that strips them where they do not belong. All text
//! that a guest or a user may have chosen goes through [`text`].

mod finding;
mod parts;
mod run;

use super::timing::TimingTable;
use super::{coverage, summary};
use crate::report::findings;
use crate::report::text::{self, inline};
use crate::report::{Kind, Report, Site, TestReport, Unbuilt, Verbosity, Verdict};
use annotate_snippets::{Group, Level};
use finding::{failed_at, shared};
use parts::whereabouts;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

pub use super::summary::closing;
pub use finding::plain;
pub(crate) use parts::{paragraph, with};
pub use parts::{paragraphs, warning};
pub use run::{ending, run};

/// The findings come last, where a reader of a long log looks first.
pub fn report(report: &Report, took: Option<Duration>) -> String {
    let lead = match Verbosity::Quiet.is_chosen() {
        true => String::new(),
        false => {
            summary::each_test(report)
                + &table(report)
                + &coverage::table(report)
                + &paragraphs(&summary::notes(report))
        }
    };
    lead + &unbuilt(&report.unbuilt) + &findings(report) + &closing(report, took)
}

/// The targets that do not build and are not accepted. Those with one reason stand together.
pub fn unbuilt(targets: &[Unbuilt]) -> String {
    let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for target in targets.iter().filter(|target| target.is_fatal()) {
        by_reason.entry((&target.package, &target.reason)).or_default().push(target);
    }
    let shown = by_reason.into_iter().map(|((package, reason), targets)| {
        let names = Vec::from_iter(targets.iter().map(|target| format!("`{}`", target.module))).join(", ");
        let title = Level::ERROR.with_name("unbuilt").primary_title(inline(&format!("{names} of {package}")));
        paragraph(with(with(Group::with_title(title), "did not build", reason), "help", &targets[0].advice()))
    });
    shown.collect()
}

impl Unbuilt {
    pub(crate) fn advice(&self) -> String {
        // A library's short name would accept its unit tests too.
        let in_full = self.id().module_names().pop().filter(|_| self.kind == Some(Kind::Doc));
        format!(
            "mend it, or add `[[accept]]` with `target = \"{}\"` and a `reason` to ndwasm.toml",
            in_full.as_ref().unwrap_or(&self.module)
        )
    }
}

/// Each cause, and each test that failed or hit a limit. Those that the earlier report has are only counted.
pub fn findings(report: &Report) -> String {
    let timing = TimingTable::of(report);
    let mut out = timing.words(report).map_or_else(String::new, |[title, rows, help]| {
        let title = Level::ERROR.with_name(Verdict::Flaky.name()).primary_title(title);
        paragraph(with(with(Group::with_title(title), "timing", &rows), "help", &help))
    });
    for mut group in findings::grouped(report) {
        if Verbosity::Verbose.is_chosen() {
            out.extend(group.iter().map(|it| shared(&[*it])));
            continue;
        }
        group.retain(|finding| !finding.test.known && !timing.stands_for(finding));
        if !group.is_empty() {
            out += &shared(&group);
        }
    }
    out
}

/// A test's findings in short, for while other tests are still being checked.
pub fn news(test: &TestReport) -> String {
    let site = |site: &Site| format!("{} {}: {}", site.factor, whereabouts(&site.frame), site.label);
    let causes =
        test.causes.iter().map(|cause| cause.sites.first().map_or_else(|| cause.summary.clone(), site));
    let lines =
        causes.chain(test.reason.iter().map(|reason| reason.lines().next().unwrap_or_default().to_owned()));
    let lines = String::from_iter(lines.map(|line| format!("  {}\n", inline(&text::cut(&line, 200)))));
    let at = failed_at(test).map(|location| format!(" at {}", inline(&location))).unwrap_or_default();
    format!("found {}: {}{at}\n{lines}", test.verdict.name(), test.full_name())
}

/// From `attribute`: for each test that made a choice, how each factor did alone.
fn table(report: &Report) -> String {
    let tests = report.tests.iter().filter(|test| test.verdict != Verdict::Deterministic);
    let rows: Vec<_> = tests.filter_map(|test| Some((test.full_name(), test.rates.as_ref()?))).collect();
    let Some(width) = rows.iter().map(|(name, _)| name.chars().count()).max() else { return String::new() };
    let mut out = "Worlds that disagreed when one factor deviated alone:\n".to_owned();
    for (name, rates) in rows {
        let cells = rates.iter().map(|(factor, rate)| format!("{factor} {}/{}", rate.disagreed, rate.runs));
        _ = writeln!(out, "  {name:width$}  {}", cells.collect::<Vec<_>>().join(", "));
    }
    out + "\n"
}
