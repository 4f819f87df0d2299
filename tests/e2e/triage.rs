//! What a report with many findings puts first.

use crate::driver::{assert_has, ndwasm_in};
use crate::fixtures::{manifest, package};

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
