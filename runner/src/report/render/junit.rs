//! Renders a report as JUnit XML, in nextest's dialect.
//!
//! Many readers know only `failure`, `error` and `skipped`, so whatever fails the call is one of the first two.

use super::human;
use crate::report::findings::{self, ListedFinding};
use crate::report::text::{inline, shown};
use crate::report::{Report, TestId, TestReport, Unbuilt, Verdict};
use ndwasm_model::units::count;
use quick_junit::{FlakyOrRerun, NonSuccessKind, TestCase, TestCaseStatus, TestRerun, TestSuite};
use std::collections::BTreeMap;

pub fn render(report: &Report) -> String {
    let tests = report.tests.iter().map(|test| case(report, test));
    let unfinished = report
        .unfinished
        .iter()
        .map(|id| error(id, "interrupted", "the call was interrupted before this test got a verdict"));
    let mut suites: BTreeMap<String, Vec<TestCase>> = BTreeMap::new();
    for case in tests.chain(report.unbuilt.iter().map(unbuilt)).chain(unfinished).chain(whole_call(report)) {
        suites.entry(case.classname.as_deref().unwrap_or_default().to_owned()).or_default().push(case);
    }
    let mut junit = quick_junit::Report::new("ndwasm");
    for (name, cases) in suites {
        let mut suite = TestSuite::new(name);
        suite.add_test_cases(cases);
        junit.add_test_suite(suite);
    }
    junit.to_string().expect("writing to memory cannot fail")
}

fn named(id: &TestId, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(inline(&id.name), status);
    case.set_classname(inline(&id.suite()));
    case
}

fn error(id: &TestId, kind: &str, message: &str) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_type(kind).set_message(inline(message));
    named(id, status)
}

fn unbuilt(target: &Unbuilt) -> TestCase {
    let message = format!("`{}` does not build: {}", target.module, target.reason);
    let Some(reason) = &target.accepted else { return error(&target.id(), "unbuilt", &message) };
    let mut status = TestCaseStatus::skipped();
    status.set_type("unbuilt").set_message(inline(&format!("accepted, since {reason}: {message}")));
    named(&target.id(), status)
}

/// The reasons for failing the call that belong to no single test.
fn whole_call(report: &Report) -> Option<TestCase> {
    let id =
        |name: &str| TestId { package: None, kind: None, module: "ndwasm".to_owned(), name: name.to_owned() };
    if report.interrupted {
        return Some(error(
            &id("(interrupted)"),
            "interrupted",
            "the call was interrupted, so this report is not whole",
        ));
    }
    let has_no_other_sign = report.exit_code() == crate::report::exit::ExitCode::NothingChecked
        && !report.unbuilt.iter().any(Unbuilt::is_fatal);
    let words =
        report.shortfall().or_else(|| has_no_other_sign.then(|| "no test could be checked".to_owned()))?;
    Some(error(&id("(checked)"), "unchecked", &words))
}

fn case(report: &Report, test: &TestReport) -> TestCase {
    let found = findings::of_test(0, test);
    let cut_by = if report.interrupted { "the interruption" } else { "`--budget`" };
    let cut_short =
        test.cut_short.then(|| format!("cut short by {cut_by}, after {}", count(test.runs, "world")));
    let mut status = match test.verdict {
        Verdict::Flaky | Verdict::Fails if test.is_fatal() => {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
        Verdict::Limit if test.is_fatal() => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Stable | Verdict::Deterministic if report.interrupted && test.cut_short => {
            TestCaseStatus::skipped()
        }
        Verdict::Flaky | Verdict::Stable | Verdict::Deterministic => TestCaseStatus::success(),
        _ => TestCaseStatus::skipped(),
    };
    let summary =
        found.first().map(|first| first.summary()).or(test.reason.as_deref()).or(cut_short.as_deref());
    let lead = if test.known { "in the earlier report: " } else { "" };
    status
        .set_type(test.verdict.name())
        .set_message(inline(&format!("{lead}{}", summary.unwrap_or_default())));
    if !found.is_empty() {
        status.set_description(Vec::from_iter(found.iter().copied().map(human::plain)).join("\n\n"));
    }
    if test.verdict == Verdict::Flaky {
        status.add_reruns(found.into_iter().map(rerun)).set_rerun_kind(FlakyOrRerun::Flaky);
    }
    let mut case = named(&test.id(), status);
    case.add_property(("verdict", test.verdict.name()))
        .add_property(("runs".to_owned(), test.runs.to_string()));
    if let Some(words) = cut_short {
        case.add_property(("cut_short", "true")).set_system_out(words);
    }
    if let Some(incident) = &test.incident {
        case.set_system_out(shown(&incident.stdout)).set_system_err(shown(&incident.stderr));
    }
    case
}

/// This becomes a `flakyFailure`.
fn rerun(finding: ListedFinding) -> TestRerun {
    let mut rerun = TestRerun::new(NonSuccessKind::Failure);
    rerun
        .set_type(finding.rule())
        .set_message(inline(finding.summary()))
        .set_description(human::plain(finding));
    rerun
}
