//! Observed values are compared between worlds, and a difference is classified, located and shown.

use crate::driver::{assert_has, command, finish, items, json_in, paste, root, scratch, test, text};
use serde_json::{Value, json};

fn check(more: &[&str]) -> Value {
    let args = ["check", "--test", "steps", "--runs", "60", "--max-output", "1MiB"];
    json_in(&root("tests/guests/sdk"), &[&args, more].concat())
}

fn flaky(report: &Value) -> Vec<&str> {
    items(&report["tests"]).iter().filter(|it| it["verdict"] == "flaky").map(|it| text(&it["name"])).collect()
}

#[test]
fn a_difference_is_of_order_or_of_value_in_any_build() {
    for profile in ["dev", "release"] {
        let report = check(&["--profile", profile]);
        assert_eq!(items(&report["tests"]).len(), 10);
        for result in items(&report["tests"]) {
            let qualifier = &result["causes"][0]["step"]["qualifier"];
            match text(&result["name"]).split('_').next().unwrap() {
                "order" => assert_eq!(qualifier, "order-nondet", "{result}"),
                "value" => assert_eq!(qualifier, "nondet", "{result}"),
                "steady" => assert_eq!(result["verdict"], "stable", "{result}"),
                _ => assert_has(text(&result["reason"]), &["its observed steps take more than 1 MiB"]),
            }
        }
    }
}

#[test]
fn both_values_are_shown_with_the_path_to_what_differs() {
    let report = check(&[]);
    let step = &test(&report, "order_deep_in_a_value")["causes"][0]["step"];
    assert_eq!(
        (&step["index"], &step["name"], &step["path"]),
        (&json!(1), &json!("groups"), &json!("groups[\"x\"].1"))
    );
    let cause = &test(&report, "value_of_one_field")["causes"][0];
    assert_eq!(cause["step"]["path"], "jobs[0].started");
    assert_has(&cause["step"]["diff"].to_string(), &["-            secs_since_epoch: 1804680000,"]);
    assert_has(text(&cause["advice"]), &["`Job.started`", "`Opaque`"]);
    assert_has(
        &test(&report, "value_with_a_step_missing")["causes"][0]["step"]["diff"].to_string(),
        &["(not observed)"],
    );

    let replay = |token: &Value| {
        paste(&root("tests/guests/sdk"), &format!("ndwasm replay {} --test steps", text(token))).stdout
    };
    let [deviating, baseline] = [&cause["failing"], &cause["passing"]].map(replay);
    assert_has(
        &baseline,
        &["step 0: jobs = [Job { id: 1, started: SystemTime { secs_since_epoch: 1804680000,"],
    );
    assert_ne!(deviating.split("digest").nth(1), baseline.split("digest").nth(1));
}

#[test]
fn compare_says_which_checkpoints_count() {
    let (all, last) = (check(&[]), check(&["--compare", "final"]));
    let (all, last) = (flaky(&all), flaky(&last));
    let only_on_the_way = Vec::from_iter(all.into_iter().filter(|name| !last.contains(name)));
    assert_eq!(only_on_the_way, ["order_of_the_steps_themselves", "value_until_the_last_step"]);
    assert_eq!(flaky(&check(&["--compare", "outcome"])), [""; 0]);
}

#[test]
fn the_sdk_adds_no_import_and_is_found_without_names() {
    let mut cargo = command("cargo");
    cargo.current_dir(root("tests/guests/sdk")).env("CARGO_TARGET_DIR", scratch("stripped"));
    cargo.args([
        "rustc",
        "--test",
        "steps",
        "--target",
        "wasm32-wasip1",
        "--message-format=json",
        "--",
        "-Cstrip=symbols",
    ]);
    let built = finish(&mut cargo).stdout;
    let messages = built.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let module = messages.filter_map(|it| it["executable"].as_str().map(str::to_owned)).next_back().unwrap();
    for payload in wasmparser::Parser::new(0).parse_all(&std::fs::read(&module).unwrap()) {
        if let wasmparser::Payload::ImportSection(imports) = payload.unwrap() {
            assert!(imports.into_imports().all(|import| import.unwrap().module == "wasi_snapshot_preview1"));
        }
    }
    let report = json_in(&root(""), &["check", &module, "--filter", "value_of_one_field"]);
    assert_eq!(report["tests"][0]["causes"][0]["step"]["name"], "jobs");
}
