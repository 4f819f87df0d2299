//! Saved worlds are tried first, and an earlier report excuses only the findings that it has.

use crate::driver::{assert_has, assert_refused, json_in, ndwasm_in, program, suite, test};
use std::fs;
use tempfile::TempDir;

const FILE: &str = "ndwasm-regressions.txt";

#[test]
fn a_saved_flake_is_found_at_once_until_it_is_fixed() {
    let directory = TempDir::new().unwrap();
    let (directory, suite, below) = (directory.path(), suite(), directory.path().join("below"));
    let verdict = |module: &str, subcommand| {
        test(&json_in(&below, &[subcommand, module, "--runs=2", "--seed=9"]), "rarely")["verdict"].clone()
    };
    fs::create_dir(&below).unwrap();
    assert_eq!(verdict(&suite, "check"), "stable");

    let save = || ndwasm_in(directory, &["check", &suite, "--budget=1h", "--save"]);
    assert_has(&save().stderr, &["saved 4 worlds"]);
    let saved = fs::read_to_string(directory.join(FILE)).unwrap();
    assert_eq!(
        (save().stderr, fs::read_to_string(directory.join(FILE)).unwrap()),
        (String::new(), saved.clone())
    );

    fs::write(directory.join(FILE), format!("\u{feff}{}", saved.replace('\n', "\r\n"))).unwrap();
    assert_eq!([verdict(&suite, "check"), verdict(&suite, "attribute")], ["flaky", "flaky"]);
    assert_eq!(verdict(&program("suite", "--test -g --cfg fixed"), "check"), "stable");
    assert_eq!(ndwasm_in(directory, &["check", &suite, "--filter=rarely", "--fix=hash"]).code, 0);
}

#[test]
fn a_stored_file_of_format_1_opens_and_a_bad_one_is_kept() {
    let directory = TempDir::new().unwrap();
    let (directory, suite, stored) =
        (directory.path(), suite(), include_str!("../../stored/format-1-regressions.txt"));
    fs::write(directory.join(FILE), stored).unwrap();
    assert_eq!(test(&json_in(directory, &["check", &suite, "--runs=1"]), "a_deadline")["verdict"], "flaky");
    for (text, said) in [
        (format!("{stored}<<<<<<< HEAD\n"), ":7: the line starts with no token"),
        (stored.replace("format 1", "format 2"), "format 2"),
    ] {
        fs::write(directory.join(FILE), &text).unwrap();
        assert_refused(directory, &["check", &suite, "--save"], &[FILE, said]);
        assert_eq!(fs::read_to_string(directory.join(FILE)).unwrap(), text);
    }
}

#[test]
fn an_earlier_report_excuses_only_its_own_findings() {
    let directory = TempDir::new().unwrap();
    let (directory, suite) = (directory.path(), suite());
    let check =
        |options: &[&str]| ndwasm_in(directory, &[&["check", &suite, "--budget=1h"], options].concat());
    check(&["-o", "all.json"]);
    check(&["-o", "some.json", "--fix=clock"]);
    let done = check(&["--baseline=all.json"]);
    assert_eq!((done.code, done.stdout.lines().count()), (0, 1));
    assert_has(&done.stdout, &["4 flaky (4 in the earlier report), 1 fails (1 in the earlier report)"]);
    let done = check(&["--baseline=some.json"]);
    assert_eq!((done.code, done.stdout.matches("flaky: ").count()), (1, 1));

    // The same test with another cause is a new finding.
    let other = fs::read_to_string(directory.join("all.json")).unwrap().replace("\"clock\"\n", "\"pid\"\n");
    fs::write(directory.join("other.json"), other).unwrap();
    assert_has(&check(&["--baseline=other.json"]).stdout, &["flaky: suite::a_deadline"]);
    assert_refused(directory, &["check", &suite, "--baseline=none.json"], &["none.json"]);
    assert_refused(
        directory,
        &["check", &suite, "--baseline=all.json", "-o", "all.json"],
        &["it is the earlier report"],
    );
    assert_refused(directory, &["check", &suite, "--save", "--partition=1/2"], &["`merge`"]);
}

#[test]
fn a_stored_report_of_format_1_opens_whole() {
    let stored: serde_json::Value =
        serde_json::from_str(include_str!("../../stored/format-1-report.json")).unwrap();
    assert_eq!(json_in(&crate::driver::root("tests/stored"), &["merge", "format-1-report.json"]), stored);
}
