//! Async tests that get stuck: the cause, and what each task awaits.

use crate::driver::{items, json_in, marked, root, test, text};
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
    assert_eq!(items(&report["tests"]).len(), 3);
    assert_named_verdicts(&report);
    let failing = |name| rows(&test(&report, name)["blocked"]);
    assert_eq!(failing("fails_in_a_join_whose_last_branch_has_finished"), [(line("both"), "awaits")]);
    assert_eq!(
        failing("fails_with_many_tasks_at_one_lock"),
        [(line("receive"), "awaits `Receiver::recv`"), (line("lock"), "awaits `Mutex::lock`")]
    );
    let hang = rows(&test(&report, "flaky_with_a_hang_beside_a_task_that_ticks")["causes"][0]["blocked"]);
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
            assert_eq!(cause["sites"][0]["spawned_at"]["line"], line("spawn"));
            assert_eq!(
                rows(&cause["blocked"]),
                [(line("join"), "awaits `JoinHandle`"), (line("notified"), "awaits `Notified`")]
            );
        }
    }
}
