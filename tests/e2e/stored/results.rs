//! A module is not checked again until something that its result rests on has changed.

use crate::driver::{NDWASM, command, finish, program};
use crate::fixtures::{manifest, package};
use std::fs;
use std::path::Path;
use std::process::Command;

const SAID: &str = "stored results are used for";

const TESTS: &str = r#"
use std::{fs, process::Command};
#[test] fn reads() { assert_eq!(fs::read("data/small").unwrap(), b"one") }
#[test] fn lists() { assert_eq!(fs::read_dir("data/listed").unwrap().count(), 1) }
#[test] fn misses() { assert!(!fs::exists("data/absent").unwrap()) }
#[test] fn measures() { assert_eq!(fs::metadata("data/unread").unwrap().len(), 3) }
#[test] fn starts() { assert!(Command::new(env!("CARGO_BIN_EXE_kept")).status().unwrap().success()) }
#[test] fn flakes() { assert!(std::env::var_os("CI").is_none()) } // first
"#;

/// The report, and whether any of it was stored.
fn outcome(ndwasm: &mut Command) -> (String, bool) {
    let done = finish(ndwasm);
    assert!(done.stdout.contains("\"verdict\""), "{done:?}");
    (done.stdout, done.stderr.contains(SAID))
}

fn check(directory: &Path, options: &[&str]) -> (String, bool) {
    outcome(
        command(NDWASM).current_dir(directory).args(["check", "--format=json", "--runs=12"]).args(options),
    )
}

#[test]
fn each_file_and_program_that_a_test_uses_ends_its_stored_result() {
    let directory = package(&[
        ("Cargo.toml", &manifest("kept")),
        ("src/main.rs", "fn main() {}"),
        ("tests/it.rs", TESTS),
        ("data/small", "one"),
        ("data/unread", "one"),
        ("data/listed/first", ""),
    ]);
    let (check, write) = (
        |options: &[&str]| check(directory.path(), &[&["--test=it"], options].concat()),
        |name: &str, text: &str| fs::write(directory.path().join(name), text).unwrap(),
    );
    let (mut last, is_stored) = check(&[]);
    assert!(!is_stored);
    write("data/other", "no test looks at this");
    write("data/unread", "two");
    assert_eq!([check(&[]), check(&["--fresh"])], [(last.clone(), true), (last.clone(), false)]);

    let with_comment = TESTS.replace("// first", "// other");
    for (name, text) in [
        ("data/small", "two"),
        ("data/listed/second", ""),
        ("data/absent", ""),
        ("data/unread", "three"),
        ("src/main.rs", "fn main() { std::process::exit(1) }"),
        ("tests/it.rs", &with_comment),
        ("tests/it.rs", &with_comment.replace("\"one\"", "\"two\"")),
    ] {
        write(name, text);
        let (report, is_stored) = check(&[]);
        assert!(!is_stored && report != last, "{name}: {report}");
        assert_eq!(check(&[]), (report.clone(), true), "{name}");
        last = report;
    }
}

#[test]
fn each_kind_of_option_ends_a_stored_result() {
    let directory = package(&[("input", "one")]);
    let (here, module) = (directory.path(), program("suite", "--test -g"));
    let write = |name: &str, text: &str| fs::write(here.join(name), text).unwrap();
    let is_stored = |options: &[&str]| check(here, &[&[&*module, "--stdin=input"], options].concat()).1;
    assert_eq!([is_stored(&[]), is_stored(&[]), is_stored(&["--quiet"])], [false, true, false]);
    for option in ["--seed=1", "--fix=hash", "--env=A=1", "--dir=.::/data", "--max-files=9", "--filter=first"]
    {
        assert_eq!([is_stored(&[option]), is_stored(&[option])], [false, true], "{option}");
    }
    assert!(!is_stored(&["--", "first"]));

    fs::create_dir(here.join("unused")).unwrap();
    assert!(!is_stored(&["--dir=unused"]));
    fs::remove_dir(here.join("unused")).unwrap();
    let args = ["check", "--runs=12", &module, "--stdin=input", "--dir=unused"];
    assert!(finish(command(NDWASM).current_dir(here).args(args)).stderr.contains("cannot mount"));

    write("input", "two");
    assert!(!is_stored(&[]));
    for setting in [
        "extreme = true",
        "[variables]\nMODE = [\"a\"]",
        "[[override]]\ntest = \"*\"\nseed = 2",
        "fresh = true",
    ] {
        write("ndwasm.toml", setting);
        assert!(!is_stored(&[]), "{setting}");
    }
    fs::remove_file(here.join("ndwasm.toml")).unwrap();
    assert!(is_stored(&["--save"]));
    assert!(!is_stored(&[]), "there are regressions now");

    // A file that this process has open for writing could not be run while another test spawns.
    let args = ["check", "--format=json", "--runs=12", &module, "--stdin=input"];
    for (script, is_stored) in [("cp \"$0\" copy", true), ("echo >> copy", false)] {
        assert_eq!(finish(command("sh").current_dir(here).args(["-c", script, NDWASM])).code, 0);
        assert_eq!(outcome(command(here.join("copy")).current_dir(here).args(args)).1, is_stored, "{script}");
    }
}

#[test]
fn nothing_is_stored_after_a_timeout_or_with_a_secret() {
    let endless = r#"(module (memory (export "memory") 1) (func (export "_start")
        (loop (i64.store (i32.const 0) (i64.add (i64.load (i32.const 0)) (i64.const 1))) (br 0))))"#;
    let directory = package(&[("endless.wat", endless), ("ends.wat", &endless.replace("(br 0)", ""))]);
    for (args, is_stored) in [
        (["endless.wat", "--timeout=50ms"], false),
        (["ends.wat", "--env=PATH"], false),
        (["ends.wat", "--env=A=1"], true),
    ] {
        check(directory.path(), &args);
        assert_eq!(check(directory.path(), &args).1, is_stored, "{args:?}");
    }
}
