//! What a whole call costs.

use crate::measure::Figure::Seconds;
use crate::measure::Target::{Ahead, Within};
use crate::measure::{
    PLAIN, Row, Target, call, call_in, command, compile, ndwasm, package, scratch, seconds, write,
};
use crate::worlds::pure_tests;
use std::path::Path;

fn beside_nextest(measure: &str, directory: &Path, target: Target) -> Vec<Row> {
    let both = [ndwasm(&["check"]), command("cargo", &["nextest", "run", "--status-level=none"])];
    let [ours, theirs] = seconds(both.map(|command| call_in(directory, command))).map(Seconds);
    vec![Row { measure: measure.to_owned(), ours, peer: ("One `cargo nextest run`", theirs), target }]
}

pub fn semver() -> Vec<Row> {
    // Under the repository's own directory, Cargo would take it for a member of that workspace.
    let directory =
        crate::published::source(&std::env::temp_dir().join("ndwasm-speed"), "semver", "1.0.28").unwrap();
    beside_nextest("Warm `check` of semver 1.0.28", &directory, Within(1.0))
}

pub fn pure() -> Vec<Row> {
    beside_nextest(
        "Warm `check` of 3,000 pure tests",
        &package("pure", "lib.rs", &pure_tests(3_000), ""),
        Ahead(5.0),
    )
}

pub fn mount() -> Vec<Row> {
    let reads = "#[test] fn reads() { _ = std::fs::read(\"/data/7\"); _ = std::time::SystemTime::now(); }";
    let module = compile("reads.wasm", reads, &["--test", PLAIN]);
    std::fs::create_dir_all(scratch("empty")).unwrap();
    (0..100_000).for_each(|name| _ = write(&scratch("full").join(name.to_string()), "text"));
    let [ours, empty] = seconds(
        ["--dir=full::/data", "--dir=empty::/data"]
            .map(|mount| call(ndwasm(&["check", &module, mount, "--runs=5000"]))),
    )
    .map(Seconds);
    vec![Row {
        measure: "`check` with 100,000 files mounted, and one read".to_owned(),
        ours,
        peer: ("An empty mount", empty),
        target: Within(1.2),
    }]
}
