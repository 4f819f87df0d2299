//! `ndwasm audit` misses nothing that a run touches, and accuses nothing that is pure.

use crate::driver::{
    assert_has, command, finish, items, json, json_in, ndwasm, ndwasm_in, program, root, text,
};
use crate::fixtures::{manifest, package};
use crate::linux::runs::package_of;
use serde_json::{Value, json};
use std::collections::BTreeSet;

fn function<'a>(report: &'a Value, name: &str) -> &'a Value {
    let found = items(&report["functions"]).iter().find(|it| it["name"] == name);
    found.unwrap_or_else(|| panic!("no function {name}"))
}

#[test]
fn each_kind_of_call_is_followed_with_or_without_relocations() {
    let source = std::fs::read_to_string(root("tests/guests/programs/reach.rs")).unwrap();
    let builds = [
        "-g",
        "-g -Clink-arg=--emit-relocs -Csymbol-mangling-version=v0",
        "-g --target=wasm32-wasip1-threads",
    ];
    let of_wasi =
        builds.map(|options| (options, json(&["audit", &program("reach", &format!("--test {options}"))])));
    let of_linux = ("Linux, with relocs", json_in(&package_of("reach", ""), &["audit"]));
    for (options, report) in of_wasi.into_iter().chain([of_linux]) {
        assert_eq!(report["notes"].to_string().contains("--emit-relocs"), !options.contains("relocs"));
        assert!(source.contains("\n// reaches:"));
        for marked in source.split("\n// reaches:").skip(1) {
            let name = marked.split("fn ").nth(1).unwrap().split('(').next().unwrap();
            let paths = function(&report, &format!("reach::{name}"))["paths"].as_object().unwrap();
            let is_guess = |path: &Value| items(&path["lines"]).iter().any(|hop| hop["assumed"] == true);
            let found = paths
                .iter()
                .map(|(factor, path)| format!("{factor}{}", if is_guess(path) { "?" } else { "" }));
            assert_eq!(
                Vec::from_iter(found).join(" "),
                marked.lines().next().unwrap().trim(),
                "{name}, {options}: {paths:?}"
            );
        }
        let path = &function(&report, "reach::behind_display")["paths"]["clock"];
        let lines = items(&path["lines"])
            .iter()
            .map(|hop| source.lines().nth(hop["line"].as_u64().unwrap() as usize - 1).unwrap().trim());
        let wanted = [
            "assert!(!Stamp.to_string().is_empty());",
            "write!(f, \"{}\", seconds())",
            "SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()",
        ];
        assert_eq!(
            (Vec::from_iter(lines), text(&path["source"])),
            (wanted.to_vec(), "std::time::SystemTime::elapsed")
        );
    }
}

#[test]
fn no_factor_that_a_run_of_the_corpus_touches_is_missed() {
    let corpus = root("tests/guests/corpus");
    let (audit, runs) =
        (json_in(&corpus, &["audit"]), json_in(&corpus, &["attribute", "--runs", "100", "--fix", "order"]));
    let mut touched = BTreeSet::new();
    for test in items(&runs["tests"]) {
        let reaches =
            &function(&audit, &format!("{}::{}", text(&test["module"]), text(&test["name"])))["reaches"];
        for factor in ["clock", "hash", "random", "env", "fs", "pid"] {
            if test["factors"].get(factor).is_some_and(|it| it != "untouched") {
                // The corpus gets its random bytes from `/dev/urandom`, which to an audit is a file like any other.
                let source = if factor == "random" { "fs" } else { factor };
                assert!(
                    items(reaches).contains(&json!(source)),
                    "{} touches {factor}, and reaches {reaches}",
                    test["name"]
                );
                touched.insert(factor);
            }
        }
        assert!(test["module"] != "pure" || *reaches == json!([]), "{} reaches {reaches}", test["name"]);
    }
    assert_eq!(touched.len(), 6);
}

#[test]
fn five_bugs_are_refused_and_their_twins_accepted() {
    let example = root("examples/report");
    let report = json_in(&example, &["audit"]);
    let bugs = [
        ("word_counts", "hash"),
        ("header", "clock"),
        ("anchor", "layout"),
        ("footer", "env"),
        ("file_list", "fs"),
    ];
    for (name, factor) in bugs {
        let violations = function(&report, &format!("report::refused_by_audit::{name}"))["violations"]
            .as_object()
            .unwrap();
        assert_eq!(Vec::from_iter(violations.keys()), [factor]);
        let twin = function(&report, &format!("report::fixed::{name}"));
        assert_eq!((&twin["deterministic"], twin.get("violations")), (&json!(true), None));
    }
    assert_eq!(function(&report, "report::fixed::word_counts")["reaches"], json!(["hash"]));
    assert_eq!(
        report["assumptions"],
        json!([{"file": "src/fixed.rs", "line": 17, "reason": "it goes only to the log"}])
    );
    let done = ndwasm_in(&example, &["audit"]);
    assert_eq!(done.code, 1);
    assert_has(
        &done.stdout,
        &[
            "`report::refused_by_audit::header` must be deterministic, and reaches `clock`",
            "it goes only to the log",
        ],
    );

    for test in items(&json_in(&example, &["check", "--runs", "300"])["tests"]) {
        let verdicts: &[_] =
            if text(&test["name"]).starts_with("bug_") { &["flaky"] } else { &["stable", "deterministic"] };
        assert!(verdicts.contains(&text(&test["verdict"])), "{test}");
    }
    for feature in ["map-order", "time-stamp", "address"] {
        let refused = finish(command("cargo").current_dir(&example).args(["check", "--features", feature]));
        assert_has(&refused.stderr, &["`NonDet<", "doesn't implement", "src/refused_by_types.rs"]);
    }
}

#[test]
fn a_pattern_makes_a_rule_and_a_declared_variable_is_no_source() {
    let module = program("reach", "--test -g");
    let code = |more: &[&str]| ndwasm(&[&["audit", &module], more].concat()).code;
    assert_eq!(code(&[]), 0);
    assert_eq!(code(&["--deterministic", "reach::printing_and_*"]), 0);
    assert_eq!(code(&["--deterministic", "reach::in_a_boxed*"]), 1);
    assert_eq!(code(&["--deterministic", "reach::in_a_boxed*", "--env", "CI=1"]), 0);
    assert_eq!(code(&["--deterministic", "reach::in_a_boxed*", "--env", "C"]), 1);
    assert_eq!(code(&["--deterministic", "reach::choosing*", "--env", "CI"]), 1);
    assert_eq!(code(&["--deterministic", "reech::*"]), 2);
    let stripped = ndwasm(&["audit", &program("reach", "--test -Cstrip=symbols")]);
    assert_eq!(stripped.code, 4);
    assert_has(&stripped.stdout, &["names are stripped"]);
}

#[test]
fn retain_shows_a_maps_order_to_its_closure() {
    let source = "pub fn keep_one(map: &mut std::collections::HashMap<u8, u8>) {
        let mut is_first = true;
        map.retain(|_, _| std::mem::take(&mut is_first));
    }";
    let directory = package(&[("Cargo.toml", &manifest("thin")), ("src/lib.rs", source)]);
    let done = ndwasm_in(directory.path(), &["audit", "--deterministic=thin::keep_one"]);
    assert_eq!(done.code, 1, "{done:?}");
    assert_has(&done.stdout, &["HashMap::retain"]);
}
