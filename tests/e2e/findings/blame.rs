//! Causes name the right factor and the right line, however the test was built.

use crate::driver::{assert_has, items, json, json_in, marked, program, root, test, text};
use crate::fixtures::{manifest, package};
use serde_json::Value;
use std::collections::BTreeSet;

/// Each `flaky_` test has sites at exactly its `blame:` comments, and no `steady_` test is flaky.
pub fn assert_blamed(report: &Value, source: &str) {
    let source = std::fs::read_to_string(root(source)).unwrap();
    assert_ne!(items(&report["tests"]).len(), 0);
    for result in items(&report["tests"]) {
        let name = text(&result["name"]);
        if name.starts_with("steady_") {
            assert!(matches!(text(&result["verdict"]), "stable" | "deterministic"), "{result}");
            continue;
        }
        let body = source.lines().zip(1..).skip_while(|(line, _)| !line.contains(&format!("fn {name}(")));
        let body = body.take_while(|(line, _)| *line != "}");
        let marked = body.filter_map(|(line, number)| Some((line.split_once("// blame: ")?.1, number)));
        let sites = items(&result["causes"]).iter().flat_map(|cause| items(&cause["sites"]));
        let found = sites.map(|site| (text(&site["factor"]), site["line"].as_u64().unwrap()));
        let marked = BTreeSet::from_iter(marked);
        assert!(!marked.is_empty(), "{name} has no `blame:` comment");
        assert_eq!(BTreeSet::from_iter(found), marked, "{name}: {}", result["causes"][0]["summary"]);
    }
}

fn check(options: &str, more: &[&str]) -> Value {
    json(&[&["check", &program("blame", &format!("--test {options}"))], more].concat())
}

#[test]
fn the_guilty_line_is_named_in_every_kind_of_build() {
    let builds = ["-g", "-g -Copt-level=1", "-Cdebuginfo=line-tables-only -O -Csymbol-mangling-version=v0"];
    for (options, seed) in builds.into_iter().zip(["0", "1", "2"]) {
        assert_blamed(&check(options, &["--seed", seed]), "tests/guests/programs/blame.rs");
    }
}

#[test]
fn hash_keys_are_told_from_random_bytes_after_lto() {
    let report = check("-g -O -Clto", &["--filter", "map"]);
    assert_blamed(&report, "tests/guests/programs/blame.rs");
    assert_has(&report["notes"].to_string(), &["LTO"]);
}

#[test]
fn libraries_are_seen_through() {
    for profile in ["dev", "release"] {
        let report =
            json_in(&root("tests/guests/libraries"), &["attribute", "--profile", profile, "--runs", "600"]);
        assert_blamed(&report, "tests/guests/libraries/src/lib.rs");
        if profile == "dev" {
            let site = &test(&report, "flaky_tokio_task")["causes"][0]["sites"][0];
            assert_has(text(&site["label"]), &["`select!`"]);
            assert_eq!(site["spawned_at"]["line"], marked("tests/guests/libraries/src/lib.rs", "spawn"));
        }
    }
}

#[test]
fn a_cause_is_the_simplest_and_has_a_margin_only_where_there_is_one() {
    let report = check("-g", &["--filter", "flaky_"]);
    let summaries = [
        (
            "by_the_read_that_matters",
            "the date is Wednesday 18 May 2033; fails once the date reaches 2033-05-18",
        ),
        ("at_midnight_among_many_reads", "midnight passes between two reads of the clock"),
        ("on_sundays", "the date is Sunday 14 March 2027"),
        (
            "with_an_upper_bound_on_a_sleep",
            "the test is paused for 250 ms before a read of the clock; fails once paused for 250 ms",
        ),
    ];
    for (name, summary) in summaries {
        assert_eq!(test(&report, &format!("flaky_{name}"))["causes"][0]["summary"], summary);
    }
    assert_eq!(
        test(&report, "flaky_by_the_id_and_not_by_its_first_read")["causes"][0]["margin"],
        Value::Null
    );
}

#[test]
fn without_debug_information_there_are_factors_functions_and_a_hint() {
    let report = check("-Cstrip=debuginfo", &["--filter", "flaky_by_the_second_read"]);
    let site = &report["tests"][0]["causes"][0]["sites"][0];
    assert_eq!((&site["factor"], &site["line"]), (&"env".into(), &Value::Null));
    assert_eq!(site["function"], "blame::flaky_by_the_second_read_of_a_variable");
    assert_has(&report["notes"].to_string(), &["no debug information"]);
}

#[test]
fn a_stripped_module_degrades_with_a_note() {
    let report = check(
        "-Cstrip=symbols",
        &["--filter", "flaky_by_the_second_read", "--filter", "blocks_that_grow", "--runs", "50"],
    );
    assert_eq!(report["tests"][0]["causes"][0]["factors"][0], "env");
    assert_eq!(report["tests"][1]["verdict"], "stable");
    assert_has(&report["notes"].to_string(), &["names are stripped"]);
}

#[test]
fn moved_and_unaligned_blocks_break_no_sound_test() {
    let report = check("-g", &["--extreme", "--vary", "layout", "--filter", "steady_", "--runs", "40"]);
    assert_blamed(&report, "tests/guests/programs/blame.rs");
}

#[test]
fn a_timeout_that_a_coarse_clock_makes_late_is_shown_at_the_tests_call() {
    let library = "pub fn wait(time: std::time::Duration) {\n    std::thread::park_timeout(time);\n}";
    let source = "#[test] fn is_prompt() {
        let start = std::time::Instant::now();
        waits::wait(std::time::Duration::from_millis(350));
        assert_ne!(start.elapsed().as_millis(), 359);
    }";
    let directory =
        package(&[("Cargo.toml", &manifest("waits")), ("src/lib.rs", library), ("tests/it.rs", source)]);
    let report = json_in(directory.path(), &["check", "--vary=clock"]);
    let cause = &test(&report, "is_prompt")["causes"][0];
    assert_has(text(&cause["summary"]), &["in steps of"]);
    assert_eq!(cause["sites"][0]["file"], "tests/it.rs", "{cause}");
}

#[test]
fn a_delay_in_the_tests_closure_is_shown_there_and_not_in_the_pool_that_runs_it() {
    let library = "pub fn run<T: Send + 'static>(job: fn() -> T) -> T {
        std::thread::spawn(move || job()).join().unwrap()
    }";
    let source = "#[test] fn is_prompt() {
        let took = pool::run(|| {
            let start = std::time::Instant::now();
            start.elapsed()
        });
        assert!(took.as_millis() < 100);
    }";
    let directory =
        package(&[("Cargo.toml", &manifest("pool")), ("src/lib.rs", library), ("tests/it.rs", source)]);
    let report = json_in(directory.path(), &["check", "--vary=clock"]);
    let site = &test(&report, "is_prompt")["causes"][0]["sites"][0];
    assert_eq!((text(&site["file"]), &site["line"]), ("tests/it.rs", &4.into()), "{site}");
}
