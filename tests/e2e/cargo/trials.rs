//! The tests of a harness on libtest-mimic are listed and checked one by one.

use crate::cargo::packages::verdicts;
use crate::driver::{
    NDWASM, assert_has, command, finish, items, json_in, marked, ndwasm_in, only_site, paste, root, test,
    text,
};

const GUEST: &str = "tests/guests/trials";

#[test]
fn each_trial_has_its_own_verdict_site_and_replay() {
    let line = |mark| marked(&format!("{GUEST}/tests/cases.rs"), mark);
    // With `WORKERS` the harness starts threads, whatever its arguments say.
    for options in [&[][..], &["--env=WORKERS=1"]] {
        let report = json_in(&root(GUEST), &[&["check", "--locked", "--runs=200"], options].concat());
        let expected = [
            "cases::[ui] passes fails",
            "cases::errs fails",
            "cases::holds a variable flaky",
            "cases::ignored ignored",
            "cases::passes stable",
            "cases::races flaky",
            "cases::skips ignored",
            "cases::timed flaky",
            "deaf::main stable",
        ];
        assert_eq!(verdicts(&report), expected);
        assert_eq!(test(&report, "errs")["reason"], "two\nlines");
        assert_eq!(test(&report, "skips")["reason"], "not today");
        assert_eq!(test(&report, "passes")["factors"]["clock"], "untouched");
        assert_eq!(only_site(test(&report, "timed")), ("clock", "tests/cases.rs", line("timed")));
        let held = ("env", "tests/cases.rs", line("holds_a_variable"));
        assert_eq!(only_site(test(&report, "holds a variable")), held);

        let panics = test(&report, "[ui] passes");
        assert_eq!(panics["reason"], "another kind");
        assert_has(text(&panics["location"]), &[&format!("tests/cases.rs:{}:", line("panics"))]);
        assert!(items(&panics["stack"]).iter().any(|frame| frame["line"] == line("panics")), "{panics}");
        let replayed = paste(&root(GUEST), text(&test(&report, "races")["causes"][0]["replay"]));
        assert_eq!(replayed.code, 1, "{replayed:?}");
    }
}

#[test]
fn the_runner_selects_trials_by_their_arguments() {
    let done = ndwasm_in(&root(GUEST), &["test", "--locked", "--test=cases", "--", "--ignored"]);
    assert_eq!(done.code, 0, "{done:?}");
    assert_has(
        &done.stdout,
        &["test ignored ... ok", "1 passed; 0 failed; 0 ignored; 0 measured; 7 filtered out"],
    );
}

#[test]
fn a_secret_in_a_trials_name_is_masked() {
    let mut check = command(NDWASM);
    check.current_dir(root(GUEST)).env("TOKEN", "s3cr3t");
    let done = finish(check.args(["check", "--locked", "--env=TOKEN", "--filter=with", "--verbose"]));
    assert_has(&done.stdout, &["cases::with ***"]);
    assert_eq!((done.code, done.stdout.contains("s3cr3t")), (0, false), "{done:?}");
}
