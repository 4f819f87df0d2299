//! Verdicts, exit codes, and the options that choose worlds and tests.

use crate::driver::{assert_has, items, json, ndwasm, normalised, program, test, text};
use serde_json::{Value, json};

fn outcomes() -> String {
    program("outcomes", "--test -g")
}

fn blame() -> String {
    program("blame", "--test -g")
}

#[test]
fn each_ending_gets_its_verdict() {
    let report = json(&["check", &outcomes(), "--max-output", "1MiB"]);
    assert_eq!(items(&report["tests"]).len(), 18);
    for result in items(&report["tests"]) {
        assert!(text(&result["name"]).starts_with(text(&result["verdict"])), "{result}");
    }
    assert_eq!(test(&report, "ignored_with_a_reason")["reason"], "too slow");
    let typed: ndwasm::report::Report = serde_json::from_value(report.clone()).unwrap();
    assert_eq!(serde_json::to_value(typed).unwrap(), report);
}

#[test]
fn failures_read_well() {
    let filters =
        ["fails_with_an", "fails_without", "unsupported"].map(|filter| format!("--filter={filter}"));
    let done = ndwasm(&["check", &outcomes(), &filters[0], &filters[1], &filters[2]]);
    let own_lines = normalised(&done.stdout)
        .lines()
        .filter(|line| !line.contains("library/") && !line.contains("wasisdk"))
        .collect::<Vec<_>>()
        .join("\n");
    insta::assert_snapshot!(own_lines);
}

#[test]
fn should_panic_works_in_a_stripped_module() {
    let report = json(&["check", &program("outcomes", "--test -O -Cstrip=symbols"), "--filter", "message"]);
    let verdicts = Vec::from_iter(items(&report["tests"]).iter().map(|result| text(&result["verdict"])));
    assert_eq!(verdicts, ["stable", "fails", "fails"]);
}

#[test]
fn the_worst_verdict_decides_the_exit_code() {
    let code = |module: &str, filters: &[&str]| {
        let filters = filters.iter().flat_map(|filter| ["--filter", filter]);
        ndwasm(
            &[&["check", module, &outcomes(), "--max-output", "1k"], &Vec::from_iter(filters)[..]].concat(),
        )
        .code
    };
    assert_eq!(code(&blame(), &["flaky_on_sundays", "fails_"]), 1);
    assert_eq!(code(&blame(), &["fails_", "deterministic_"]), 3);
    assert_eq!(code(&blame(), &["limit_"]), 3);
    assert_eq!(code(&blame(), &["ignored_", "unsupported_", "deterministic_"]), 0);
    assert_eq!(code(&blame(), &["ignored_", "unsupported_"]), 4);
    assert_eq!(code(&blame(), &["no such test"]), 4);
}

#[test]
fn arguments_select_as_in_libtest() {
    let report = json(&["check", &outcomes(), "--", "--ignored"]);
    assert_eq!((items(&report["tests"]).len(), &report["tests"][0]["verdict"]), (1, &json!("deterministic")));
}

#[test]
fn only_the_varied_factors_are_tried_and_listed() {
    let sundays = |more: &[&str]| {
        json(&[&["check", &blame(), "--exact", "--filter", "blame::flaky_on_sundays"], more].concat())["tests"][0].take()
    };
    let other = sundays(&["--vary", "hash,pid"]);
    assert_eq!(
        (&other["verdict"], &other["factors"]),
        (&json!("stable"), &json!({"hash": "untouched", "pid": "untouched"}))
    );
    assert_eq!(sundays(&["--fix", "clock"])["verdict"], "stable");
    assert_eq!(sundays(&["--vary", "clock"])["factors"], json!({"clock": "sensitive"}));
}

#[test]
fn declared_inputs_and_bounds_narrow_the_worlds() {
    let verdict = |filter, more: &[&str]| {
        json(&[&["check", &blame(), "--filter", filter], more].concat())["tests"][0]["verdict"].take()
    };
    assert_eq!(verdict("second_read_of_a_variable", &["--env", "CI=1"]), "fails");
    assert_eq!(verdict("upper_bound", &["--max-pause", "200ms"]), "stable");
    assert_eq!(verdict("read_that_matters", &["--now", "2040-01-01"]), "fails");
}

#[test]
fn runs_and_budget_bound_the_worlds() {
    let clone = |subcommand: &str, more: &[&str]| {
        json(&[&[subcommand, &blame(), "--filter", "steady_with_a_clone"], more].concat())["tests"][0].take()
    };
    assert_eq!(clone("check", &["--runs", "6001"])["runs"], 6_001);
    assert_eq!(clone("attribute", &["--runs", "300"])["runs"], 300);
    assert_eq!(clone("check", &[])["runs"], 5_000);
    let hurried = clone("check", &["--budget", "0s"]);
    assert!(
        (8..100).contains(&hurried["runs"].as_u64().unwrap()) && hurried["cut_short"] == true,
        "{hurried}"
    );
    let pure = json(&["check", &outcomes(), "--filter", "deterministic_"]);
    assert_eq!(items(&pure["tests"]).len(), 4);
    assert!(items(&pure["tests"]).iter().all(|result| result["runs"].as_u64().unwrap() < 20));
}

#[test]
fn attribute_gives_rates() {
    let report =
        json(&["attribute", &blame(), "--filter", "flaky_by_one_map", "--vary", "hash", "--runs", "300"]);
    let rate = &report["tests"][0]["rates"]["hash"];
    // One of three items comes first, so about a third or two thirds of the worlds disagree.
    assert!(rate["runs"] == 300 && (60..240).contains(&rate["disagreed"].as_u64().unwrap()), "{rate}");
}

#[test]
fn the_report_is_the_same_at_any_job_count() {
    let report = |jobs| json(&["attribute", &blame(), "--filter", "flaky_", "--runs", "200", "--jobs", jobs]);
    assert_eq!(report("1"), report("3"));
}

#[test]
fn the_file_system_does_what_the_hosts_does() {
    let report = json(&["check", &program("files", "--test -g"), "--runs", "30"]);
    let verdicts = Vec::from_iter(items(&report["tests"]).iter().map(|result| text(&result["verdict"])));
    assert_eq!(verdicts, ["stable"; 6], "{report:#}");
    if cfg!(target_os = "linux") {
        let temporary = tempfile::tempdir().unwrap();
        let mut native = std::process::Command::new(program("files", "--test native"));
        assert_has(
            &crate::driver::finish(native.env("TMPDIR", temporary.path())).stdout,
            &["6 passed; 0 failed"],
        );
    }
}

#[test]
fn a_report_can_go_to_a_file() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("rapport é.json").display().to_string();
    let done =
        ndwasm(&["check", &outcomes(), "--filter", "deterministic_", "--format", "json", "--output", &path]);
    assert_eq!((done.code, done.stdout.as_str(), done.stderr.as_str()), (0, "", ""));
    assert_eq!(serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap()["format"], 1);
}
