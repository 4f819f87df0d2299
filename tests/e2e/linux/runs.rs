//! How tests run on the Linux target: its test runner, its stacks and threads, and the lines that it blames.

use crate::driver::{
    NDWASM, assert_has, command, finish, items, json_in, marked, ndwasm_in, root, scratch, test, text,
};
use crate::findings::blame::assert_blamed;
use crate::fixtures::{manifest, package};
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
    let report = check("runner_on_linux", "", &["--runs", "24"]);
    assert_eq!(items(&report["tests"]).len(), 39);
    assert_named_verdicts(&report);
    for (name, site, message) in [
        ("fails_in_a_joined_thread", "joined", "in the worker"),
        ("fails_with_its_own_panic_beside_a_harmless_one", "own", "Any"),
        ("fails_after_resuming", "resumed", "first thrown here"),
    ] {
        let line = marked("tests/guests/programs/runner_on_linux.rs", site);
        assert_has(&test(&report, name).to_string(), &[message, &format!("runner_on_linux.rs:{line}:")]);
    }
    assert_has(text(&test(&report, "unsupported_for_a_wrong_declaration")["reason"]), &["`getppid`"]);
    assert_has(text(&test(&report, "steady_without_the_program_that_it_wants")["refused"]), &["it starts `"]);
    assert_has(
        text(&test(&report, "unsupported_for_an_exit_before_its_end")["reason"]),
        &["exits with code 0"],
    );
    assert_has(&test(&report, "fails_by_a_signal").to_string(), &["it was killed by SIGTERM"]);
    for result in items(&report["tests"]) {
        let (name, said) = (text(&result["name"]), result.to_string());
        let is_fault =
            name.starts_with("fails") && ["through_", "constant"].iter().any(|kind| name.contains(kind));
        assert_eq!(is_fault, said.contains("segmentation fault"), "{result}");
        assert_eq!(name.contains("free_twice"), said.contains("double free"), "{result}");
    }
    let frames = items(&test(&report, "fails_to_read_through_null")["stack"]);
    assert_eq!(frames[0]["line"], marked("tests/guests/programs/runner_on_linux.rs", "null"));
    let in_some_worlds = test(&report, "steady_with_a_function_that_is_missing_in_some_worlds");
    assert_has(text(&in_some_worlds["refused"]), &["`getppid`"]);
    // The runner's frames, and the generated `main` beyond them, are no part of a test's stack.
    assert!(!report.to_string().contains("runner_on_linux::main"));
}

#[cfg(unix)]
#[test]
fn the_form_for_threads_is_compiled_only_for_a_test_that_needs_what_the_other_lacks() {
    let source = r#"#![feature(test)]
        extern crate test;
        #[test] #[should_panic] fn usual() { panic!("{:?}", std::collections::HashMap::from([(1.to_string(), 1_u32)])) }
        #[test] fn enters_libtest() { test::test_main(&["", "--list"].map(String::from), Vec::new(), None) }"#;
    let directory = package(&[("Cargo.toml", &manifest("small")), ("src/lib.rs", source)]);
    let (cache, sysroots) = (directory.path().join("cache"), scratch("cache/sysroots"));
    [&cache, &sysroots].into_iter().for_each(|it| std::fs::create_dir_all(it).unwrap());
    std::os::unix::fs::symlink(sysroots, cache.join("sysroots")).unwrap();
    for (name, forms) in [("usual", 1), ("enters_libtest", 2)] {
        let mut check = command(NDWASM);
        check.current_dir(directory.path()).env("NDWASM_CACHE_DIR", &cache).env("RUSTC_BOOTSTRAP", "1");
        let done = finish(check.args(["check", "--runs=20", "--fix=order", "--filter", name]));
        assert_has(&done.stdout, &["checked 1 of 1"]);
        let entries = std::fs::read_dir(cache.join("code")).unwrap().map(|it| it.unwrap().path());
        assert_eq!(
            (done.code, entries.filter(|it| it.extension().is_none()).count()),
            (0, forms),
            "{done:?}"
        );
    }
}

#[test]
fn no_function_has_the_address_that_ignores_a_signal() {
    let report = check("first_handler", "", &["--runs", "1"]);
    assert_eq!(items(&report["tests"]).len(), 1);
    assert_named_verdicts(&report);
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

pub fn assert_named_verdicts(report: &Value) {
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

#[test]
fn an_sdk_that_does_not_know_the_target_is_refused() {
    let files = [
        (
            "Cargo.toml",
            "[package]\nname = \"user\"\n[dependencies]\nndwasm-guest.path = \"sdk\"\n[workspace]",
        ),
        ("src/lib.rs", "extern crate ndwasm_guest; #[test] fn observes() {}"),
        ("sdk/Cargo.toml", "[package]\nname = \"ndwasm-guest\""),
        ("sdk/src/lib.rs", "mod host;"),
        ("sdk/src/host.rs", "#[cfg(target_family = \"wasm\")] fn call() {}"),
    ];
    let done = ndwasm_in(package(&files).path(), &["check"]);
    assert_eq!(done.code, 4, "{done:?}");
    assert_has(&(done.stdout + &done.stderr), &["older than the Linux target"]);
}

#[test]
fn a_file_beside_the_package_is_refused_until_it_is_mounted() {
    let source = r#"use std::fs;
        #[test] fn reads() { fs::read("../fixtures/input").unwrap(); }
        #[test] fn skips() { assert!(fs::read_dir("../fixtures").into_iter().flatten().count() < 9) }
        #[test] fn misses_its_own() { fs::read("src/../absent").unwrap(); }
        #[test] fn makes_one() { fs::write("../made", "").and(fs::remove_file("../made")).unwrap() }"#;
    let files = [("own/Cargo.toml", &*manifest("own")), ("own/src/lib.rs", source), ("fixtures/input", "")];
    let directory = package(&files);
    let check = |options: &[&str]| {
        json_in(&directory.path().join("own"), &[&["check", "--runs=9"], options].concat())
    };
    let report = check(&[]);
    assert_eq!(test(&report, "reads")["verdict"], "unsupported");
    assert_has(text(&test(&report, "skips")["refused"]), &["outside the mounted directories", "`--dir`"]);
    assert_eq!(test(&report, "misses_its_own")["verdict"], "fails");
    assert!(test(&report, "makes_one")["refused"].is_null(), "{report:#}");
    let report = check(&["--dir=../fixtures"]);
    assert!(
        test(&report, "reads")["reason"].is_null() && test(&report, "skips")["refused"].is_null(),
        "{report:#}"
    );
}
