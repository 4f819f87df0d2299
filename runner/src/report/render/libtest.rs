//! Renders a report as libtest would, for `cargo test` and nextest.

use super::human;
use crate::report::text::inline;
use crate::report::{ExitCode, Report, TestReport, Verdict, findings};
use ndwasm_model::units::count;
use serde_json::json;
use std::fmt::Write;
use std::time::Duration;

fn is_skipped(test: &TestReport) -> bool {
    matches!(test.verdict, Verdict::Ignored | Verdict::Unsupported)
}

/// Where only the exit code is read, as under nextest and rustdoc, there is no way to say that a test was skipped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    OfOutput,
    OfExitCode,
}

impl Reader {
    fn fails(self, test: &TestReport) -> bool {
        test.is_fatal() || (self == Reader::OfExitCode && is_skipped(test))
    }

    fn skips(self, test: &TestReport) -> bool {
        is_skipped(test) && !self.fails(test)
    }

    /// How many tests passed, failed and were skipped.
    fn counts(self, report: &Report) -> [usize; 3] {
        let [failed, skipped] = [Reader::fails, Reader::skips]
            .map(|is| report.tests.iter().filter(|test| is(self, test)).count());
        [report.tests.len() - failed - skipped, failed, skipped]
    }
}

pub fn exit_code(report: &Report, reader: Reader) -> ExitCode {
    if report.interrupted {
        ExitCode::Interrupted
    } else if report.tests.iter().any(|test| reader.fails(test)) {
        ExitCode::TestsFailed
    } else {
        ExitCode::Success
    }
}

/// libtest's `--format json`: one event a line.
pub fn render_events(report: &Report, reader: Reader, filtered_out: usize, took: Duration) -> String {
    let [passed, failed, ignored] = reader.counts(report);
    let mut events = vec![json!({ "type": "suite", "event": "started", "test_count": report.tests.len() })];
    for test in &report.tests {
        events.push(json!({ "type": "test", "event": "started", "name": test.name }));
        let found = findings::of_test(0, test).into_iter().map(human::plain);
        let said =
            Some(Vec::from_iter(found).join("\n\n")).filter(|it| !it.is_empty()).or(test.reason.clone());
        events.push(match (reader.fails(test), reader.skips(test)) {
            (true, _) => json!({ "type": "test", "event": "failed", "name": test.name, "stdout": said }),
            (_, true) => json!({ "type": "test", "event": "ignored", "name": test.name, "message": said }),
            _ => json!({ "type": "test", "event": "ok", "name": test.name }),
        });
    }
    events.push(json!({
        "type": "suite", "event": if failed == 0 { "ok" } else { "failed" }, "passed": passed, "failed": failed,
        "ignored": ignored, "measured": 0, "filtered_out": filtered_out, "exec_time": took.as_secs_f64(),
    }));
    events.iter().map(|event| super::json::safe(&event.to_string())).collect()
}

pub fn render(report: &Report, reader: Reader, filtered_out: usize, took: Duration) -> String {
    let tests = &report.tests;
    let mut out = format!("\nrunning {}\n", count(tests.len() as u64, "test"));
    for test in tests {
        let result = match (test.verdict, &test.reason) {
            (Verdict::Unsupported, Some(reason)) if reader.fails(test) => {
                format!("FAILED, unsupported: {reason}")
            }
            _ if reader.fails(test) => "FAILED".to_owned(),
            (Verdict::Unsupported, Some(reason)) => format!("ignored, unsupported: {reason}"),
            (Verdict::Ignored, Some(reason)) => format!("ignored, {reason}"),
            _ if is_skipped(test) => "ignored".to_owned(),
            _ => "ok".to_owned(),
        };
        _ = writeln!(out, "{}", inline(&format!("test {} ... {result}", test.name)));
    }
    out = out + "\n" + &human::findings(report) + &human::paragraphs(&report.notes);
    let failed: Vec<_> = tests.iter().filter(|test| reader.fails(test)).collect();
    if !failed.is_empty() {
        let names: String = failed.iter().map(|test| format!("    {}\n", inline(&test.name))).collect();
        _ = writeln!(out, "failures:\n{names}");
    }
    let [passed, _, skipped] = reader.counts(report);
    _ = writeln!(
        out,
        "test result: {}. {passed} passed; {} failed; {skipped} ignored; 0 measured; {filtered_out} filtered out; \
         finished in {:.2}s\n",
        if failed.is_empty() { "ok" } else { "FAILED" },
        failed.len(),
        took.as_secs_f64(),
    );
    out
}
