//! Findings, refusals and limits with child processes. The guests are in `tests/guests/linux`.

use crate::driver::{NDWASM, assert_has, command, finish, json_in, marked, root, test, text};
use serde_json::Value;

const PACKAGE: &str = "tests/guests/linux";
const CHECK: [&str; 5] = ["check", "--locked", "--test=children", "--fix=order", "--runs=200"];

/// Each test that hits a limit, and the flag that its reason names.
const LIMITS: [(&str, &str); 5] = [
    ("waits_for_a_child_that_never_ends", "--max-child-time"),
    ("reads_a_flood", "--max-traffic"),
    ("starts_a_fork_bomb", "--max-processes"),
    ("has_a_child_that_takes_too_much_memory", "--max-memory"),
    ("has_children_that_take_too_much_memory_together", "--max-total-memory"),
];

fn assert_verdict(report: &Value, name: &str, verdict: &str, said: &[&str]) {
    let result = test(report, name);
    assert_eq!(result["verdict"], verdict, "{result:#}");
    assert_has(&result.to_string(), said);
}

/// Its factor, file and line. A race has the other side as a second site.
fn first_site(test: &Value) -> (&str, &str, usize) {
    let site = &test["causes"][0]["sites"][0];
    (text(&site["factor"]), text(&site["file"]), site["line"].as_u64().unwrap() as usize)
}

#[test]
fn each_test_with_children_gets_its_verdict() {
    let report = json_in(&root(PACKAGE), &CHECK);
    for (name, factor, file, mark) in [
        ("expects_the_order_of_a_childs_set", "hash", "src/bin/child.rs", "set"),
        ("expects_a_child_to_use_colour", "env", "src/bin/child.rs", "colour"),
        ("takes_the_end_of_output_for_the_end_of_the_child", "schedule", "tests/children.rs", "early end"),
    ] {
        assert_verdict(&report, name, "flaky", &[]);
        assert_eq!(
            first_site(test(&report, name)),
            (factor, file, marked(&format!("{PACKAGE}/{file}"), mark))
        );
    }
    assert_verdict(&report, "starts_an_example", "stable", &[]);
    assert_verdict(&report, "sees_to_it_that_a_child_uses_colour", "stable", &[]);
    assert_verdict(&report, "reads_a_childs_file_as_soon_as_it_exists", "flaky", &["fs::write"]);
    assert_verdict(&report, "has_a_child_that_looks_whether_it_is_an_orphan", "stable", &[]);
    assert_verdict(&report, "waits_for_a_child_that_never_ends", "limit", &["waits_for", "thread::sleep"]);
    assert_verdict(&report, "starts_a_program_where_cargo_usually_puts_it", "stable", &[]);
    assert_verdict(&report, "leaves_a_child_behind", "stable", &[]);
    assert_verdict(&report, "keeps_the_input_of_a_child_open", "fails", &["deadlock", "src/bin/child.rs"]);
    assert_verdict(&report, "starts_a_missing_program", "unsupported", &["`git`"]);
    assert_verdict(&report, "starts_a_missing_program_in_a_child", "unsupported", &["`/usr/bin/make`"]);
    assert_verdict(&report, "forks", "unsupported", &["`fork`", "`pre_exec`"]);
    LIMITS.into_iter().for_each(|(name, flag)| assert_verdict(&report, name, "limit", &[flag]));
}

#[test]
fn a_secret_in_the_name_of_a_missing_program_is_masked() {
    let mut ndwasm = command(NDWASM);
    ndwasm.current_dir(root(PACKAGE)).env("TOKEN", "made-up-value-of-some-length");
    let done = finish(ndwasm.args(CHECK).args(["--filter=with_a_secret", "--env=TOKEN", "--format=json"]));
    assert_has(&done.stdout, &["xxx***`"]);
    assert!(!done.stdout.contains("made-up"), "{done:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn limits_hold_with_little_address_space() {
    // The build needs more room than that.
    json_in(&root(PACKAGE), &[&CHECK[..], &["--filter=starts_an_example"]].concat());
    let mut shell = command("sh");
    shell.current_dir(root(PACKAGE)).args(["-c", r#"ulimit -v 4000000 && exec "$@""#, "sh", NDWASM]);
    let done = finish(shell.args(CHECK).args(["--jobs=2", "--format=json"]));
    let report: Value = serde_json::from_str(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"));
    LIMITS
        .into_iter()
        .for_each(|(name, _)| assert_eq!(text(&test(&report, name)["verdict"]), "limit", "{name}"));
    assert_verdict(&report, "starts_an_example", "stable", &[]);
}
