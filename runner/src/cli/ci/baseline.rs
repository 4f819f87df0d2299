//! Reads earlier reports, and tells which findings one of them already had.

use crate::cli::Error;
use crate::cli::files::read_bounded;
use crate::report::{FORMAT, Report, TestReport, Verdict, text};
use std::collections::HashMap;
use std::path::Path;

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

pub fn mark_known(report: &mut Report, baseline: &Report) {
    let mut earlier: HashMap<_, Vec<_>> = HashMap::new();
    baseline.tests.iter().for_each(|it| {
        earlier.entry((it.package.clone(), it.module.clone(), it.name.clone())).or_default().push(it)
    });
    for test in report.tests.iter_mut().filter(|test| test.accepted.is_none()) {
        let same = earlier.get(&(test.package.clone(), test.module.clone(), test.name.clone()));
        test.known = matches!(test.verdict, Verdict::Flaky | Verdict::Fails | Verdict::Limit)
            && same.into_iter().flatten().any(|it| is_covered(test, it));
    }
}
