//! WASI commands: how their output is compared, and the subcommand `run`.

use crate::driver::{
    assert_has, command, items, json, json_in, ndwasm, normalised, program, root, scratch, text, tool,
};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::fs;

fn commands() -> String {
    program("commands", "-g")
}

fn check(name: &str, options: &[&str]) -> Value {
    json(&[&["check", &commands()], options, &["--", name]].concat())["tests"][0].take()
}

#[test]
fn the_first_line_that_differs_is_shown_with_a_diff() {
    insta::assert_snapshot!(normalised(&ndwasm(&["check", &commands(), "--", "names"]).stdout));
    let result = check("names", &[]);
    assert_eq!((&result["module"], &result["name"]), (&json!("commands"), &json!("main")));
    assert_eq!(result["causes"][0]["step"]["qualifier"], "order-nondet");
}

#[test]
fn compare_decides_what_must_agree() {
    assert_eq!(check("names", &["--compare", "outcome"])["verdict"], "stable");
    assert_eq!(check("names", &["--compare", "final"])["verdict"], "stable");
    assert_eq!(check("two-causes", &["--compare", "final"])["causes"][0]["factors"], json!(["env"]));
}

#[test]
fn files_are_compared_under_a_mount_and_nowhere_else() {
    let site = tempfile::tempdir().unwrap();
    ["a.html", "b.html"].iter().for_each(|name| fs::write(site.path().join(name), "").unwrap());
    let result = check("index", &["--dir", &format!("{}::/site", site.path().display())]);
    let cause = &result["causes"][0];
    assert_eq!((&cause["factors"], &cause["step"]["name"]), (&json!(["fs"]), &json!("/site/index.txt")));
    assert!(!site.path().join("index.txt").exists());
    assert_eq!(check("scratch", &["--dir", &format!("{}::.", site.path().display())])["verdict"], "stable");
}

#[test]
fn attribute_gives_each_cause() {
    let report = json(&["attribute", &commands(), "--", "two-causes"]);
    let factors = items(&report["tests"][0]["causes"]).iter().map(|cause| cause["factors"].to_string());
    assert_eq!(BTreeSet::from_iter(factors), BTreeSet::from([r#"["env"]"#, r#"["pid"]"#].map(String::from)));
}

#[test]
fn the_standard_streams_may_move_only_some_bytes() {
    assert_eq!(check("one-write", &[])["causes"][0]["factors"], json!(["fs"]));
    assert_eq!(check("one-read", &["--stdin", "rustfmt.toml"])["causes"][0]["factors"], json!(["fs"]));
}

#[test]
fn run_gives_the_guests_exit_code_and_a_seed_picks_a_world() {
    let unruly = program("unruly", "-O");
    assert_eq!(ndwasm(&["run", &unruly, "exit-code"]).code, 7);
    assert_eq!(ndwasm(&["run", &unruly, "abort"]).code, 134);
    assert_eq!(json(&["run", &unruly, "exit-code"])["exit_code"], 7);
    let output = |more: &[&str]| ndwasm(&[&["run", &commands(), "two-causes"], more].concat()).stdout;
    assert_eq!(output(&[]), "4242\nNone\n");
    assert_eq!(output(&["--seed", "3"]), output(&["--seed", "3"]));
    assert_ne!(output(&["--seed", "3"]), output(&["--seed", "4"]));
}

#[test]
fn run_leaves_a_test_binary_to_libtest() {
    let done = ndwasm(&["run", &program("files", "--test -g"), "symlinks"]);
    assert_has(&done.stdout, &["test symlinks_are_followed_as_in_posix ... ok", "1 passed"]);
}

#[test]
fn a_build_step_is_checked_for_reproducible_output() {
    let example = root("examples/bundle");
    tool(command("cargo").current_dir(&example).args(["build", "--quiet", "--target=wasm32-wasip1"]));
    let module = scratch("target/wasm32-wasip1/debug/bundle.wasm").display().to_string();
    let attribute = |args: &[&str]| {
        json_in(&example, &[&["attribute", &module, "--runs=200", "--dir=site::/site", "--"], args].concat())
            ["tests"][0]
            .take()
    };
    let found = attribute(&[]);
    let causes = BTreeSet::from_iter(
        items(&found["causes"]).iter().map(|it| (text(&it["factors"][0]), text(&it["step"]["name"]))),
    );
    assert_eq!(causes, [("clock", "/site/bundle.css"), ("fs", "/site/bundle.css")].into());
    assert_eq!(attribute(&["--reproducible"])["verdict"], "stable");
    assert!(!example.join("site/bundle.css").exists());
}

#[test]
fn a_bare_guest_has_only_what_is_declared() {
    let list = |options: &[&str]| {
        json(&[&["check", &program("recorded", "-g"), "--env=SHOWN=1"], options, &["--", "count"]].concat())["tests"][0].take()
    };
    assert_eq!(list(&[])["verdict"], "fails");
    assert_eq!(list(&["--bare"])["verdict"], "stable");
}
