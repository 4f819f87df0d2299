//! What one world costs.

use crate::measure::{call, cargo, check, guest, seconds};
use crate::row::Figure::{Rate, Seconds};
use crate::row::Row;
use crate::row::Target::{Ahead, Within};
use std::path::Path;

/// Sound tests of the corpus that each make a choice, so that every world is really run.
const SMALL: [(&str, &str); 4] = [
    ("clock", "ticket_counts_down_from_purchase"),
    ("hash", "every_class_appears_once"),
    ("random", "serial_value_survives_encoding"),
    ("env", "price_pads_the_cents"),
];
const STRESS_COUNT: u64 = 200;

/// The runs a second of these tests, each with its target, for the whole of each command.
fn beside_stress(measure: &str, package: &Path, tests: &[(&str, &str)], worlds: u64, times: f64) -> Row {
    let mut ours = check(package, &["--jobs=2", &format!("--runs={worlds}")]);
    let mut theirs = cargo(
        package,
        &["nextest", "run", "--status-level=none", "-j2", &format!("--stress-count={STRESS_COUNT}")],
    );
    for (target, name) in tests {
        ours.args([format!("--test={target}"), format!("--filter={name}")]);
        theirs.args([&format!("--test={target}"), *name]);
    }
    let [ours, theirs] = seconds([ours, theirs].map(call));
    let rate = |runs: u64, seconds: f64| Rate((runs * tests.len() as u64) as f64 / seconds);
    Row {
        measure: format!("Worlds a second, {measure}"),
        ours: rate(worlds, ours),
        peer: ("`cargo nextest run --stress-count`", rate(STRESS_COUNT, theirs)),
        target: Ahead(times),
    }
}

pub fn small_tests() -> Vec<Row> {
    vec![beside_stress("small tests", &guest("corpus"), &SMALL, 50_000, 300.0)]
}

pub fn of_each_kind() -> Vec<Row> {
    let kinds = [
        ("a loopback TCP test", "over_tcp", 50_000, 100.0),
        ("a multi-thread tokio test", "on_tokio", 8_000, 15.0),
        ("a rayon test", "on_rayon", 8_000, 15.0),
        ("a test with a child process", "with_a_child", 8_000, 15.0),
    ];
    let row = |(measure, name, worlds, times)| {
        beside_stress(measure, &guest("speed"), &[("kinds", name)], worlds, times)
    };
    kinds.map(row).into()
}

/// Each side's time is that of a call with much to compute, less that of a call with nothing.
pub fn computing() -> Vec<Row> {
    let package = &guest("speed");
    let ours =
        || check(package, &["--test=kinds", "--filter=computes", "--runs=1", "--fix=order", "--env=ROUNDS"]);
    let native = || cargo(package, &["test", "--test=kinds", "computes"]);
    let calls = [(ours(), "0"), (ours(), "400000"), (native(), "0"), (native(), "400000")];
    let [our_idle, ours, their_idle, theirs] = seconds(calls.map(|(mut command, rounds)| {
        command.env("ROUNDS", rounds);
        call(command)
    }));
    let [ours, theirs] = [ours - our_idle, theirs - their_idle].map(Seconds);
    vec![Row {
        measure: "One run of a CPU-bound debug test".to_owned(),
        ours,
        peer: ("Native", theirs),
        target: Within(1.5),
    }]
}
