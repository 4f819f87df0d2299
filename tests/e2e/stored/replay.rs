//! `replay`: the same run anywhere, its trace, and what it says after a change.

use crate::driver::{
    NDWASM, assert_has, command, finish, items, json, ndwasm, paste, program, root, scratch, text, tool,
};
use serde_json::Value;
use std::fs;
use std::path::Path;

fn failing(filter: &str) -> (String, String) {
    let module = program("blame", "--test -g");
    let token =
        text(&json(&["check", &module, "--filter", filter])["tests"][0]["causes"][0]["failing"]).to_owned();
    (token, module)
}

#[test]
fn the_digest_is_the_same_in_another_directory_zone_and_job_count() {
    let (token, module) = failing("at_midnight");
    let here = json(&["replay", &token, &module]);
    assert_eq!(here["outcome"], "fail");
    let directory = tempfile::tempdir().unwrap();
    fs::copy(&module, directory.path().join("renamed é.wasm")).unwrap();
    fs::write(directory.path().join("saved"), format!("\u{feff}{token}\r\n")).unwrap();
    let mut elsewhere = command(NDWASM);
    elsewhere.current_dir(directory.path()).env_clear().envs([
        ("TZ", "Asia/Tokyo"),
        ("CI", "1"),
        ("RUST_BACKTRACE", "full"),
    ]);
    elsewhere.env("NDWASM_CACHE_DIR", "cache");
    let done = finish(elsewhere.args(["replay", "saved", "renamed é.wasm", "--jobs=7", "--format=json"]));
    assert_eq!((done.code, done.stderr.as_str()), (1, ""));
    assert_eq!(serde_json::from_str::<Value>(&done.stdout).unwrap()["digest"], here["digest"]);
}

#[test]
fn trace_lists_each_choice_with_its_line_and_verify_runs_twice() {
    let (token, module) = failing("upper_bound");
    let report = json(&["replay", &token, &module, "--trace", "--verify"]);
    let lines =
        items(&report["trace"]).iter().map(|it| (it["line"].as_u64().unwrap(), it["deviates"] == true));
    let first = report["trace"][0]["line"].as_u64().unwrap();
    let mut lines = Vec::from_iter(lines.map(|(line, deviates)| (line - first, deviates)));
    lines.dedup();
    assert_eq!(lines, [(0, false), (1, false), (2, false), (3, true), (3, false), (4, false)]);
    assert!(report["verified"].as_u64().unwrap() >= 2);
    let human = ndwasm(&["replay", &token, &module, "--trace"]);
    assert_has(&human.stdout, &["* clock   blame.rs:", "fails: blame::flaky_with_an_upper_bound_on_a_sleep"]);
    assert_has(&human.stderr, &["panicked at blame.rs"]);
}

#[test]
fn after_a_rebuild_it_warns_and_goes_on() {
    let (token, _) = failing("on_sundays");
    let done = ndwasm(&["replay", &token, &program("blame", "--test -g -Copt-level=1")]);
    assert_eq!(done.code, 1);
    assert_has(&done.stderr, &["was rebuilt"]);
}

#[test]
fn deviations_that_were_never_reached_are_named() {
    let (token, module) = failing("temporary_folder");
    let done = ndwasm(&["replay", &token, &module, "--env", "TMPDIR=/tmp"]);
    assert_eq!(done.code, 0);
    assert_has(&done.stdout, &["never reached: env: `TMPDIR`"]);
    assert_has(&done.stderr, &["declared inputs are not those", "may prove nothing"]);
}

#[test]
fn a_long_world_replays_from_its_token_or_from_a_file() {
    let module = program("outcomes", "--test -g");
    let report =
        json(&["check", &program("scripted", "-g"), "--max-output", "1k", "--compare=outcome", "--", "vO"]);
    let result = &report["tests"][0];
    assert_eq!(result["verdict"], "limit");
    assert!(text(&result["token"]).len() > 120, "{result}");
    fs::write(scratch("long.world"), text(&result["token"])).unwrap();
    let by_file = text(&result["replay"]).replace(text(&result["token"]), "long.world");
    assert_eq!(paste(&scratch(""), &by_file).code, 3);
    assert_eq!(paste(&scratch(""), text(&result["replay"])).code, 3);
    assert_eq!(ndwasm(&["replay", text(&result["token"]), &module]).code, 2);
}

#[test]
fn a_damaged_or_unwritable_cache_does_no_harm() {
    let directory = tempfile::tempdir().unwrap();
    let run = |cache: &Path| {
        let module = root("tests/guests/modules/nan-bits.wat");
        tool(command(NDWASM).env("NDWASM_CACHE_DIR", cache).arg("run").arg(module))
    };
    let right = run(directory.path());
    let entries = fs::read_dir(directory.path().join("code")).unwrap().map(|entry| entry.unwrap().path());
    // The largest entry is the code. Its header is left whole, so that only a digest can show the damage.
    let entry = entries.max_by_key(|path| path.metadata().unwrap().len()).unwrap();
    let whole = fs::read(&entry).unwrap();
    let damaged = Vec::from_iter(whole.iter().enumerate().map(|(at, byte)| byte ^ u8::from(at > 4_096)));
    assert_ne!(damaged, whole);
    fs::write(&entry, damaged).unwrap();
    assert_eq!((run(directory.path()), fs::read(&entry).unwrap()), (right.clone(), whole));
    assert_eq!(run(&entry), right);
}

#[test]
fn strace_lists_the_calls_of_a_wasi_guest_and_changes_nothing() {
    let (token, module) = failing("upper_bound");
    let [plain, listed] =
        [&[][..], &["--strace"]].map(|flag| json(&[&["replay", &token, &module], flag].concat()));
    assert_eq!((&plain["digest"], &plain["strace"]), (&listed["digest"], &Value::Null));
    let sleep = items(&listed["strace"]).iter().filter(|it| text(&it["call"]).starts_with("poll_oneoff("));
    let [blocked, resumed] = &Vec::from_iter(sleep)[..] else { panic!("{listed:#}") };
    assert_eq!([text(&blocked["state"]), text(&resumed["state"])], ["blocked", "resumed"]);
    assert!(blocked["time_ns"].as_u64() < resumed["time_ns"].as_u64());
    assert_has(&ndwasm(&["replay", &token, &module, "--strace"]).stdout, &["  test  fd_write(2, \""]);
}
