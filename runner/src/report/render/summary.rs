//! The end of a human report: what was left out and why, and the counts.

use crate::report::share::Share;
use crate::report::{Kind, Report, Sensitivity, TestReport, Verbosity, Verdict};
use ndwasm_model::units::count;
use std::collections::BTreeMap;
use std::time::Duration;

/// This many tests are named in a note about several, which keeps the note to a few lines.
const MOST_NAMED: usize = 8;

/// An unsupported test may have failed for another reason than the refusal, so its name comes with the line where it failed.
fn name(test: &TestReport) -> String {
    match test.incident.as_ref().and_then(|incident| incident.location.as_ref()) {
        Some(location) if test.verdict == Verdict::Unsupported => {
            format!("{} (fails at {location})", test.full_name())
        }
        _ => test.full_name(),
    }
}

fn names(tests: &[&TestReport], most: usize) -> String {
    let names: Vec<_> = tests.iter().take(most).map(|test| name(test)).collect();
    let more = tests.len() - names.len();
    names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

/// With `--verbose`, a line for each test.
pub fn each_test(report: &Report) -> String {
    let line = |test: &TestReport| {
        let met = test
            .factors
            .iter()
            .filter(|(_, it)| **it != Sensitivity::Untouched)
            .map(|(factor, _)| format!(", {factor}"));
        format!(
            "{:13}  {} ({}{})\n",
            test.verdict.name(),
            test.full_name(),
            count(test.runs, "world"),
            String::from_iter(met)
        )
    };
    if Verbosity::Verbose.is_chosen() {
        report.tests.iter().map(line).collect::<String>() + "\n"
    } else {
        String::new()
    }
}

pub fn notes(report: &Report) -> Vec<String> {
    let mut notes = report.notes.clone();
    for target in report.unbuilt.iter().filter(|target| !target.is_fatal()) {
        let reason = target.accepted.as_deref().unwrap_or_default();
        notes.push(format!(
            "`{}` of {} does not build, which is accepted: {reason}",
            target.module, target.package
        ));
    }
    if !report.native_only.is_empty() {
        let names = Vec::from_iter(
            report.native_only.iter().take(MOST_NAMED).map(|id| format!("{}::{}", id.module, id.name)),
        );
        let more = if report.native_only.len() > MOST_NAMED { ", ..." } else { "" };
        let tests = count(report.native_only.len() as u64, "test");
        notes.push(format!("`cfg` leaves {tests} out of the WebAssembly build: {}{more}", names.join(", ")));
    }
    let mut unsupported: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for test in report.tests.iter().filter(|test| test.verdict == Verdict::Unsupported) {
        unsupported.entry(test.reason.as_deref().unwrap_or_default()).or_default().push(test);
    }
    for (why, tests) in unsupported {
        // The user asked for this list.
        let most = if why == TestReport::REMOVED { usize::MAX } else { MOST_NAMED };
        notes.push(format!("unsupported, since {why}: {}", names(&tests, most)));
    }
    let mut refused: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (why, test) in report.tests.iter().filter_map(|test| Some((test.refused.as_deref()?, test))) {
        refused.entry(why).or_default().push(test);
    }
    for (why, tests) in refused {
        notes.push(format!(
            "passes after a refusal, and may have skipped a part ({why}): {}",
            names(&tests, MOST_NAMED)
        ));
    }
    for (test, explored) in report.tests.iter().filter_map(|test| Some((test, test.exploration.as_ref()?))) {
        let lists = [
            ("nondeterministic actions", &explored.nondeterministic),
            ("never enabled, so not checked", &explored.never_taken),
            ("never did anything new when called twice, so could be `idempotent`", &explored.seem_idempotent),
            ("all that differed in some value, so could be `Opaque`", &explored.opaque_fields),
        ];
        let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
        let lists: String = lists.map(|(what, names)| format!("\n{what}: {}", names.join(", "))).collect();
        let end = test.reason.iter().filter(|_| test.incident.is_none() && test.verdict != Verdict::Fails);
        let lists = end.fold(lists, |lists, reason| format!("{lists}\n{reason}"));
        let tried = [(explored.sequences, "sequence"), (explored.steps, "step"), (test.runs, "run")];
        let [sequences, steps, runs] = tried.map(|(number, noun)| count(number, noun));
        notes.push(format!("{}: {sequences} of {steps} in all, in {runs}{lists}", test.full_name()));
    }
    let cut: Vec<_> = report.tests.iter().filter(|test| test.cut_short).collect();
    if let Some(fewest) = cut.iter().map(|test| test.runs).min() {
        let tests = count(cut.len() as u64, "test");
        notes.push(format!(
            "{} cut {tests} short, to as few as {fewest} worlds: {}",
            if report.interrupted { "the interruption or `--budget`" } else { "`--budget`" },
            names(&cut, MOST_NAMED)
        ));
    }
    notes
}

pub fn closing(report: &Report, took: Option<Duration>) -> String {
    let mut verdicts = BTreeMap::new();
    report.tests.iter().for_each(|test| *verdicts.entry(test.verdict).or_insert(0_u64) += 1);
    let words = |(verdict, number): (&Verdict, _)| {
        let tests = || report.tests.iter().filter(|test| test.verdict == *verdict);
        let excused = [
            (tests().filter(|it| it.accepted.is_some()).count(), "accepted"),
            (tests().filter(|it| it.known).count(), "in the earlier report"),
        ];
        let excused = excused
            .into_iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, why)| format!(" ({number} {why})"));
        format!("{number} {}{}", verdict.name(), String::from_iter(excused))
    };
    let counts: Vec<_> = verdicts.iter().map(words).collect();
    let counts = if counts.is_empty() { "nothing was checked".to_owned() } else { counts.join(", ") };
    let all = report.tests.len() as u64;
    let took = took.map(|took| format!(" in {:.1} s", took.as_secs_f64())).unwrap_or_default();
    let shard =
        report.shard.as_ref().map(|it| format!("shard {} of {}, ", it.number, it.count)).unwrap_or_default();
    let mut out = format!("{shard}{}{took}: {counts}\n", count(all, "test"));

    let share = Share::of(report);
    if report.from_cargo {
        let mut kinds = report.tests.iter().map(|it| it.kind).chain(report.unbuilt.iter().map(|it| it.kind));
        let has_doctests = kinds.any(|kind| kind == Some(Kind::Doc));
        out += &format!("{}{}\n", share.words(), if has_doctests { "" } else { "; no doctest was checked" });
    } else if !share.is_whole() {
        out += &format!("{}\n", share.words());
    }
    out.extend(report.shortfall().map(|words| words + "\n"));
    out
}
