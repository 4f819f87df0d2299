//! How tests run on the Linux target: its test runner, its stacks and threads, and the lines that it blames.

use crate::blame::assert_blamed;
use crate::driver::{assert_has, items, json_in, marked, root, scratch, test, text};
use serde_json::Value;
use std::path::PathBuf;

/// A package whose one test file is `tests/guests/programs/NAME.rs`, and whose manifest ends with `profile`.
pub fn package_of(name: &str, profile: &str) -> PathBuf {
    let package = scratch(&format!("linux-{name}-{}", profile.len()));
    std::fs::create_dir_all(package.join("tests")).unwrap();
    let manifest = format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n[workspace]\n{profile}");
    std::fs::write(package.join("Cargo.toml"), manifest).unwrap();
    std::fs::copy(
        root(&format!("tests/guests/programs/{name}.rs")),
        package.join(format!("tests/{name}.rs")),
    )
    .unwrap();
    package
}

fn check(name: &str, profile: &str, options: &[&str]) -> Value {
    json_in(&package_of(name, profile), &[&["check"], options].concat())
}

#[test]
fn each_test_ends_as_it_does_under_libtest() {
    let report = check("runner_on_linux", "", &["--runs", "12"]);
    assert_eq!(items(&report["tests"]).len(), 13);
    assert_named_verdicts(&report);
    for (name, site, message) in [
        ("fails_in_a_joined_thread", "joined", "in the worker"),
        ("fails_after_resuming", "resumed", "first thrown here"),
    ] {
        let line = marked("tests/guests/programs/runner_on_linux.rs", site);
        assert_has(
            &test(&report, name)["incident"].to_string(),
            &[message, &format!("runner_on_linux.rs:{line}:")],
        );
    }
    assert_has(text(&test(&report, "unsupported_for_a_wrong_declaration")["reason"]), &["`getppid`"]);
    // The runner's frames, and the generated `main` beyond them, are no part of a test's stack.
    assert!(!report.to_string().contains("runner_on_linux::main"));
}

#[test]
fn stacks_and_memory_have_limits_and_short_lived_threads_none() {
    let report = check("heavy_on_linux", "", &["--runs", "2", "--fix", "order"]);
    assert_named_verdicts(&report);
    for (name, said) in [
        ("a_threads_stack", "stack of 64 KiB"),
        ("the_main_stack", "stack of 8 MiB"),
        ("memory", "--max-memory"),
    ] {
        assert_has(&test(&report, &format!("limit_of_{name}")).to_string(), &[said]);
    }
}

fn assert_named_verdicts(report: &Value) {
    for result in items(&report["tests"]) {
        let verdict = text(&result["verdict"]);
        let start = if matches!(verdict, "stable" | "deterministic") { "steady" } else { verdict };
        assert!(text(&result["name"]).starts_with(start), "{result}");
    }
}

#[test]
fn the_guilty_line_is_named_with_and_without_optimisation() {
    for profile in ["", "[profile.dev]\nopt-level = 3\nlto = true\n"] {
        assert_blamed(&check("blame", profile, &[]), "tests/guests/programs/blame.rs");
    }
}

#[test]
fn a_dependency_that_is_optimised_loses_no_factor() {
    let options = ["attribute", "--runs", "600", "--profile", "optimised-dependencies"];
    assert_blamed(&json_in(&root("tests/guests/libraries"), &options), "tests/guests/libraries/src/lib.rs");
}
