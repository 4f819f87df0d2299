//! What a report with many findings puts first.

use crate::driver::{assert_has, items, json_in, marked, ndwasm_in, paste, test, text};
use crate::fixtures::{manifest, package};
use crate::linux::runs::package_of;

const BOUNDS: &str = "#![cfg(test)] use std::time::Instant;
    #[test] fn a_loose() { assert!(Instant::now().elapsed().as_millis() < 900) }
    #[test] fn b_tight() { assert!(Instant::now().elapsed().as_millis() < 5) }
    #[test] fn c_middling() { assert!(Instant::now().elapsed().as_millis() < 100) }";

#[test]
fn timing_findings_are_one_table_and_only_the_tight_ones_are_in_full() {
    let directory = package(&[("Cargo.toml", &manifest("bounds")), ("src/lib.rs", BOUNDS)]);
    let done = ndwasm_in(directory.path(), &["check"]);
    let rows = done.stdout.lines().filter(|line| line.contains(" ms  bounds::"));
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split_whitespace()).join(" ")));
    let wanted = [
        "5 ms bounds::b_tight src/lib.rs:3",
        "100 ms bounds::c_middling src/lib.rs:4",
        "900 ms bounds::a_loose src/lib.rs:2",
    ];
    assert_eq!(rows, wanted, "{done:?}");
    assert_has(&done.stdout, &["`--max-pause`", "flaky: bounds::b_tight", "3 flaky"]);
    assert_eq!((done.code, done.stdout.matches("= replay:").count()), (1, 1));
    assert_eq!(ndwasm_in(directory.path(), &["check", "--verbose"]).stdout.matches("= replay:").count(), 3);
}

#[test]
fn a_lock_wrapper_is_shown_beneath_its_caller() {
    let package = package_of("wrappers", "");
    let report = json_in(&package, &["check", "--vary=schedule"]);
    let cause = |name| &test(&report, name)["causes"][0];
    for (name, kind) in [("through_a_wrapper", "wrapped"), ("in_a_function_that_only_sounds_like_one", "own")]
    {
        let lines =
            ["read", "write"].map(|it| marked("tests/guests/programs/wrappers.rs", &format!("{kind} {it}")));
        let sites = items(&cause(name)["sites"]);
        let is_right = |site: &serde_json::Value| lines.iter().any(|line| site["line"] == *line);
        assert!(!sites.is_empty() && sites.iter().all(is_right), "{sites:#?}");
    }
    let shown = ndwasm_in(&package, &["check", "--vary=schedule", "--filter=through"]).stdout;
    assert_has(&shown, &["= inside: wrappers::held at tests/wrappers.rs:7:"]);
    let traced = paste(&package, &format!("{} --trace", text(&cause("through_a_wrapper")["replay"])));
    assert_has(&traced.stdout, &[", from tests/wrappers.rs:"]);
}

#[test]
fn a_pause_inside_the_library_is_shown_at_the_test() {
    let library = "pub fn stopwatch() -> impl Fn() -> u128 { let start = std::time::Instant::now(); move || start.elapsed().as_millis() }";
    let source = "#[test] fn is_quick() {\n assert!(timed::stopwatch()() < 100) }";
    let directory =
        package(&[("Cargo.toml", &manifest("timed")), ("src/lib.rs", library), ("tests/it.rs", source)]);
    let shown = ndwasm_in(directory.path(), &["check"]).stdout;
    assert_has(&shown, &["--> tests/it.rs:2:", "= inside: timed::stopwatch"]);
}
