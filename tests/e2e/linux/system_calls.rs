//! Linux is the oracle for the libc and the system calls. The guests are in `tests/guests/linux`.

use crate::driver::{NDWASM, assert_has, command, finish, items, json_in, root, test, text};
use serde_json::Value;

fn passes(test: &Value) -> bool {
    matches!(text(&test["verdict"]), "deterministic" | "stable")
}

/// The output is compared with that of glibc, whose wording and behaviour the libc follows.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn tests_print_the_same_as_on_linux() {
    use crate::driver::tool;

    let printed = |program: &str, subcommand: &str| {
        let mut command = command(program);
        command.current_dir(root("tests/guests/linux")).args([subcommand, "--locked", "--test", "same"]);
        let output = tool(command.args(["--", "--test-threads=1", "--nocapture"]));
        let without_time = |line| format!("{}\n", str::split(line, "; finished in").next().unwrap());
        String::from_iter(output.lines().map(without_time))
    };
    let (native, sandboxed) = (printed("cargo", "test"), printed(NDWASM, "run"));
    assert_has(&native, &["test files::mmap::", "Bad address (os error 14)", "at exit: b\nat exit: a"]);
    let difference = similar::TextDiff::from_lines(&native, &sandboxed);
    assert!(native == sandboxed, "{}", difference.unified_diff().header("Linux", "ndwasm"));
}

#[test]
fn no_world_fails_a_test_that_is_sound_on_linux() {
    let args = ["check", "--locked", "--test", "same", "--runs", "40", "--", "--skip", "::slow_"];
    let report = json_in(&root("tests/guests/linux"), &args);
    assert!(items(&report["tests"]).len() > 80, "{report}");
    for test in items(&report["tests"]) {
        assert!(passes(test), "{test:#}");
    }
}

#[test]
fn what_is_missing_is_named_and_costs_only_the_test_that_needs_it() {
    let report = json_in(&root("tests/guests/linux"), &["check", "--locked", "--test", "lacking"]);
    let reasons = [
        ("calls_a_missing_function", "getloadavg`"),
        ("makes_a_missing_system_call", "`personality`"),
        ("starts_a_process", "it starts `git`"),
        (
            "opens_a_netlink_socket",
            "it needs a socket that is neither of IP nor a Unix one, which the sandbox lacks",
        ),
        ("sets_a_timer_on_processor_time", "a timer on processor time"),
        ("loads_a_library", "it needs a shared library"),
    ];
    for (name, reason) in reasons {
        let test = test(&report, name);
        assert_eq!(test["verdict"], "unsupported", "{test:#}");
        assert_has(text(&test["reason"]), &[reason]);
    }
    assert!(passes(test(&report, "needs_none_of_that")), "{report}");
}

#[test]
fn strace_names_processes_masks_secrets_and_shows_waits_and_handlers() {
    let mut run = command(NDWASM);
    run.current_dir(root("tests/guests/linux")).args(["run", "--locked", "--test=same", "--strace"]);
    // The child prints this.
    run.env("SECRET", "bye").args(["--env=SECRET", "--", "a_signal_ends_a_child"]);
    let done = finish(&mut run);
    assert_eq!(done.code, 0, "{done:?}");
    let lines = [
        "[\"/",
        "\"cat\"]) = ",
        "child 1 (child) main  read(0, _, ",
        ") blocks\n",
        ", SIGTERM) = 0\n",
        "[killed by SIGALRM]",
        "--- SIGABRT runs its handler ---",
        "write(1, \"***\", 3) = 3",
    ];
    assert_has(&done.stderr, &lines);
}

#[test]
fn the_limits_for_children_and_buffers_have_flags() {
    for (flag, value) in [("--max-processes", "1"), ("--max-child-time", "1us"), ("--max-buffers", "1")] {
        let args =
            ["check", "--locked", "--test=same", "--runs=1", "--filter=a_signal_ends_a_child", flag, value];
        let report = json_in(&root("tests/guests/linux"), &args);
        assert_eq!(report["tests"][0]["verdict"], "limit", "{report:#}");
        assert_has(text(&report["tests"][0]["reason"]), &[flag]);
    }
}
