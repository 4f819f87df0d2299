//! The libraries that tests are written with work with no set-up.

use crate::driver::{assert_has, items, json_in, root, test, text};
use crate::linux::runs::assert_named_verdicts;
use serde_json::Value;

const SOURCE: &str = "member/src/lib.rs";

/// The number of the line that holds `words`.
fn line_of(words: &str) -> usize {
    let source = std::fs::read_to_string(root("tests/guests/frameworks").join(SOURCE)).unwrap();
    1 + source.lines().position(|line| line.contains(words)).unwrap()
}

fn assert_fails_at(finding: &Value, words: &str) {
    assert!(text(&finding["location"]).starts_with(&format!("{SOURCE}:{}:", line_of(words))), "{finding:#}");
}

#[test]
fn snapshots_are_found_and_a_rare_input_is_blamed() {
    let report = json_in(&root("tests/guests/frameworks"), &["check", "--locked", "--lib", "--runs=200"]);
    let verdict = |name| &test(&report, name)["verdict"];
    for name in ["snapshot_in_a_file", "sound_property"] {
        assert_eq!(verdict(name), "stable", "{name}");
        assert!(test(&report, name)["refused"].is_null(), "{name}");
    }
    assert_eq!(verdict("wrong_snapshot"), "fails");
    assert_fails_at(test(&report, "wrong_snapshot"), "1 + 1");
    assert_eq!(verdict("wrong_snapshot_for_want_of_rustfmt"), "unsupported");

    let cause = |name| &test(&report, name)["causes"][0];
    for name in ["rare_input", "rare_argument"] {
        assert_has(text(&cause(name)["advice"]), &["the input is to blame"]);
        let site = &cause(name)["sites"][0];
        assert_eq!((text(&site["file"]), &site["line"]), (SOURCE, &line_of(name).into()), "{site:#}");
    }
    assert_fails_at(cause("rare_argument"), "rare_argument");
    let own_draw = cause("property_with_a_draw_of_its_own");
    assert_eq!(own_draw["sites"][0]["line"], line_of("RandomState::new"), "{own_draw:#}");
    assert!(!text(&own_draw["advice"]).contains("the input"), "{own_draw:#}");
}

#[test]
fn commands_cases_locks_logs_and_mock_servers_raise_no_false_alarm() {
    let report =
        json_in(&root("tests/guests/frameworks"), &["check", "--locked", "--test=helpers", "--runs=150"]);
    assert_eq!(items(&report["tests"]).len(), 9);
    assert_named_verdicts(&report);
}
