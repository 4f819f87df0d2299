//! Renders a report as JUnit XML, in nextest's dialect.

use super::findings::{self, Finding};
use super::text::{inline, shown};
use super::{Report, TestReport, Verdict, human};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestRerun, TestSuite};

pub fn render(report: &Report) -> String {
    let mut junit = quick_junit::Report::new("ndwasm");
    for tests in report.tests.chunk_by(|one, other| suite_name(one) == suite_name(other)) {
        let mut suite = TestSuite::new(suite_name(&tests[0]));
        suite.add_test_cases(tests.iter().map(case));
        junit.add_test_suite(suite);
    }
    junit.to_string().expect("writing to memory cannot fail")
}

fn suite_name(test: &TestReport) -> String {
    let package = test.package.as_ref().filter(|package| **package != test.module);
    inline(&package.map_or(test.module.clone(), |package| format!("{package}::{}", test.module)))
}

fn case(test: &TestReport) -> TestCase {
    let found = findings::of_test(0, test);
    let mut status = match test.verdict {
        Verdict::Flaky | Verdict::Stable | Verdict::Deterministic => TestCaseStatus::success(),
        Verdict::Fails if test.is_fatal() => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Limit if test.is_fatal() => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::skipped(),
    };
    if test.verdict == Verdict::Flaky {
        status.add_reruns(found.iter().copied().map(rerun));
    } else {
        let summary =
            found.first().map(|first| first.summary()).or(test.reason.as_deref()).unwrap_or_default();
        let lead = if test.known { "in the baseline: " } else { "" };
        status.set_type(test.verdict.name()).set_message(inline(&format!("{lead}{summary}")));
        if !found.is_empty() {
            status.set_description(Vec::from_iter(found.into_iter().map(human::plain)).join("\n\n"));
        }
    }
    let mut case = TestCase::new(inline(&test.name), status);
    case.set_classname(suite_name(test)).add_property(("verdict", test.verdict.name()));
    case.add_property(("runs".to_owned(), test.runs.to_string()));
    if let Some(incident) = &test.incident {
        case.set_system_out(shown(&incident.stdout)).set_system_err(shown(&incident.stderr));
    }
    case
}

/// On a test that passes, this is a `flakyFailure`.
fn rerun(finding: Finding) -> TestRerun {
    let mut rerun = TestRerun::new(NonSuccessKind::Failure);
    rerun
        .set_type(finding.rule())
        .set_message(inline(finding.summary()))
        .set_description(human::plain(finding));
    rerun
}
