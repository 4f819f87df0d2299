//! What goes wrong on the host loses nothing, and is never reported as a flaky test.

use crate::driver::{
    Done, NDWASM, assert_has, command, finish, items, ndwasm, ndwasm_in, program, root, test,
};
use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;
use tempfile::TempDir;

const CHECK: [&str; 4] = ["check", "tests/guests/modules/nan-bits.wat", "--format=json", "--budget=1h"];

/// What `CHECK` prints when nothing goes wrong.
static REPORT: LazyLock<String> = LazyLock::new(|| ndwasm(&CHECK).stdout);

/// A shell that runs `script`, in which `"$@"` is ndwasm with `CHECK`.
fn with_cache(cache: &Path, script: &str) -> Command {
    let mut shell = command("sh");
    shell.current_dir(root("")).env("NDWASM_CACHE_DIR", cache).args(["-c", script, "sh", NDWASM]).args(CHECK);
    shell.arg("--fresh");
    shell
}

#[track_caller]
fn assert_unharmed(done: Done) {
    assert_eq!((done.code, &done.stdout, done.stderr.as_str()), (0, &*REPORT, ""));
}

/// Waits until ndwasm has a handler for `SIGINT`, waits for `then`, and sends that signal.
fn interrupted(args: &[&str], then: Duration) -> (Option<i32>, Value) {
    let child = command(NDWASM).args(args).arg("--format=json").stdout(Stdio::piped()).spawn().unwrap();
    let catches = || {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap().trim();
        u64::from_str_radix(mask, 16).unwrap() & 0b10 != 0
    };
    while !catches() {
        std::thread::sleep(Duration::from_millis(10));
    }
    std::thread::sleep(then);
    assert!(
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    let output = child.wait_with_output().unwrap();
    (output.status.code(), serde_json::from_slice(&output.stdout).unwrap())
}

#[test]
fn ctrl_c_reports_what_is_known() {
    let module = program("interrupted", "--test -g");
    let (code, report) =
        interrupted(&["check", &module, "--runs=4000000000", "--jobs=1"], Duration::from_secs(3));
    assert_eq!((code, &report["interrupted"], items(&report["tests"]).len()), (Some(130), &true.into(), 2));
    assert_eq!(test(&report, "a_flaky")["verdict"], "flaky");
    // Of the other two, the one that seems quicker goes on first.
    assert_eq!(report["tests"][1]["cut_short"], true);
    assert_has(&report["notes"].to_string(), &["1 of 3 tests not finished"]);
    assert_eq!(items(&report["unfinished"]).len(), 1);

    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("r.json"), report.to_string()).unwrap();
    let done = ndwasm_in(directory.path(), &["merge", "r.json", "-o", "-", "-o", "r.xml"]);
    assert_has(&done.stdout, &["checked 1 of 3 tests (33%)"]);
    let junit = fs::read_to_string(directory.path().join("r.xml")).unwrap();
    assert_has(&junit, &["errors=\"2\"", "before this test got a verdict", "cut short by the interruption"]);
}

#[test]
fn ctrl_c_ends_a_run_that_spins_without_calling_it_a_limit() {
    let spin = root("tests/guests/modules/start-section-spin.wat").display().to_string();
    let (code, report) = interrupted(&["check", &spin, "--timeout=1d"], Duration::from_millis(100));
    assert_eq!((code, items(&report["tests"])), (Some(130), &[][..]));
}

#[test]
fn a_cache_that_is_damaged_or_cannot_be_written_changes_nothing() {
    let cache = TempDir::new().unwrap();
    let run = |cache: &Path| assert_unharmed(finish(&mut with_cache(cache, r#""$@""#)));
    run(cache.path());
    let entries =
        Vec::from_iter(fs::read_dir(cache.path().join("code")).unwrap().map(|it| it.unwrap().path()));
    assert_eq!(entries.len(), 2, "the code and its map");
    for entry in &entries {
        let whole = fs::read(entry).unwrap();
        let mut flipped = whole.clone();
        flipped[whole.len() / 2] ^= 1;
        for damaged in [&flipped[..], &whole[..50], b""] {
            fs::write(entry, damaged).unwrap();
            run(cache.path());
            assert_eq!(fs::read(entry).unwrap(), whole);
        }
    }
    // Neither can be written to, even by root.
    run(&entries[0]);
    run(Path::new("/proc/ndwasm"));
}

#[test]
fn processes_share_a_cache_and_keep_it_to_its_size() {
    let cache = TempDir::new().unwrap();
    std::thread::scope(|scope| {
        for size in ["1GiB", "1", "1GiB", "1"] {
            let mut shell = with_cache(cache.path(), r#""$@""#);
            scope.spawn(move || assert_unharmed(finish(shell.env("NDWASM_CACHE_SIZE", size))));
        }
    });
    fs::remove_dir_all(cache.path().join("code")).unwrap();
    assert_unharmed(finish(with_cache(cache.path(), r#""$@""#).env("NDWASM_CACHE_SIZE", "1KiB")));
    let sizes =
        fs::read_dir(cache.path().join("code")).unwrap().map(|it| it.unwrap().metadata().unwrap().len());
    assert!(sizes.sum::<u64>() <= 1 << 10);
    let refused = finish(with_cache(cache.path(), r#""$@""#).env("NDWASM_CACHE_SIZE", "big"));
    assert_has(&refused.stderr, &["NDWASM_CACHE_SIZE=big", "help"]);
}

#[test]
fn a_full_disk_loses_neither_the_new_report_nor_the_old() {
    let directory = TempDir::new().unwrap();
    let (cache, old) = (directory.path().join("cache"), directory.path().join("report"));
    assert_unharmed(finish(&mut with_cache(&cache, r#"ulimit -f 0; "$@""#)));
    fs::write(&old, "old").unwrap();
    for script in [r#""$@" -o /dev/full"#, r#"ulimit -f 0; "$@" -o "$OLD""#] {
        let done = finish(with_cache(&cache, script).env("OLD", &old));
        assert_eq!((done.code, &done.stdout), (2, &*REPORT));
        assert_has(&done.stderr, &["cannot write the report", "help"]);
    }
    assert_eq!(fs::read(&old).unwrap(), b"old");
    assert_eq!(finish(&mut with_cache(&cache, r#""$@" > /dev/full"#)).code, 2);
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let unruly = program("unruly", "-O");
    for (args, code) in
        [(["run", &unruly, "--max-output=4MiB", "flood"], 3), (["check", &unruly, "--", "exit-code"], 3)]
    {
        let mut child =
            command(NDWASM).args(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let said = Vec::from_iter(BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap));
        assert_eq!(child.wait().unwrap().code(), Some(code), "{said:?}");
    }
}

#[test]
fn memory_that_the_host_lacks_is_the_hosts_fault() {
    for options in ["-O", "-O --target=wasm32-wasip1-threads"] {
        let args = ["check", &program("unruly", options), "--max-memory=3GiB", "--jobs=1", "--", "grow"];
        let done =
            finish(command("sh").args(["-c", r#"ulimit -v 1200000; exec "$@""#, "sh", NDWASM]).args(args));
        assert_eq!((done.code, done.stdout.as_str()), (2, ""), "{done:?}");
        assert_has(&done.stderr, &["no fault of the test"]);
    }
}
