//! Reads earlier reports, and tells which findings one of them already had.

use super::files::read_bounded;
use crate::engine::session::error::Error;
use crate::report::{FORMAT, Kind, Report, TestId, TestReport, text};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

/// A report is read into memory whole, so a wrong file must not be of any size.
const LARGEST: u64 = 1 << 30;

pub fn read_report(path: &Path) -> Result<Report, Error> {
    #[derive(serde::Deserialize)]
    struct Head {
        format: u32,
    }

    let bytes = read_bounded(path, "REPORT", LARGEST)?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let problem = match serde_json::from_slice(bytes).map(|Head { format }| format) {
        Ok(format) if format > FORMAT => {
            format!("it is a report in format {format}, of a later ndwasm\nhelp: update ndwasm")
        }
        _ => match serde_json::from_slice(bytes) {
            Ok(report) => return Ok(report),
            Err(error) => format!(
                "it is no JSON report of tests ({})\nhelp: make one with `ndwasm check --format json --output FILE`",
                text::cut(&error.to_string(), 200)
            ),
        },
    };
    Err(Error::File { path: path.to_owned(), problem })
}

/// Lines move with every edit, so a cause is known by its test, its factors and its harness's action.
fn is_covered(test: &TestReport, earlier: &TestReport) -> bool {
    let was_seen = |cause: &crate::report::Cause| {
        let alike = || earlier.causes.iter().filter(|it| it.action == cause.action);
        alike().next().is_some()
            && cause.factors.iter().all(|factor| alike().any(|it| it.factors.contains(factor)))
    };
    test.verdict == earlier.verdict && test.causes.iter().all(was_seen)
}

/// An older report has no kinds. Where a library and a binary have a test of one name, the files of its sites tell
/// which one it means.
fn is_of(test: &TestReport, earlier: &TestReport, is_alone: bool) -> bool {
    let files = |test: &TestReport| {
        let sites = test.causes.iter().flat_map(|cause| &cause.sites).map(|site| &site.frame);
        let frames = sites.chain(test.incident.iter().flat_map(|incident| &incident.stack));
        BTreeSet::from_iter(frames.filter(|frame| frame.own).filter_map(|frame| frame.file.clone()))
    };
    match earlier.kind {
        Some(_) => earlier.kind == test.kind,
        None => is_alone || files(test).is_subset(&files(earlier)),
    }
}

/// A doctest's identity without the line in its name, which is the same for all doctests of one item.
fn item_of(test: &TestReport) -> Option<TestId> {
    let (item, _) = test.name.rsplit_once("(line ").filter(|_| test.kind == Some(Kind::Doc))?;
    Some(TestId { name: item.to_owned(), ..test.id() })
}

/// Marks the findings of doctests that have moved. Each earlier finding of an item excuses one of its present ones.
fn mark_moved(report: &mut Report, earlier_report: &Report) {
    let known = BTreeSet::from_iter(report.tests.iter().filter(|it| it.known).map(TestReport::id));
    let mut left = Vec::from_iter(
        earlier_report.tests.iter().filter(|it| it.verdict.is_finding() && !known.contains(&it.id())),
    );
    for test in
        report.tests.iter_mut().filter(|it| it.verdict.is_finding() && !it.known && it.accepted.is_none())
    {
        let Some(item) = item_of(test) else { continue };
        let same = left.iter().position(|it| item_of(it).as_ref() == Some(&item) && is_covered(test, it));
        test.known = same.map(|index| left.remove(index)).is_some();
    }
}

pub fn mark_known(report: &mut Report, earlier_report: &Report) {
    let key = |test: &TestReport| TestId { kind: None, ..test.id() };
    let (mut earlier, mut counts) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, usize>::new());
    earlier_report.tests.iter().for_each(|test| earlier.entry(key(test)).or_default().push(test));
    report.tests.iter().for_each(|test| *counts.entry(key(test)).or_default() += 1);
    for test in report.tests.iter_mut().filter(|test| test.accepted.is_none()) {
        let same = earlier.get(&key(test)).map_or(&[][..], Vec::as_slice);
        let is_alone = same.len() == 1 && counts[&key(test)] == 1;
        test.known = test.verdict.is_finding()
            && same.iter().any(|it| is_of(test, it, is_alone) && is_covered(test, it));
    }
    mark_moved(report, earlier_report);
}
