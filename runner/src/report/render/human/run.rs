//! The report of one run, from `replay` or `run`.

use super::parts::{first_lines, paragraph, place, with, with_backtrace, with_turns};
use crate::report::render::strace;
use crate::report::text::{self, inline};
use crate::report::{ObservedValue, Outcome, RunReport};
use annotate_snippets::{Group, Level};
use ndwasm_model::Trace;
use ndwasm_model::units::count;
use std::fmt::Write;

/// This is printed after the guest's own output.
pub fn run(report: &RunReport) -> String {
    let mut out = String::new();
    for ObservedValue { step, name, value } in &report.observed {
        _ = writeln!(out, "{}", inline(&text::cut(&format!("step {step}: {name} = {value}"), 400)));
    }
    if let Some(trace) = &report.trace {
        let places: Vec<_> = trace
            .iter()
            .map(|it| place(&it.frame).or(it.frame.function.clone()).unwrap_or_default())
            .collect();
        let width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);
        let first = if trace.len() == Trace::LONGEST { "The first " } else { "" };
        _ = writeln!(out, "{first}{}, with * on each that deviates:", count(trace.len() as u64, "choice"));
        for (choice, place) in trace.iter().zip(places) {
            let callers =
                choice.callers.iter().filter_map(self::place).map(|place| format!(", from {place}"));
            let mark = if choice.deviates { '*' } else { ' ' };
            _ = writeln!(
                out,
                "{}",
                inline(&format!(
                    "{mark} {:6}  {place:width$}  {}{}",
                    choice.factor,
                    choice.answer,
                    String::from_iter(callers)
                ))
            );
        }
        out.push('\n');
    }
    report.strace.iter().for_each(|calls| out += &(strace::calls(calls) + "\n"));
    out + &ending(report)
}

/// How a run ended, and in which world.
pub fn ending(report: &RunReport) -> String {
    let (level, name, reason) = match report.outcome {
        Outcome::Pass => (Level::NOTE, "passes", ""),
        Outcome::Fail => (Level::ERROR, "fails", "fails with"),
        Outcome::Limit => (Level::ERROR, "limit", "stopped"),
        Outcome::Unsupported => (Level::WARNING, "unsupported", "stopped"),
    };
    let title = inline(&format!("{}::{}", report.module, report.name));
    let mut group = Group::with_title(level.with_name(name).primary_title(title));
    let world =
        if report.deviations.is_empty() { "the baseline".to_owned() } else { report.deviations.join("\n") };
    group = with(group, "world", &first_lines(&world));
    if !report.unreached.is_empty() {
        group = with(group, "never reached", &first_lines(&report.unreached.join("\n")));
    }
    if let Some(words) = &report.reason {
        group = with(group, reason, &first_lines(words));
    }
    group = with_turns(group, "blocked", &report.blocked);
    if report.guest_exit_code.is_none() && report.blocked.is_empty() {
        group = with_backtrace(group, &report.stack);
    }
    if let Some(steps) = report.verified {
        group = with(
            group,
            "verified",
            &format!("a second run had the same memory in {}", count(steps as u64, "comparison")),
        );
    }
    paragraph(with(group, "digest", &report.digest)).trim_end().to_owned() + "\n"
}
