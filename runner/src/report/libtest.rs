//! Renders a report as libtest would, for `cargo test` and nextest.

use super::text::inline;
use super::{ExitCode, Report, TestReport, Verdict, human};
use crate::world::units::count;
use std::fmt::Write;
use std::time::Duration;

fn is_skipped(test: &TestReport) -> bool {
    matches!(test.verdict, Verdict::Ignored | Verdict::Unsupported)
}

pub fn exit_code(report: &Report) -> ExitCode {
    if report.interrupted {
        ExitCode::Interrupted
    } else if report.tests.iter().any(TestReport::is_fatal) {
        ExitCode::TestsFailed
    } else {
        ExitCode::Success
    }
}

pub fn render(report: &Report, filtered_out: usize, took: Duration) -> String {
    let tests = &report.tests;
    let mut out = format!("\nrunning {}\n", count(tests.len() as u64, "test"));
    for test in tests {
        let result = match (test.verdict, &test.reason) {
            (Verdict::Unsupported, Some(reason)) => format!("ignored, unsupported: {reason}"),
            (Verdict::Ignored, Some(reason)) => format!("ignored, {reason}"),
            _ if is_skipped(test) => "ignored".to_owned(),
            _ if test.is_fatal() => "FAILED".to_owned(),
            _ => "ok".to_owned(),
        };
        _ = writeln!(out, "{}", inline(&format!("test {} ... {result}", test.name)));
    }
    out = out + "\n" + &human::findings(report) + &human::paragraphs(&report.notes);
    let failed: Vec<_> = tests.iter().filter(|test| test.is_fatal()).collect();
    if !failed.is_empty() {
        let names: String = failed.iter().map(|test| format!("    {}\n", inline(&test.name))).collect();
        _ = writeln!(out, "failures:\n{names}");
    }
    let skipped = tests.iter().filter(|test| is_skipped(test)).count();
    _ = writeln!(
        out,
        "test result: {}. {} passed; {} failed; {skipped} ignored; 0 measured; {filtered_out} filtered out; \
         finished in {:.2}s\n",
        if failed.is_empty() { "ok" } else { "FAILED" },
        tests.len() - failed.len() - skipped,
        failed.len(),
        took.as_secs_f64(),
    );
    out
}
