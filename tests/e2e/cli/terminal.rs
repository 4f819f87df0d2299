//! What the command line shows in a terminal: help, the manual page, colours and verbosity.

use crate::driver::{NDWASM, assert_has, command, finish, ndwasm, suite};

#[test]
fn short_help_is_short_and_has_examples() {
    for subcommand in
        ["check", "attribute", "replay", "run", "record", "explore", "reduce", "audit", "runner", "merge"]
    {
        let (short, long) = (ndwasm(&[subcommand, "-h"]).stdout, ndwasm(&[subcommand, "--help"]).stdout);
        assert_has(&short, &[&format!("Examples:\n  ndwasm {subcommand} ")]);
        assert!(short.lines().count() <= 60 && short.len() < long.len(), "{short}");
    }
}

#[test]
fn the_manual_page_has_subcommands_and_options() {
    assert_has(&ndwasm(&["man"]).stdout, &[".TH ndwasm 1", ".SH \"NDWASM MERGE\"", "\\-\\-max\\-memory"]);
}

#[test]
fn colours_follow_the_option_and_the_variables() {
    let has_colour = |variables: &[(&str, &str)], options: &[&str]| {
        let mut ndwasm = command(NDWASM);
        ndwasm.env_remove("NO_COLOR").envs(variables.iter().copied()).args([
            "check",
            &suite(),
            "--filter=first_name",
        ]);
        finish(ndwasm.args(options)).stdout.contains('\x1b')
    };
    assert!(
        !has_colour(&[], &[])
            && has_colour(&[], &["--color=always"])
            && has_colour(&[("CLICOLOR_FORCE", "1")], &[])
    );
    assert!(!has_colour(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")], &[]));
}

#[test]
fn quiet_keeps_the_findings_and_verbose_has_every_test() {
    let module = "tests/guests/modules/unknown-import.wat";
    assert_has(&ndwasm(&["check", module]).stdout, &["note: "]);
    let quiet = ndwasm(&["--quiet", "check", module, &suite(), "--filter=main", "--filter=_name"]);
    assert_eq!(
        (quiet.stdout.contains("note: unknown"), quiet.stdout.matches("flaky: ").count(), &*quiet.stderr),
        (false, 1, "")
    );
    let verbose = ndwasm(&["check", &suite(), "-v", "--runs=100", "--filter=_name", "--filter=counted"]);
    assert_has(&verbose.stderr, &["time: suite::first_name took ", " after the baseline took "]);
    assert_has(
        &verbose.stdout,
        &[
            "stable         suite::counted (100 worlds, hash",
            "flaky: suite::first_name",
            "flaky: suite::last_name",
        ],
    );
}
