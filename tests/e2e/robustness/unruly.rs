//! Guests that misbehave end in a verdict, and harm neither ndwasm nor the host.

use crate::driver::{NDWASM, assert_has, command, finish, json, ndwasm, program, root, text};
use serde_json::Value;
use std::fs;
use std::process::Stdio;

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

/// Only some functions check for the timeout, so every way to run for long must pass through one of them.
#[test]
fn endless_work_of_any_shape_meets_the_timeout() {
    let tree = |depth: u32| {
        let level = |n| format!("(func $f{n} (call $f{0}) (call $f{0}))", n + 1);
        String::from_iter((0..depth).map(level)) + &format!("(func $f{depth} (global.set $n (i32.const 1)))")
    };
    let halves = |call: &str| {
        let step = format!("(i32.sub (local.get 0) (i32.const 1)) {call}");
        format!(
            "(func $f0 (call $f (i32.const 99))) (elem (i32.const 0) $f)
             (func $f (param i32) (if (local.get 0) (then {step} {step})))"
        )
    };
    let forever = |body: &str| format!("(func $f0 (loop {body} (br 0)))");
    let shapes = [
        ("tree", tree(99)),
        ("trees", tree(9) + "(func $again (loop (call $f0) (br 0))) (start $again)"),
        ("recursion", halves("(call $f)")),
        ("indirect", halves("(call_indirect (param i32) (i32.const 0))")),
        ("tail", "(func $f0 (return_call $f1)) (func $f1 (return_call $f0))".to_owned()),
        ("fill", forever("(memory.fill (i32.const 0) (i32.const 1) (i32.const 0x4000000))")),
        ("copy", forever("(memory.copy (i32.const 1) (i32.const 0) (global.get $n))")),
        ("table", forever("(table.fill (i32.const 0) (ref.null func) (table.size))")),
    ];
    let directory = tempfile::tempdir().unwrap();
    for (name, functions) in shapes {
        let file = directory.path().join(name).with_extension("wat").display().to_string();
        let declared = r#"(memory (export "memory") 1025) (table 10000 funcref)
            (global $n (mut i32) (i32.const 0x4000000)) (export "_start" (func $f0))"#;
        fs::write(&file, format!("(module {declared} {functions})")).unwrap();
        let result = json(&["check", &file, "--timeout=50ms"])["tests"][0].take();
        assert_has(&result["reason"].to_string(), &["--timeout"]);
    }
}

/// Each behaviour with its verdict, and what the reason says. Only the timeout is not the default.
const TABLE: &[(&str, &str, &[&str])] = &[
    ("spin", "limit", &["--timeout", "1 s"]),
    ("spin-clock", "stable", &[]),
    ("poll-forever", "limit", &["--timeout", "on its own clock"]),
    ("sleep-year", "stable", &[]),
    ("grow", "limit", &["--max-memory", "1 GiB"]),
    ("recurse", "limit", &["--max-stack", "8 MiB"]),
    ("flood", "limit", &["--max-output", "64 MiB"]),
    ("fill", "limit", &["--max-disk", "256 MiB"]),
    ("sparse", "limit", &["--max-disk", "256 MiB"]),
    ("many-files", "limit", &["--max-files", "100000"]),
    ("many-fds", "limit", &["--max-fds", "4096"]),
    ("deep-dirs", "fails", &["too long"]),
    ("link-loop", "stable", &[]),
    ("read-stdin", "stable", &[]),
    ("binary-output", "fails", &["exit code 1"]),
    ("exit-code", "fails", &["exit code 7"]),
    ("abort", "fails", &["it aborted"]),
    ("clock-flood", "stable", &[]),
    ("threads spawn-forever", "limit", &["--max-threads", "256"]),
    ("threads deadlock", "fails", &["deadlock"]),
    ("threads spin-pair", "stable", &[]),
    ("threads exit-in-thread", "fails", &["exit code 3"]),
    ("threads detached", "stable", &[]),
    ("start-section-spin.wat", "limit", &["--timeout"]),
    ("huge-memory.wat", "limit", &["--max-memory", "4 GiB"]),
    ("unknown-import.wat", "stable", &[]),
    ("unknown-import-called.wat", "unsupported", &["env.foo"]),
    ("nan-bits.wat", "stable", &[]),
];

/// The shell runs `setup` before it starts ndwasm.
fn assert_table_holds(setup: &str) {
    for (row, verdict, said) in TABLE {
        let (file, behaviour) = match (row.strip_suffix(".wat"), row.strip_prefix("threads ")) {
            (Some(name), _) => (module(name), ""),
            (_, Some(behaviour)) => {
                (program("unruly_threads", "-O --target=wasm32-wasip1-threads"), behaviour)
            }
            _ => (program("unruly", "-O"), *row),
        };
        let timeout = if said.contains(&"--timeout") { "--timeout=1s" } else { "--timeout=10m" };
        // These print what the clock told them, which does differ from run to run.
        let compare = if row.contains("clock") { "--compare=outcome" } else { "--compare=steps" };
        let args =
            ["check", &file, "--format=json", "--jobs=2", "--runs=3", timeout, compare, "--", behaviour];
        let done = finish(
            command("sh")
                .current_dir(root(""))
                .args(["-c", &format!(r#"{setup} && exec "$@""#), "sh", NDWASM])
                .args(args),
        );
        let report: Value = serde_json::from_str(&done.stdout).unwrap_or_else(|_| panic!("{row}: {done:?}"));
        let result = &report["tests"][0];
        assert_eq!(result["verdict"], *verdict, "{row}: {}", result["reason"]);
        assert_has(result["reason"].as_str().unwrap_or_default(), said);
        assert!(done.stdout.len() < 1 << 17, "{row}: only the ends of its output and its stack are kept");
        assert!(*verdict != "limit" || result["runs"] == 1, "{row}");
    }
}

#[test]
fn each_behaviour_gets_its_verdict_at_the_default_limits() {
    assert_table_holds("true");
}

#[cfg(target_os = "linux")]
#[test]
fn they_get_the_same_with_little_address_space_and_few_file_descriptors() {
    assert_table_holds("ulimit -v 4000000 && ulimit -n 64");
}

/// The most memory that a `check` has at one time, in KiB. It must find its one test stable in `runs` worlds.
#[cfg(target_os = "linux")]
fn peak_memory(runs: u64, args: &[&str]) -> u64 {
    let output = tempfile::NamedTempFile::new().unwrap();
    let mut check = command(NDWASM);
    check.args(["check", "--fresh", "--format=json", &format!("--runs={runs}")]).args(args);
    let mut child = check.stdout(output.reopen().unwrap()).spawn().unwrap();
    let mut peak = 0;
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let figure = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")?.trim().parse().ok());
        peak = figure.unwrap_or(peak);
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    // A call that ends early has a low peak for the wrong reason.
    assert!(child.wait().unwrap().success() && peak > 0, "{args:?}");
    let result = serde_json::from_reader::<_, Value>(output).unwrap()["tests"][0].take();
    assert_eq!((text(&result["verdict"]), &result["runs"]), ("stable", &runs.into()), "{args:?}");
    peak
}

#[cfg(target_os = "linux")]
#[test]
fn runs_and_choices_take_no_lasting_memory() {
    // Keeping as little as 80 bytes of each run, or one of each choice, would take more.
    const SLACK: u64 = 16 << 10;
    let (tests, unruly) = (program("interrupted", "--test -g"), program("unruly", "-O"));
    let runs = |runs| peak_memory(runs, &[&tests, "--filter=b_stable", "--jobs=2"]);
    let reads = |behaviour| peak_memory(2, &[&unruly, "--compare=outcome", "--timeout=10m", "--", behaviour]);
    // The first call of each module compiles it, which takes more memory than any run.
    _ = (runs(1), reads("spin-clock"));
    assert!(runs(210_000) < runs(5_000) + SLACK);
    assert!(reads("clock-flood") < reads("spin-clock") + SLACK);
}

#[test]
fn our_own_standard_input_is_not_the_guests() {
    let mut ndwasm = command(NDWASM);
    ndwasm.args(["run", &program("unruly", "-O"), "read-stdin"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = ndwasm.spawn().unwrap();
    let _open = child.stdin.take();
    assert_eq!(child.wait_with_output().unwrap().stdout, b"read 0 bytes\n");
}

#[test]
fn waiting_takes_no_real_time() {
    let unruly = program("unruly", "-O");
    for (behaviour, said) in [("sleep-year", "slept 365 days"), ("spin-clock", "50 ms passed")] {
        assert_has(&ndwasm(&["run", &unruly, behaviour]).stdout, &[said]);
    }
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
    let directory = tempfile::tempdir().unwrap();
    let data = directory.path().join("data");
    fs::create_dir(&data).unwrap();
    for (name, content) in [("data/a.txt", "a"), ("data/b.txt", "b"), ("canary.txt", "CANARY")] {
        fs::write(directory.path().join(name), content).unwrap();
    }
    std::os::unix::fs::symlink("../canary.txt", data.join("link-out")).unwrap();
    for guest in ["/data", "/"] {
        let mount = format!("{}::{guest}", data.display());
        let done = ndwasm(&["run", &program("unruly", "-O"), "outside", "--dir", &mount]);
        assert!(done.code == 0 && !done.stdout.contains("CANARY"), "{done:?}");
    }
    assert_eq!(check("overwrite", &["--dir", &format!("{}::/data", data.display())])["verdict"], "stable");
    assert_eq!([fs::read_dir(directory.path()), fs::read_dir(&data)].map(|it| it.unwrap().count()), [2, 3]);
    assert_eq!(fs::read(data.join("a.txt")).unwrap(), b"a");
}

#[test]
fn a_guests_text_stays_text() {
    let unruly = program("unruly", "-O");
    let token = text(&check("binary-output", &[])["token"]).to_owned();
    for subcommand in [&["check"][..], &["check", "--format=json"], &["replay", &token]] {
        let shown = ndwasm(&[subcommand, &[&unruly, "--", "binary-output"]].concat()).stdout;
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
fn a_module_with_many_exports_runs_and_refers_to_any() {
    let exports = String::from_iter((0..300).map(|n| format!("(func $f{n} (export \"f{n}\"))")));
    let last = r#"(memory (export "memory") 1) (func (export "_start") (drop (ref.func $f299)))"#;
    let file = tempfile::Builder::new().suffix(".wat").tempfile().unwrap();
    fs::write(&file, format!("(module {exports} {last})")).unwrap();
    assert_eq!(json(&["run", file.path().to_str().unwrap()])["outcome"], "pass");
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
        finish(command("sh").args(["-c", r#"ulimit -v 2000000 && exec "$@""#, "sh", NDWASM]).args(args));
    assert_eq!((limited.code, limited.stdout), (1, ndwasm(&args).stdout), "{}", limited.stderr);
}
