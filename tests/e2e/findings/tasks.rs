//! Async tests that get stuck: the cause, and what each task awaits.

use crate::driver::{assert_has, items, json_in, json_with_defaults, marked, paste, root, test, text};
use crate::linux::runs::assert_named_verdicts;
use serde_json::Value;

fn check(options: &[&str]) -> Value {
    json_in(&root("tests/guests/tasks"), &[&["check", "--locked"], options].concat())
}

fn line(site: &str) -> Value {
    marked("tests/guests/tasks/tests/stuck.rs", site).into()
}

/// The line and the action of each row that has a line.
fn rows(blocked: &Value) -> Vec<(Value, &str)> {
    let with_line = items(blocked).iter().filter(|it| it["line"].is_number());
    with_line.map(|it| (it["line"].clone(), text(&it["action"]).split(',').next().unwrap())).collect()
}

#[test]
fn a_deadlock_and_a_hang_show_each_await() {
    let report = check(&["--vary=env", "--runs=12", "--filter=fails_", "--filter=a_hang"]);
    assert_eq!(items(&report["tests"]).len(), 4);
    assert_named_verdicts(&report);
    let failing = |name| rows(&test(&report, name)["blocked"]);
    assert_eq!(
        failing("fails_in_a_join_whose_last_branch_has_finished"),
        [(line("both"), "awaits a future")]
    );
    assert_eq!(
        failing("fails_with_futures_that_take_no_waker"),
        [(line("forgets"), "awaits `ForgetsItsWaker`"), (line("pending"), "awaits `Pending`")]
    );
    assert_eq!(
        test(&report, "fails_with_many_tasks_at_one_lock")["blocked"][1]["thread"],
        "a task and 19 more"
    );
    assert_eq!(
        failing("fails_with_many_tasks_at_one_lock"),
        [(line("receive"), "awaits `Receiver::recv`"), (line("lock"), "awaits `Mutex::lock`")]
    );
    let cause = &test(&report, "flaky_with_a_hang_beside_a_task_that_ticks")["causes"][0];
    assert_has(&paste(&root("tests/guests/tasks"), text(&cause["replay"])).stdout, &["awaits `Notified`"]);
    let hang = rows(&cause["blocked"]);
    assert_eq!(hang[0], (line("never"), "awaits `Notified`"));
    assert!(hang[1..].iter().all(|(at, _)| *at == line("tick")), "{hang:?}");
}

#[test]
fn a_sleep_for_a_task_is_found_at_each_seed_and_blamed_on_one_stall() {
    for seed in ["0", "1", "2", "3"] {
        let report = check(&["--filter=sleep_for_a_task", "--seed", seed]);
        assert_eq!(items(&report["tests"]).len(), 2);
        assert_named_verdicts(&report);
        for result in items(&report["tests"]) {
            let cause = &result["causes"][0];
            assert_eq!(cause["factors"], serde_json::json!(["schedule"]), "{cause}");
            assert_eq!(cause["sites"][0]["line"], line("notified"), "{cause}");
            assert_has(text(&cause["advice"]), &["`notify_waiters`"]);
            assert_eq!(cause["sites"][0]["spawned_at"]["line"], line("spawn"));
            assert_eq!(
                rows(&cause["blocked"]),
                [(line("join"), "awaits `JoinHandle`"), (line("notified"), "awaits `Notified`")]
            );
        }
    }
}

#[test]
fn tasks_that_wait_for_each_others_locks_are_shown_at_a_lock() {
    let cause = &check(&["--filter=two_locks", "--vary=schedule"])["tests"][0]["causes"][0];
    assert_eq!(cause["sites"][0]["line"], line("second"), "{cause}");
    assert_has(text(&cause["advice"]), &["in one order"]);
}

#[test]
fn a_wakeup_that_is_lost_after_a_stale_check_is_found_at_each_seed() {
    for seed in ["0", "1", "2"] {
        let report = json_with_defaults(
            &root("tests/guests/tasks"),
            &["check", "--locked", "--filter=stale_check", "--seed", seed],
        );
        assert_eq!(items(&report["tests"]).len(), 4);
        assert_named_verdicts(&report);
        for result in items(&report["tests"]) {
            let cause = &result["causes"][0];
            assert_eq!(cause["factors"], serde_json::json!(["schedule"]), "{cause}");
            assert_eq!(cause["sites"][0]["line"], line("too late"), "{cause}");
            assert_has(text(&cause["advice"]), &["`notify_waiters`"]);
        }
    }
}
