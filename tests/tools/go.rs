//! Go's test binaries get verdicts, causes with their lines, and replays.

use crate::driver::{
    NDWASM, assert_has, assert_refused, command, finish, items, json, marked, ndwasm, only_site, paste, root,
    scratch, test, text, tool,
};
use serde_json::Value;
use std::process::Command;
use std::sync::LazyLock;

fn build(name: &str, options: &[&str]) -> String {
    let module = scratch(&format!("go/{name}/shop.wasm"));
    let mut go = Command::new("go");
    go.current_dir(root("tests/guests/go")).envs([("GOOS", "wasip1"), ("GOARCH", "wasm")]);
    tool(go.args(["test", "-c", "-o"]).arg(&module).args(options));
    module.display().to_string()
}

static SHOP: LazyLock<String> = LazyLock::new(|| build("plain", &[]));
static REPORT: LazyLock<Value> = LazyLock::new(|| json(&["check", &SHOP, "--runs=100"]));

fn assert_blamed(report: &Value, name: &str, factor: &str, file: &str) {
    let line = marked(&format!("tests/guests/go/{file}"), name);
    assert_eq!(only_site(test(report, name)), (factor, file, line), "{name}");
}

#[test]
fn each_flaky_test_gets_its_factor_its_line_and_a_replay() {
    let cases = [
        ("TestMapOrder", "hash", "shop.go"),
        ("TestMidnight", "clock", "shop.go"),
        ("TestDeadline", "clock", "shop_test.go"),
        ("TestDice", "random", "shop_test.go"),
        ("TestKey", "random", "shop_test.go"),
        ("TestColour", "env", "shop_test.go"),
        ("TestListing", "fs", "shop_test.go"),
        ("TestSelect", "hash", "shop_test.go"),
    ];
    for (name, factor, file) in cases {
        assert_blamed(&REPORT, name, factor, file);
        let cause = &test(&REPORT, name)["causes"][0];
        let replayed = paste(&root(""), text(&cause["replay"]));
        assert_eq!(replayed.code, 1, "{replayed:?}");
        assert_has(&replayed.stdout, &[&format!("--- FAIL: {name}")]);
        assert_eq!(ndwasm(&["replay", text(&cause["passing"]), &SHOP, "--verify"]).code, 0);
    }
    assert_has(text(&test(&REPORT, "TestSelect")["causes"][0]["summary"]), &["`select`"]);
}

#[test]
fn the_runtimes_seed_is_a_choice_and_its_other_reads_are_not() {
    let result = test(&REPORT, "TestGarbageAndGoroutines");
    let factors = result["factors"].as_object().unwrap().iter().filter(|(_, it)| *it != "untouched");
    assert_eq!(Vec::from_iter(factors.map(|(name, it)| (name.as_str(), text(it)))), [("hash", "stable")]);
}

#[test]
fn the_other_tests_are_told_as_what_they_are() {
    let cases = [
        ("TestSorted", "stable", ""),
        ("TestSleepsAnHour", "stable", ""),
        ("TestGenerated", "fails", "from a template"),
        ("TestSkipsInCI", "stable", ""),
        ("ExampleNames", "stable", ""),
        ("TestSkips", "ignored", "needs a database"),
        ("TestProcess", "unsupported", "starts a process"),
        ("TestDeadlock", "fails", "deadlock"),
        ("TestWrong", "fails", "got 2\nwant 3"),
        ("TestPanics", "fails", "index out of range"),
    ];
    for (name, verdict, said) in cases {
        assert_eq!(test(&REPORT, name)["verdict"], verdict, "{name}");
        assert_has(test(&REPORT, name)["reason"].as_str().unwrap_or_default(), &[said]);
    }
    for name in ["TestWrong", "TestPanics"] {
        let line = marked("tests/guests/go/shop_test.go", name);
        assert_eq!(test(&REPORT, name)["location"], format!("shop_test.go:{line}"));
    }
    assert_eq!((items(&REPORT["tests"]).len(), &REPORT["notes"]), (19, &Value::Null));
}

#[test]
fn gos_own_arguments_select_tests() {
    let names = |pattern| {
        Vec::from_iter(
            items(&json(&["check", &SHOP, "--runs=2", "--", "-test.run", pattern])["tests"])
                .iter()
                .map(|it| (text(&it["name"]).to_owned(), text(&it["verdict"]).to_owned())),
        )
    };
    assert_eq!(names("Wrong/none"), [("TestWrong".to_owned(), "stable".to_owned())]);
    assert_eq!(
        names("Sorted/x|Wrong/sum").into_iter().map(|(_, verdict)| verdict).collect::<Vec<_>>(),
        ["stable", "fails"]
    );
    assert_refused(&root(""), &["check", &SHOP, "--", "-test.run=Wrong/["], &["-test.run"]);
    assert_eq!(ndwasm(&["check", &SHOP, "--", "-test.run=Nothing"]).code, 4);
    assert_refused(&root(""), &["check", &SHOP, "--", "-test.nonsense"], &["-test.nonsense"]);
}

#[test]
fn a_stripped_build_without_paths_keeps_its_lines() {
    let module = build("stripped", &["-trimpath", "-ldflags=-s -w"]);
    assert_blamed(&json(&["check", &module, "--filter=MapOrder"]), "TestMapOrder", "hash", "shop.go");
}

#[test]
fn a_recording_keeps_only_the_variables_that_matter() {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("run").display().to_string();
    let args = ["record", &SHOP, "-o", &file, "--", "-test.run=Colour"];
    let recorded = finish(command(NDWASM).envs([("NO_COLOR", "1"), ("PASSWORD", "x")]).args(args));
    assert_eq!(recorded.code, 1);
    assert_has(&recorded.stderr, &["1 variable (NO_COLOR)"]);
    assert_blamed(&json(&["attribute", "--from", &file]), "TestColour", "env", "shop_test.go");
}
