//! A test that never ends in some world, while threads keep running.

use crate::driver::{assert_has, items, json_in, marked, paste, test, text};
use crate::linux::runs::{assert_named_verdicts, package_of};

#[test]
fn a_hang_is_flaky_and_replays_and_a_long_run_is_no_hang() {
    let package = package_of("hangs", "");
    let report = json_in(&package, &["check", "--vary=env,schedule", "--budget", "300ms"]);
    assert_eq!(items(&report["tests"]).len(), 15);
    assert_named_verdicts(&report);

    let cause = |name| &test(&report, name)["causes"][0];
    let blocked = items(&cause("flaky_with_two_locks_beside_a_heartbeat")["blocked"]);
    let line = marked("tests/guests/programs/hangs.rs", "second");
    let at_lock =
        blocked.iter().filter(|it| it["line"] == line && it["action"] == "is blocked in `Mutex::lock`");
    assert_eq!((at_lock.count(), blocked.len()), (2, 4), "{blocked:#?}");
    let spin = cause("flaky_with_a_spin_that_nothing_ends");
    assert_has(text(&spin["blocked"][0]["action"]), &["keeps running"]);

    let in_baseline = cause("flaky_with_a_baseline_that_polls_for_ever");
    assert_eq!(in_baseline["baseline_fails"], true);
    for cause in [spin, in_baseline, cause("flaky_with_two_locks_beside_a_heartbeat")] {
        let blocked = items(&cause["blocked"]);
        assert!(!blocked.is_empty() && blocked.iter().all(|it| it["line"].is_number()), "{blocked:#?}");
    }
    for cause in [spin, in_baseline] {
        let replayed = paste(&package, &format!("{} --verify", text(&cause["replay"])));
        assert_eq!(replayed.code, 1, "{replayed:?}");
        assert_has(
            &(replayed.stdout + &replayed.stderr),
            &["it hangs", "blocked: test", "a second run had the same memory"],
        );
    }
}
