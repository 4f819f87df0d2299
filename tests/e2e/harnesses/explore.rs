//! `ndwasm explore` finds each bug of a harness once, blames the right action, and writes tests that work.

use crate::driver::{
    assert_has, command, finish, items, json_in, ndwasm_in, paste, root, scratch, test, text,
};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;

fn example(name: &str, more: &[&str]) -> Value {
    let manifest = format!("examples/{name}/Cargo.toml");
    json_in(&root(""), &[&["explore", "--manifest-path", &manifest, "--budget", "1h"], more].concat())["tests"][0].take()
}

fn harness(name: &str, more: &[&str]) -> Value {
    let args = ["explore", "--test", "harnesses", "--budget", "1h", "--exact", "--filter", name];
    json_in(&root("tests/guests/sdk"), &[&args, more].concat())["tests"][0].take()
}

fn by_action(result: &Value) -> BTreeMap<&str, &Value> {
    let causes =
        BTreeMap::from_iter(items(&result["causes"]).iter().map(|cause| (text(&cause["action"]), cause)));
    assert_eq!(causes.len(), items(&result["causes"]).len(), "{result}");
    causes
}

#[test]
fn keystore_has_six_nondeterministic_commands_and_no_other() {
    let commands = ["expire", "keys", "randomkey", "setex", "spop", "srandmember"];
    let factors = ["clock", "hash", "random", "clock", "hash", "random"];
    let results = [["0", "1"], ["0", "3"], ["1", "2"]]
        .map(|[seed, jobs]| example("keystore", &["--seed", seed, "--jobs", jobs]));
    assert_eq!(results[0], results[1]);
    for result in &results[1..] {
        let causes = by_action(result);
        assert_eq!(Vec::from_iter(causes.keys().copied()), commands);
        for (cause, factor) in causes.values().zip(factors) {
            assert_eq!(
                (&cause["factors"], &cause["sites"][0]["file"]),
                (&json!([factor]), &json!("src/lib.rs"))
            );
            assert!(items(&cause["steps"]).len() <= 6, "{cause}");
        }
        assert_has(text(&causes["spop"]["sites"][0]["source"]), &["HashSet::new()"]);
        assert_eq!(causes["keys"]["step"]["qualifier"], "order-nondet");
    }
    let rest = example("keystore", &["--skip", &commands.join(","), "--sequences", "2000", "--steps", "200"]);
    assert_eq!((&rest["verdict"], &rest["exploration"]["steps"]), (&json!("stable"), &json!(400_000)));
}

#[test]
fn axes_has_a_sum_that_depends_on_map_order() {
    for seed in ["0", "1", "2"] {
        let result = example("axes", &["--seed", seed]);
        assert_eq!(result["exploration"]["nondeterministic"], json!(["dot"]));
        assert_eq!(result["causes"][0]["factors"], json!(["hash"]));
        assert!(items(&result["causes"][0]["steps"]).len() <= 6, "{result}");
    }
}

#[test]
fn memfs_removes_what_it_refuses_to() {
    let result = example("memfs", &[]);
    let cause = by_action(&result)["remove"];
    let steps = [
        "file_system0 = new()",
        "make_directory(&mut file_system0, \"a\")",
        "remove(&mut file_system0, \"a\")",
    ];
    assert_eq!(
        (&result["verdict"], &cause["steps"], &cause["factors"]),
        (&json!("fails"), &json!(steps), &json!([]))
    );
    assert_eq!(cause.get("passing"), None);
    let replayed = paste(&root(""), text(&cause["replay"]));
    assert_eq!(replayed.code, 1);
    assert_has(&replayed.stdout, &["step 2: remove = Err(IsDirectory)", "then  Err(NotFound)"]);
    assert_eq!(paste(&root(""), &format!("{} -F fixed", text(&cause["replay"]))).code, 0);
    assert_eq!(example("memfs", &["--no-retry"])["verdict"], "deterministic");
    assert_eq!(example("memfs", &["-F", "fixed"])["verdict"], "deterministic");
}

#[test]
fn a_published_cache_agrees_with_its_reference() {
    let result = example("cache", &[]);
    assert_eq!((&result["verdict"], &result["exploration"]["never_taken"]), (&json!("stable"), &json!([])));
}

#[test]
fn each_rule_is_checked_and_one_bug_hides_no_other() {
    let wanted = [
        ("property", "push", 3, "the property `is_light` does not hold"),
        ("rules", "bump", 3, "`bump` is not idempotent: it changes a pool the second time"),
        ("rules", "first", 2, "`first` panics"),
        ("rules", "push", 4, "`push` gives an error that is not expected"),
        ("rules", "second", 3, "`second` fails, and yet changes a pool"),
        ("tokens", "counted", 1, "`counted` makes the same value in every world, and `Token` must vary"),
        ("twins", "count", 4, "`count` and its reference disagree"),
        ("broken_guard", "pop", 1, "the guard of `pop` panics"),
        ("broken_value", "hold", 2, "the pool `Lock` cannot be serialised"),
    ];
    for all in wanted.chunk_by(|one, other| one.0 == other.0) {
        let result = harness(all[0].0, &["--sequences", "200"]);
        let found = by_action(&result)
            .into_iter()
            .map(|(action, it)| (all[0].0, action, items(&it["steps"]).len(), text(&it["summary"])));
        assert_eq!((Vec::from_iter(found), &result["exploration"]["sequences"]), (all.to_vec(), &json!(200)));
        assert_eq!(paste(&root("tests/guests/sdk"), text(&result["causes"][0]["replay"])).code, 1);
    }
    assert_has(text(&harness("broken_start", &[])["reason"]), &["no action is enabled at the start"]);
}

#[test]
fn all_pools_are_compared_and_time_passes() {
    assert_eq!(harness("aliased", &["--sequences", "50"])["causes"][0]["step"]["name"], "shared1");
    let leases = harness("leases", &[]);
    assert_eq!(leases["exploration"]["nondeterministic"], json!(["renew", "touch"]));
    assert_eq!(leases["exploration"]["opaque_fields"], json!(["Lease.touched"]));
    assert_has(text(&by_action(&leases)["renew"]["steps"][2]), &["sleep("]);

    let found = |more: &[&str]| {
        harness("leases", &[&["--sequences", "100"], more].concat())["exploration"]["nondeterministic"].take()
    };
    assert_eq!(found(&["--skip", "sleep"]), json!(["touch"]));
    assert_eq!(found(&["--compare", "final"]), json!(["touch"]));
    assert_eq!(found(&["--pool", "Stack"]), json!([]));
}

#[test]
fn a_sound_harness_gets_suggestions_and_no_finding() {
    let result = harness("sound", &[]);
    assert_eq!(result["verdict"], "stable");
    let explored = &result["exploration"];
    assert_eq!(
        (&explored["never_taken"], &explored["seem_idempotent"]),
        (&json!(["never"]), &json!(["clear"]))
    );
    assert_eq!(harness("sound", &["--skip", "new"])["verdict"], "unsupported");
    let checked = json_in(&root("tests/guests/sdk"), &["check", "--test", "harnesses", "--runs", "20"]);
    assert_eq!(
        ["sound", "aliased", "rules"].map(|name| &test(&checked, name)["verdict"]),
        ["stable", "flaky", "fails"]
    );
}

#[test]
fn a_probability_keeps_more_steps() {
    let cause = &example(
        "keystore",
        &["--vary", "hash", "--skip", "spop", "--sequences", "100", "--probability", "0.7"],
    )["causes"][0];
    // Two keys change places in half of all worlds, and three in five of six.
    assert_eq!((&cause["action"], &cause["probability"]["met"]), (&json!("keys"), &json!(true)));
    assert!(items(&cause["steps"]).len() > 6, "{cause}");
}

#[test]
fn written_tests_compile_and_fail_and_the_suite_passes() {
    let directory = scratch("written é");
    fs::create_dir_all(directory.join("tests")).unwrap();
    let read = |name: &str| fs::read_to_string(root("tests/guests/sdk").join(name)).unwrap();
    let sdk = root("guest-sdk").display().to_string();
    fs::write(directory.join("Cargo.toml"), read("Cargo.toml").replace("../../../guest-sdk", &sdk)).unwrap();
    fs::write(directory.join("Cargo.lock"), read("Cargo.lock")).unwrap();
    fs::write(directory.join("tests/harnesses.rs"), read("tests/harnesses.rs")).unwrap();
    let refused = ndwasm_in(&directory, &["explore", "--write-tests", "tests/harnesses.rs"]);
    assert_has(&refused.stderr, &["ndwasm did not write what is in it"]);

    let files = ["--write-tests", "found.rs", "--write-suite", "suite.rs"];
    let done = ndwasm_in(
        &directory,
        &[&["explore", "--sequences", "100", "--steps", "20", "--skip", "sleep,typo"], &files[..]].concat(),
    );
    assert_has(&done.stdout, &["`--skip typo` names nothing", "#[test]"]);
    let with_tests = read("tests/harnesses.rs") + "include!(\"../found.rs\");\ninclude!(\"../suite.rs\");\n";
    fs::write(directory.join("tests/harnesses.rs"), with_tests).unwrap();
    let native = finish(command("cargo").current_dir(&directory).args(["test", "--test", "harnesses"]));
    let results = native.stdout.lines().filter_map(|line| line.strip_prefix("test ")?.split_once(" ... "));
    let (suite, rest): (Vec<_>, Vec<_>) = results.partition(|(name, _)| name.contains("_regression_"));
    assert!(suite.len() > 100 && suite.iter().all(|(_, result)| *result == "ok"), "{native:?}");
    let found = Vec::from_iter(rest.iter().filter(|(name, _)| name.ends_with(char::is_numeric)));
    assert!(found.len() == 9 && found.iter().all(|(_, result)| *result == "FAILED"), "{native:?}");
    // Natively a harness checks what one world can show.
    assert!(rest.contains(&("sound", "ok")) && rest.contains(&("property", "FAILED")), "{rest:?}");
    assert_has(
        &native.stdout,
        &["The harness `harnesses::broken_guard` panicked in the guard of `pop` after these steps:"],
    );
}
