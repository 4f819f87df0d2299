//! The settings in `ndwasm.toml`, and its errors.

use crate::cargo::packages::verdicts;
use crate::driver::{assert_has, assert_refused, json_in, ndwasm_in, paste, program, test, text};
use crate::fixtures::package;
use serde_json::Value;

fn blame() -> String {
    program("blame", "--test -g")
}

#[test]
fn overrides_beat_the_file_and_the_command_line_beats_both() {
    let file = "\u{feff}version = 1\r\nfix = [\"clock\"]\r\nruns = 30\r\nrelease = true\r\nextreme = false\r\n\
        filter = [\"on_sundays\", \"that_matters\", \"second_read\"]\r\n\
        [[override]]\r\ntest = \"blame::*sundays\"\r\nvary = \"clock\"\r\n\
        [[override]]\r\ntest = \"*_variable\"\r\nenv = { CI = 1 }\r\n";
    let directory = package(&[("ndwasm.toml", file), ("below/keep", "")]);
    let below = directory.path().join("below");
    let report = json_in(&below, &["check", &blame()]);
    let wanted = [
        "blame::flaky_by_the_read_that_matters stable",
        "blame::flaky_by_the_second_read_of_a_variable fails",
        "blame::flaky_on_sundays flaky",
    ];
    assert_eq!(verdicts(&report), wanted);
    let failing = &report["tests"][1];
    for replay in
        [text(&failing["replay"]), &format!("ndwasm replay {} '{}'", text(&failing["token"]), blame())]
    {
        let replayed = paste(&below, replay);
        assert!(replayed.code == 1 && !replayed.stderr.contains("warning"), "{replayed:?}");
    }
    let typed = json_in(&below, &["check", &blame(), "--vary=clock", "--filter=that_matters"]);
    assert_eq!(verdicts(&typed), ["blame::flaky_by_the_read_that_matters flaky"]);
}

#[test]
fn declared_inputs_are_found_from_the_files_directory_and_more_variables_vary() {
    let file = "dir = [\"notes::.\"]\nstdin = \"notes/note.txt\"\nnow = 2030-01-01\nargs = [\"echo\", \"-x\"]\nfix = \"clock\"\n\
        [variables]\nGREETING = [false, \"hello\"]\n";
    let directory = package(&[("ndwasm.toml", file), ("notes/note.txt", "noted")]);
    let (below, module) = (directory.path().join("notes"), program("commands", "-g"));
    let ran = ndwasm_in(&below, &["run", &module]);
    assert_eq!(ran.stdout, "[\"-x\"] Err(NotPresent) Some(\"noted\")\n1893456000\nnoted");
    let report = json_in(&below, &["check", &module]);
    assert_eq!(report["tests"][0]["causes"][0]["summary"], "`GREETING` is set to \"hello\"");
}

#[test]
fn an_accepted_flake_is_shown_and_passes_and_a_stale_entry_is_pointed_out() {
    let file = include_str!("../../stored/format-1.toml");
    let directory = package(&[("ndwasm.toml", file)]);
    let done = ndwasm_in(directory.path(), &["check", &blame(), "--filter=on_sundays", "--filter=a_clone"]);
    assert_eq!(done.code, 0);
    let said = [
        "flaky: blame::flaky_on_sundays",
        "accepted: the shop is shut",
        "1 flaky (1 accepted)",
        "`steady_*` is accepted",
    ];
    assert_has(&done.stdout, &said);
    let more = ["check", &blame(), "--filter=on_sundays", "--filter=second_read"];
    assert_eq!(ndwasm_in(directory.path(), &more).code, 1);
    assert_eq!(
        test(&json_in(directory.path(), &more), "flaky_by_the_second_read_of_a_variable")["accepted"],
        Value::Null
    );
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let cases: [(&str, &[&str]); _] = [
        (
            "\u{feff}runs = 5\r\n\r\nmax_memory = \"1G\"\r\n",
            &["ndwasm.toml:3: unknown key `max_memory`", "`max-memory`"],
        ),
        ("[[overide]]\ntest = \"x\"", &[":1: unknown key", "`override`"]),
        ("[[override]]\ntest = \"x\"\nrun = 5", &[":3: unknown key", "`runs`"]),
        ("[[override]]\ntest = \"x\"\njobs = 5", &[":3: `jobs` is the same for all tests"]),
        ("[[override]]\nruns = 5", &["has no `test`"]),
        ("[[accept]]\ntest = \"x\"", &["has no `reason`"]),
        ("[[accept]]\ntest = \"x\"\nreson = \"y\"", &[":3:", "`reason`"]),
        ("\nfix = [\"hashes\"]", &[":2: invalid value 'hashes'", "choose from"]),
        ("extreme = \"yes\"", &[":1:", "`true` or `false`"]),
        ("[variables]\nA = \"one\"", &[":2:", "a list"]),
        ("runs = 5\nseed = ", &[":2:"]),
        ("version = 2", &["update ndwasm"]),
    ];
    for (file, said) in cases {
        assert_refused(package(&[("ndwasm.toml", file)]).path(), &["check", &blame()], said);
    }
}
