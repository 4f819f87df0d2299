//! The formats that CI systems read, and a guest's text in each.

use crate::driver::{
    Done, NDWASM, assert_has, assert_refused, command, finish, items, marked, ndwasm, ndwasm_in, paste,
    program, root, suite, text, tool,
};
use crate::fixtures::package;
use quick_junit::{NonSuccessKind, TestCaseStatus};
use serde_json::Value;
use std::fs;
use std::sync::LazyLock;
use tempfile::TempDir;

const MODULE: &str = "it's \"a\" <b>,&%0A.wasm";

/// One call under GitHub Actions that writes every format.
static ALL: LazyLock<(TempDir, Done)> = LazyLock::new(|| {
    let directory = TempDir::new_in(crate::driver::scratch("")).unwrap();
    fs::copy(suite(), directory.path().join(MODULE)).unwrap();
    fs::write(directory.path().join("summary"), "earlier\n").unwrap();
    let mut ndwasm = command(NDWASM);
    ndwasm.current_dir(&directory).envs([("GITHUB_ACTIONS", "true"), ("GITHUB_STEP_SUMMARY", "summary")]);
    ndwasm.args(["check", MODULE, "--budget=1h", "--format=json", "-o", "a", "--format=human"]);
    let done = finish(ndwasm.args(["--format=junit", "-o", "b", "--format=sarif", "-o", "c"]));
    (directory, done)
});

fn written(name: &str) -> String {
    fs::read_to_string(ALL.0.path().join(name)).unwrap()
}

fn site() -> usize {
    marked("tests/guests/programs/suite.rs", "names")
}

#[test]
fn junit_has_a_failure_for_a_flake_and_a_flaky_failure_for_each_cause() {
    let report = quick_junit::Report::deserialize_from_str(&written("b")).unwrap();
    let status =
        |name| &report.test_suites[0].test_cases.iter().find(|it| it.name.as_str() == name).unwrap().status;
    assert_eq!((report.tests, report.failures, written("b").matches("<flakyFailure ").count()), (8, 5, 4));
    let TestCaseStatus::NonSuccess { reruns, description, .. } = status("first_name") else {
        panic!("{}", written("b"))
    };
    for told in [description, &reruns.runs[0].description] {
        assert_has(told.as_ref().unwrap(), &[&format!("suite.rs:{}", site()), "ndwasm replay"]);
    }
    let TestCaseStatus::NonSuccess { kind: NonSuccessKind::Failure, message, .. } = status("hostile") else {
        panic!()
    };
    assert_has(message.as_ref().unwrap(), &["</script>", "]]>", "\\u{ffff}"]);
    assert!(matches!(status("skipped"), TestCaseStatus::Skipped { .. }));
}

#[test]
fn sarif_has_the_site_as_its_location() {
    let sarif: Value = serde_json::from_str(&written("c")).unwrap();
    let (results, rules) =
        (items(&sarif["runs"][0]["results"]), items(&sarif["runs"][0]["tool"]["driver"]["rules"]));
    let ids = Vec::from_iter(results.iter().map(|it| text(&it["ruleId"])));
    assert_eq!(ids, ["fails", "flaky/hash", "flaky/hash", "flaky/hash", "flaky/clock"]);
    assert!(ids.iter().all(|id| rules.iter().any(|rule| rule["id"] == *id)));
    let place = &results[1]["locations"][0]["physicalLocation"];
    assert_eq!(
        (text(&place["artifactLocation"]["uri"]), &place["region"]["startLine"]),
        ("suite.rs", &site().into())
    );
    assert!(!text(&results[0]["message"]["text"]).contains("]("));
}

#[test]
fn junit_says_when_the_budget_cut_a_test_short() {
    let junit = ndwasm(&["check", &suite(), "--filter=counted", "--budget=1ms", "--format=junit"]).stdout;
    assert_has(&junit, &["<property name=\"cut_short\" value=\"true\"/>", "cut short by `--budget`"]);
}

#[test]
fn sarif_has_all_that_code_scanning_requires_and_no_accepted_flake() {
    let accept = "[[accept]]\ntest = \"first_name\"\nreason = \"known\"";
    let directory = package(&[("ndwasm.toml", accept)]);
    let modules = [suite(), program("outcomes", "--test -O -Cstrip=symbols")];
    let done = ndwasm_in(
        directory.path(),
        &["check", &modules[0], &modules[1], "--max-output=4k", "--format=sarif"],
    );
    let sarif: Value = serde_json::from_str(&done.stdout).unwrap();
    let (results, rules) =
        (items(&sarif["runs"][0]["results"]), items(&sarif["runs"][0]["tool"]["driver"]["rules"]));
    assert!(results.len() > 8 && rules.len() > 3, "{sarif}");
    for result in results {
        let place = &result["locations"][0]["physicalLocation"];
        assert!(
            !text(&place["artifactLocation"]["uri"]).is_empty()
                && place["region"]["startLine"].as_u64() > Some(0),
            "{result}"
        );
        assert!(!text(&result["message"]["text"]).contains("first_name"));
    }
    for rule in rules {
        assert!(
            ["shortDescription", "fullDescription", "help"]
                .iter()
                .all(|key| !text(&rule[key]["text"]).is_empty())
        );
    }
}

#[test]
fn githubs_ten_annotations_have_each_kind_of_finding_and_count_the_rest() {
    let fails = (0..12).map(|number| format!("#[test] fn fails_{number}() {{ panic!() }}\n"));
    let source = String::from_iter(fails) + "#[test] fn flakes() { assert!(std::process::id() < 9999) }";
    let directory = package(&[("many.rs", &source)]);
    tool(command("rustc").current_dir(&directory).args([
        "--test",
        "-g",
        "--target=wasm32-wasip1",
        "many.rs",
    ]));
    let done = finish(
        command(NDWASM).current_dir(&directory).env("GITHUB_ACTIONS", "true").args(["check", "many.wasm"]),
    );
    let errors = Vec::from_iter(done.stdout.lines().filter(|line| line.starts_with("::error")));
    assert_eq!(errors.len(), 10, "{errors:?}");
    assert_has(errors[1], &["title=flaky"]);
    assert_has(errors[9], &["4 more findings"]);
}

#[test]
fn sites_are_found_from_the_top_of_the_repository() {
    let sarif = ndwasm(&["check", "--manifest-path=examples/logins/Cargo.toml", "--format=sarif"]).stdout;
    let directory = if root(".git").exists() { "examples/logins/" } else { "" };
    assert_has(&sarif, &[&format!("\"uri\": \"{directory}tests/logins.rs\"")]);
}

#[test]
fn github_gets_one_annotation_for_each_cause_and_a_summary() {
    let commands = Vec::from_iter(ALL.1.stdout.lines().filter(|line| line.trim_start().starts_with("::")));
    assert_eq!(commands.len(), 3, "{}", ALL.1.stdout);
    assert!(commands[1].starts_with(&format!("::error file=suite.rs,line={},", site())), "{commands:?}");
    assert_has(
        commands[1],
        &["title=flaky%3A it's \"a\" <b>%2C&%250A%3A%3Afirst_name and 2 more::", "%0Areplay: ndwasm"],
    );
    let summary = written("summary");
    assert_has(&summary, &["earlier\n### ndwasm", "4 flaky", "thrown", "&lt;/script&gt;"]);
    assert!(
        !summary.contains("<img")
            && summary.lines().filter(|it| it.contains("thrown")).all(|it| it.starts_with("<details"))
    );
}

#[test]
fn no_format_has_a_character_or_a_line_that_acts() {
    for whole in ["a", "b", "c", "summary"].map(written).iter().chain([&ALL.1.stdout]) {
        assert!(
            !whole.contains(
                |it: char| (it.is_control() && !it.is_whitespace()) || "\u{202e}\u{ffff}".contains(it)
            ),
            "{whole}"
        );
        assert!(
            !whole.contains("##[") && !whole.lines().any(|line| line.trim_start().starts_with("::error::")),
            "{whole}"
        );
    }
    let report: Value = serde_json::from_str(&written("a")).unwrap();
    let replayed =
        paste(ALL.0.path(), text(&crate::driver::test(&report, "first_name")["causes"][0]["replay"]));
    assert_eq!((replayed.code, replayed.stderr.contains("warning")), (1, false), "{replayed:?}");
}

#[test]
fn findings_come_last_by_shared_cause_and_the_likeliest_first() {
    let done = ndwasm(&[
        "check",
        &program("suite", "--test"),
        &suite(),
        "--budget=1h",
        "--filter=_name",
        "--filter=deadline",
        "--verbose",
    ]);
    let is_title = |line: &&str| line.starts_with("note: ") || line.starts_with("flaky: ");
    let titles = Vec::from_iter(done.stdout.lines().filter(is_title));
    assert!(titles[0].starts_with("note: ") && titles.last().unwrap().ends_with("a_deadline"), "{titles:?}");
    assert_has(&ALL.1.stdout, &["same cause: 2 more tests"]);
}

#[test]
fn a_files_ending_gives_its_format_and_an_ambiguous_call_is_refused() {
    let directory = TempDir::new().unwrap();
    let (directory, suite) = (directory.path(), suite());
    let done = ndwasm_in(
        directory,
        &["check", &suite, "--filter=pure", "-o", "a.xml", "-o", "b.json", "-o", "c.txt"],
    );
    assert_eq!((done.code, done.stdout.as_str()), (0, ""));
    for (name, start) in [("a.xml", "<?xml"), ("b.json", "{"), ("c.txt", "1 test")] {
        assert!(fs::read_to_string(directory.join(name)).unwrap().starts_with(start), "{name}");
    }
    for words in [
        "--format=human -o log --format=junit",
        "--format=junit --format=json -o log",
        "--format=json,junit -o x.json",
    ] {
        let done =
            ndwasm_in(directory, &Vec::from_iter(["merge", "b.json"].into_iter().chain(words.split(' '))));
        assert!(done.stdout.starts_with("<?xml"), "{words}");
    }
    assert_refused(directory, &["check", &suite, "--format=json", "--format=junit"], &["2 of `--format`"]);
    assert_refused(directory, &["check", &suite, "-o", "a", "-o", "./a"], &["twice"]);
    assert_refused(directory, &["run", &suite, "--format=sarif"], &["only the formats"]);
}
