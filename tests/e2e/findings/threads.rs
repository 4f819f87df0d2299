//! Threads: races and their two sides, fairness, deadlocks and limits.

use crate::driver::{assert_has, items, json, ndwasm, normalised, program, root, test, text};
use crate::findings::blame::assert_blamed;
use serde_json::Value;

const SOURCE: &str = "tests/guests/programs/races_threads.rs";
const LEFTOVERS: &str = "tests/guests/modules/leftovers.wat";

fn races() -> String {
    program("races_threads", "--test -g --target=wasm32-wasip1-threads")
}

fn unruly() -> String {
    program("unruly_threads", "-O --target=wasm32-wasip1-threads")
}

#[test]
fn races_are_blamed_on_both_sides_and_sound_tests_on_none() {
    assert_blamed(&json(&["check", &races(), "--filter=flaky_", "--filter=steady_", "--runs=200"]), SOURCE);
}

#[test]
fn a_window_that_only_a_polling_thread_sees_is_aimed_at() {
    for seed in 0..8 {
        let seed = format!("--seed={seed}");
        let report = json(&["check", &races(), "--filter=polled_", "--vary=schedule", "--runs=150", &seed]);
        assert_eq!(report["tests"][0]["verdict"], "flaky", "{seed}");
    }
}

#[test]
fn a_race_and_a_sleep_read_well() {
    insta::assert_snapshot!(normalised(
        &ndwasm(&["check", &races(), "--filter=lost_update", "--filter=a_sleep_that"]).stdout
    ));
}

#[test]
fn files_panics_and_memory_get_their_verdicts() {
    let report = json(&[
        "check",
        &races(),
        "--filter=racy_",
        "--filter=unsupported_",
        "--filter=limit_",
        "--max-memory=64MiB",
    ]);
    assert_eq!(test(&report, "racy_on_a_file")["causes"][0]["factors"][0], "schedule");
    assert_has(text(&report["tests"][0]["reason"]), &["--max-memory"]);
    assert_has(text(&report["tests"][2]["reason"]), &["--unwind"]);
}

#[test]
fn a_race_replays_with_the_same_memory_and_shows_its_output_once() {
    let report = json(&["check", &races(), "--filter=lost_update"]);
    let replayed = ndwasm(&[
        "replay",
        text(&report["tests"][0]["causes"][0]["failing"]),
        &races(),
        "--verify",
        "--trace",
    ]);
    assert_eq!((replayed.code, replayed.stderr.matches("panicked at").count()), (1, 1));
    assert_has(&replayed.stdout, &["* schedule", "verified"]);
    assert_eq!(
        ndwasm(&["run", &program("scripted", "--target=wasm32-wasip1-threads"), "pjp"])
            .stdout
            .matches("pid")
            .count(),
        2
    );
}

#[test]
fn unruly_threads_end_in_a_verdict() {
    let check = |behaviour| json(&["check", &unruly(), "--runs=20", "--", behaviour])["tests"][0].take();
    let cases = [
        ("spawn-forever", "limit", "--max-threads"),
        ("deadlock", "fails", "deadlock"),
        ("spin-pair", "stable", ""),
        ("exit-in-thread", "fails", "exit code 3"),
        ("detached", "stable", ""),
    ];
    for (behaviour, verdict, said) in cases {
        let result = check(behaviour);
        assert_eq!(result["verdict"], verdict, "{behaviour}");
        assert_has(result["reason"].as_str().unwrap_or_default(), &[said]);
        if behaviour == "deadlock" {
            let blocked = items(&result["blocked"]).iter().map(|it| text(&it["thread"]));
            assert_eq!(Vec::from_iter(blocked), ["main", "thread 1"]);
        }
    }
}

#[test]
fn no_run_finds_what_another_left_behind() {
    let check = |options: &[&str], hundreds: usize| {
        let call = ["check", LEFTOVERS, "--runs=150"];
        json(&[&call, options, &["--"], &vec!["x"; hundreds]].concat())["tests"][0].take()
    };
    for (jobs, hundreds) in [("--jobs=1", 0), ("--jobs=2", 0), ("--jobs=1", 1), ("--jobs=1", 3)] {
        let result = check(&[jobs], hundreds);
        assert_eq!((text(&result["verdict"]), &result["runs"]), ("stable", &150.into()), "{result}");
    }
    assert_eq!(check(&["--max-memory=6528KiB"], 1)["verdict"], "stable");
    assert_has(text(&check(&["--max-memory=6464KiB"], 1)["reason"]), &["--max-memory"]);
}

fn check_leftovers_with(changes: &[(&str, &str)]) -> Value {
    let mut source = std::fs::read_to_string(root(LEFTOVERS)).unwrap();
    for (old, new) in changes {
        assert_has(&source, &[old]);
        source = source.replace(old, new);
    }
    let file = tempfile::Builder::new().suffix(".wat").tempfile().unwrap();
    std::fs::write(&file, source).unwrap();
    json(&["check", file.path().to_str().unwrap(), "--runs=50", "--jobs=1", "--fix=schedule"])["tests"][0]
        .take()
}

#[test]
fn an_access_past_a_shared_memory_traps_in_every_run() {
    let writes = ("(loop $each", "(i32.store offset=4000000 (local.get $at) (i32.const 1)) (loop $each");
    let reads = ("(loop $each", "(drop (i32.load (local.get $at))) (loop $each");
    // Unchanged, it reads and writes the last word of its memory, so only the added access can trap.
    assert_eq!(check_leftovers_with(&[])["verdict"], "stable");
    for change in [writes, reads] {
        let result = check_leftovers_with(&[change]);
        assert_eq!((text(&result["verdict"]), &result["runs"]), ("fails", &50.into()));
        assert_has(text(&result["reason"]), &["out of bounds"]);
    }
}

#[test]
fn what_a_thread_holds_counts_towards_the_memory_limit_only_while_it_lives() {
    // Each instance has this memory to itself. Two of the smaller fit in 1 GiB, and one of the larger.
    let [smaller, larger] = [6000, 9000].map(|pages| format!("(memory {pages}) (func $expect"));
    let spawns = "(drop (call $spawn (i32.const 0)))";
    let rests = "(drop (memory.atomic.wait32 (i32.const 40) (i32.const 0) (i64.const 1000)))";
    let in_turn = format!("{spawns} {rests} (i32.store (i32.const 32) (i32.const 0)) {spawns}");
    assert_eq!(check_leftovers_with(&[("(func $expect", &smaller), (spawns, &in_turn)])["verdict"], "stable");
    assert_eq!(check_leftovers_with(&[("(func $expect", &larger)])["verdict"], "limit");
}

#[test]
fn a_thread_that_changes_its_table_leaves_it_to_no_other() {
    let grows = "(table 0 funcref) (func $start (call $expect (table.grow (ref.null func) (i32.const 1)) (i32.const 0))";
    assert_eq!(check_leftovers_with(&[("(func $start", grows)])["verdict"], "stable");
}

#[test]
fn a_build_without_threads_says_so() {
    let report = json(&["check", &program("races_threads", "--test"), "--filter=lost_update"]);
    assert_has(text(&report["tests"][0]["reason"]), &["wasm32-wasip1-threads"]);
}
