//! `--coverage` finds the line at which worlds take different paths.

use crate::driver::{json_in, test};
use crate::fixtures::{BRANCHING, TESTS_FILE, build_tests};
use serde_json::json;

#[test]
fn stability_is_whole_unless_worlds_take_different_paths() {
    let directory = tempfile::tempdir().unwrap();
    build_tests(directory.path(), BRANCHING);
    let report = json_in(directory.path(), &["attribute", "tests.wasm", "--coverage"]);
    let (steady, flaky) = (&test(&report, "passes")["coverage"], &test(&report, "starts")["coverage"]);
    assert_eq!((&steady["stability"], steady.get("parts_at")), (&json!(1.0), None));
    assert!((0.3..1.0).contains(&flaky["stability"].as_f64().unwrap()), "{flaky}");
    assert_eq!((&flaky["parts_at"]["file"], &flaky["parts_at"]["line"]), (&json!(TESTS_FILE), &json!(13)));
    assert_eq!(
        test(&json_in(directory.path(), &["attribute", "tests.wasm"]), "starts").get("coverage"),
        None
    );
}
