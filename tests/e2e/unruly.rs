//! Guests that misbehave end in a verdict, and harm neither ndwasm nor the host.

use crate::driver::{NDWASM, assert_has, command, finish, json, ndwasm, program, text};
use serde_json::Value;
use std::fs;

fn check(behaviour: &str, options: &[&str]) -> Value {
    json(&[&["check", &program("unruly", "-O"), "--runs=3"], options, &["--", behaviour]].concat())["tests"]
        [0]
    .take()
}

fn module(name: &str) -> String {
    format!("tests/guests/modules/{name}.wat")
}

#[test]
fn each_limit_stops_the_run_and_names_its_flag() {
    let cases = [
        ("spin", "--timeout", "200ms", "200 ms"),
        ("poll-forever", "--timeout", "200ms", "on its own clock"),
        ("grow", "--max-memory", "32MiB", "32 MiB"),
        ("recurse", "--max-stack", "64KiB", "64 KiB"),
        ("recurse", "--max-stack", "8MiB", "-zstack-size"),
        ("flood", "--max-output", "1MiB", "1 MiB"),
        ("fill", "--max-disk", "2MiB", "2 MiB"),
        ("sparse", "--max-disk", "256MiB", "256 MiB"),
        ("many-files", "--max-files", "500", "500"),
        ("many-fds", "--max-fds", "100", "100"),
    ];
    for (behaviour, flag, value, said) in cases {
        let result = check(behaviour, &[flag, value]);
        assert_eq!((text(&result["verdict"]), &result["runs"]), ("limit", &1.into()), "{behaviour}");
        assert_has(text(&result["reason"]), &[flag, said]);
        assert_has(&result["stack"].to_string(), &["unruly::"]);
    }
    for (name, said) in [("start-section-spin", "--timeout"), ("huge-memory", "4 GiB")] {
        assert_has(text(&json(&["check", &module(name), "--timeout=100ms"])["tests"][0]["reason"]), &[said]);
    }
}

#[test]
fn waiting_takes_no_real_time() {
    let unruly = program("unruly", "-O");
    for (behaviour, said) in
        [("sleep-year", "slept 365 days"), ("spin-clock", "50 ms passed"), ("read-stdin", "read 0 bytes")]
    {
        assert_has(&ndwasm(&["run", &unruly, behaviour]).stdout, &[said]);
    }
}

#[test]
fn failures_are_told_as_what_they_are() {
    for (behaviour, said) in
        [("exit-code", "exit code 7"), ("abort", "it aborted"), ("deep-dirs", "too long")]
    {
        let result = check(behaviour, &[]);
        assert_eq!(result["verdict"], "fails");
        assert_has(text(&result["reason"]), &[said]);
    }
    assert_eq!(check("link-loop", &[])["verdict"], "stable");
}

#[test]
fn a_bad_pointer_fails_the_guest_and_names_the_call() {
    let calls = ["fd_write", "fd_write", "fd_write", "", "random_get", "random_get", "clock_time_get"];
    for (case, call) in calls.into_iter().enumerate() {
        let report = json(&[&["run", &module("bad-pointer")], &vec!["x"; case + 1][..]].concat());
        assert_eq!(report["outcome"], if call.is_empty() { "pass" } else { "fail" });
        assert_has(report["reason"].as_str().unwrap_or_default(), &[call]);
    }
}

#[cfg(unix)]
#[test]
fn nothing_outside_a_mount_is_read_and_nothing_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("data");
    fs::create_dir(&data).unwrap();
    for (name, content) in [("data/a.txt", "a"), ("data/b.txt", "b"), ("canary.txt", "CANARY")] {
        fs::write(folder.path().join(name), content).unwrap();
    }
    std::os::unix::fs::symlink("../canary.txt", data.join("link-out")).unwrap();
    for guest in ["/data", "/"] {
        let mount = format!("{}::{guest}", data.display());
        let done = ndwasm(&["run", &program("unruly", "-O"), "outside", "--dir", &mount]);
        assert!(done.code == 0 && !done.stdout.contains("CANARY"), "{done:?}");
    }
    assert_eq!(check("overwrite", &["--dir", &format!("{}::/data", data.display())])["verdict"], "stable");
    assert_eq!([fs::read_dir(folder.path()), fs::read_dir(&data)].map(|it| it.unwrap().count()), [2, 3]);
    assert_eq!(fs::read(data.join("a.txt")).unwrap(), b"a");
}

#[test]
fn a_guests_text_stays_text() {
    let unruly = program("unruly", "-O");
    let token = text(&check("binary-output", &[])["token"]).to_owned();
    for verb in [&["check"][..], &["check", "--format=json"], &["replay", &token]] {
        let shown = ndwasm(&[verb, &[&unruly, "--", "binary-output"]].concat()).stdout;
        assert_has(&shown, &["\\xff", "printed by the guest"]);
        assert!(!shown.contains(|letter: char| letter.is_control() && letter != '\n'), "{shown:?}");
        assert!(!shown.lines().any(|line| line.trim_start().starts_with("::")), "{shown}");
    }
}

#[test]
fn an_unknown_import_matters_only_when_it_is_called() {
    let unused = json(&["check", &module("unknown-import")]);
    assert_eq!(unused["tests"][0]["verdict"], "deterministic");
    assert_has(&unused["notes"].to_string(), &["env.foo", "__wbindgen_describe"]);
    let called = json(&["check", &module("unknown-import-called")])["tests"][0].take();
    assert_eq!(called["verdict"], "unsupported");
    assert_has(text(&called["reason"]), &["env.foo"]);
}

#[test]
fn nan_bits_are_the_same_on_every_cpu() {
    assert_eq!(ndwasm(&["run", &module("nan-bits")]).stdout, "7fc00000 7ff8000000000000\n");
}

#[cfg(target_os = "linux")]
#[test]
fn little_address_space_changes_no_result() {
    let module = program("blame", "--test -g");
    let args = ["check", &module, "--filter=flaky_by_one_map", "--jobs=2", "--budget=1h", "--format=json"];
    let limited =
        finish(command("bash").args(["-c", r#"ulimit -v 2000000; exec "$@""#, "bash", NDWASM]).args(args));
    assert_eq!((limited.code, limited.stdout), (1, ndwasm(&args).stdout), "{}", limited.stderr);
}
