//! Package, kind of target, module and name tell one test from every other, wherever a test is named.

use crate::driver::{assert_has, assert_refused, items, json_in, ndwasm_in, paste, text};
use crate::fixtures::{manifest, package};
use serde_json::Value;
use std::fs;
use tempfile::TempDir;

const PASSES: &str = "#[test] fn works() {}\n";
const FLAKY: &str = "#[test] fn works() { assert!(std::env::var_os(\"CI\").is_none()) }\n";

fn library_and_binary() -> TempDir {
    package(&[
        ("Cargo.toml", &manifest("shop")),
        ("src/lib.rs", FLAKY),
        ("src/main.rs", &format!("{PASSES}fn main() {{}}")),
    ])
}

fn break_binary(directory: &TempDir) {
    fs::write(directory.path().join("src/main.rs"), format!("{FLAKY}fn main() {{}}")).unwrap();
}

#[test]
fn an_earlier_report_tells_a_binary_from_its_library_even_without_kinds() {
    let directory = library_and_binary();
    let mut report = json_in(directory.path(), &["check"]);
    fs::write(directory.path().join("new.json"), report.to_string()).unwrap();
    let kinds = report["tests"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .map(|it| it.as_object_mut().unwrap().remove("kind").unwrap());
    assert_eq!(Vec::from_iter(kinds), ["bin", "lib"]);
    fs::write(directory.path().join("old.json"), report.to_string()).unwrap();

    let codes = || {
        ["new.json", "old.json"].map(|file| ndwasm_in(directory.path(), &["check", "--baseline", file]).code)
    };
    assert_eq!(codes(), [0, 0]);
    break_binary(&directory);
    assert_eq!(codes(), [1, 1]);
}

#[test]
fn an_accept_is_for_one_test_and_junit_has_a_suite_for_each_target() {
    let directory = library_and_binary();
    let accepting = |pattern: &str| {
        fs::write(
            directory.path().join("ndwasm.toml"),
            format!("[[accept]]\ntest = \"{pattern}\"\nreason = \"known\""),
        )
        .unwrap();
        ndwasm_in(directory.path(), &["check", "-o", "-", "-o", "r.xml"])
    };
    assert_eq!(accepting("shop::works").code, 0);
    break_binary(&directory);
    let done = accepting("shop::works");
    assert_eq!(done.code, 1);
    assert_has(&done.stdout, &["accepts nothing", "`shop::bin/shop::works` and `shop::lib/shop::works`"]);
    let done = accepting("shop::lib/shop::works");
    assert_eq!(done.code, 1);
    assert_has(&done.stdout, &["2 flaky (1 accepted)", "flaky: shop::bin/shop::works"]);
    assert_eq!(accepting("*::works").code, 0);
    assert_has(
        &fs::read_to_string(directory.path().join("r.xml")).unwrap(),
        &["<testsuite name=\"shop\"", "<testsuite name=\"shop::bin/shop\""],
    );
    let selected = json_in(directory.path(), &["check", "--exact", "--filter", "shop::bin/shop::works"]);
    assert_eq!(Vec::from_iter(items(&selected["tests"]).iter().map(|it| text(&it["kind"]))), ["bin"]);
}

fn two_packages(first: &str) -> TempDir {
    package(&[
        ("Cargo.toml", "[workspace]\nresolver = \"2\"\nmembers = [\"a\", \"b\"]"),
        ("a/Cargo.toml", &manifest("a")),
        ("a/tests/it.rs", first),
        ("b/Cargo.toml", &manifest("b")),
        ("b/tests/it.rs", FLAKY),
    ])
}

#[test]
fn an_accepted_target_is_not_its_namesake_in_another_package() {
    let directory = two_packages("broken");
    let accepting = |pattern: &str| {
        fs::write(
            directory.path().join("ndwasm.toml"),
            format!("[[accept]]\ntarget = \"{pattern}\"\nreason = \"known\""),
        )
        .unwrap();
        ndwasm_in(directory.path(), &["check"])
    };
    fs::write(directory.path().join("b/tests/it.rs"), PASSES).unwrap();
    assert_eq!(accepting("it").code, 0);
    fs::write(directory.path().join("b/tests/it.rs"), "broken").unwrap();
    assert_has(&accepting("it").stdout, &["accepts nothing", "`a::it` and `b::it`", "unbuilt: `it` of b"]);
    let report = accepting("a::it").stdout;
    assert!(report.contains("unbuilt: `it` of b") && !report.contains("unbuilt: `it` of a"), "{report}");
}

#[test]
fn a_token_replays_its_own_packages_test_after_a_rebuild() {
    let directory = two_packages(PASSES);
    let cause = json_in(directory.path(), &["check"])["tests"][1]["causes"][0].take();
    fs::write(directory.path().join("b/tests/it.rs"), format!("{FLAKY}#[test] fn unrelated() {{}}")).unwrap();
    assert_eq!(paste(directory.path(), text(&cause["replay"])).code, 1);
    assert_refused(directory.path(), &["replay", text(&cause["failing"]), "-p", "a"], &["`-p b --test it`"]);
}

#[test]
fn a_regression_is_for_one_test_and_gets_a_note_once_it_proves_nothing() {
    let directory = two_packages(FLAKY);
    let directory = directory.path();
    ndwasm_in(directory, &["check", "-p", "b", "--save"]);
    let check = || json_in(directory, &["check", "--runs=1"]);
    let verdicts =
        |report: &Value| Vec::from_iter(items(&report["tests"]).iter().map(|it| it["verdict"].clone()));
    assert_eq!(verdicts(&check()), ["stable", "flaky"]);

    let note_with = |source: &str| {
        fs::write(directory.join("b/tests/it.rs"), source).unwrap();
        check().get("notes").map(Value::to_string)
    };
    assert_eq!(note_with("#[test] fn works() { std::env::var_os(\"CI\"); }"), None);
    assert_has(&note_with(PASSES).unwrap(), &["b::test/it::works: 1 saved regression no longer reached"]);
    assert_has(&note_with("#[test] fn renamed() {}").unwrap(), &["it::works was not tried"]);
}
