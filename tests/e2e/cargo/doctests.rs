//! `--doc` checks a package's doctests, and reports them at the lines of their comments.

use crate::driver::{
    assert_has, assert_refused, items, json_in, marked, ndwasm_in, only_site, paste, root, text,
};
use crate::fixtures::{manifest, package};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

const GUEST: &str = "tests/guests/doctests";

fn directory() -> PathBuf {
    root(GUEST)
}

static REPORT: LazyLock<Value> = LazyLock::new(|| {
    json_in(&directory(), &["check", "--doc", "--workspace", "--features=extra", "--locked"])
});

/// The doctest whose name has this part.
fn doctest<'a>(report: &'a Value, part: &str) -> &'a Value {
    let mut tests = items(&report["tests"]).iter();
    tests.find(|test| text(&test["name"]).contains(part)).unwrap_or_else(|| panic!("no {part}: {report}"))
}

fn of(item: &str) -> &'static Value {
    doctest(&REPORT, &format!(" - {item} ("))
}

fn line(file: &str, name: &str) -> usize {
    marked(&format!("{GUEST}/{file}"), name)
}

#[test]
fn each_attribute_gets_the_verdict_that_it_has_earned() {
    let mut by_verdict: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for test in items(&REPORT["tests"]) {
        assert_eq!(test["kind"], "doc");
        let verdict = text(&test["verdict"]).replace("deterministic", "passes").replace("stable", "passes");
        by_verdict.entry(verdict).or_default().push(text(&test["name"]).split(' ').nth(2).unwrap());
    }
    let lines =
        Vec::from_iter(by_verdict.iter().map(|(verdict, names)| format!("{verdict}: {}", names.join(" "))));
    let expected = [
        "fails: harness never_panics not_refused only_natively starred",
        "flaky: (line (line hidden question one",
        "ignored: ignored ignored_here not_run refused",
        "passes: constructor counts counts_too extra ignored_elsewhere panics surroundings",
        "unsupported: unbuilt",
    ];
    assert_eq!(lines, expected);
    assert_eq!(of("not_refused")["reason"], "it is marked `compile_fail`, and compiles");
    assert_eq!(of("never_panics")["reason"], "it should panic, and did not");
    let [unbuilt] = items(&REPORT["unbuilt"]) else { panic!("{}", *REPORT) };
    assert_has(
        text(&unbuilt["reason"]),
        &["src/lib.rs - unbuilt", "not for this target at src/lib.rs:140:5"],
    );
}

#[test]
fn sites_and_panics_are_at_their_lines_in_the_comment() {
    let sites = [
        ("src/lib.rs - (line 5)", "README.md", "readme"),
        ("src/lib.rs - (line 10)", "src/lib.rs", "inner"),
        ("src/lib.rs - hidden (line 10)", "src/lib.rs", "hidden"),
        ("src/lib.rs - question", "src/lib.rs", "question"),
        ("member/src/lib.rs - one (line 1)", "member/src/lib.rs", "one"),
    ];
    for (name, file, mark) in sites {
        let test = doctest(&REPORT, name);
        assert_eq!(only_site(test), ("env", file, line(file, mark)));
        let site = &test["causes"][0]["sites"][0];
        assert_has(
            &text(&site["source"])[site["column"].as_u64().unwrap() as usize - 1..][..13],
            &["env::var"],
        );
    }
    let at = |mark, column| format!("src/lib.rs:{}:{column}", line("src/lib.rs", mark));
    assert_eq!(of("hidden")["causes"][0]["location"], at("hidden's panic", 5));
    assert_eq!(of("harness")["location"], at("harness", 9));
    assert_eq!(of("starred")["location"], at("starred", 8));
    let own = items(&of("starred")["stack"]).iter().filter(|frame| frame["own"] == true);
    let lines = Vec::from_iter(own.map(|frame| frame["line"].as_u64().unwrap() as usize));
    assert_eq!(lines, ["starred", "starred's caller"].map(|mark| line("src/lib.rs", mark)));
    assert_has(text(&of("question")["causes"][0]["failure"]), &["Error: ParseIntError"]);
}

#[test]
fn a_replay_works_as_pasted_and_builds_no_doctest_again_that_has_built() {
    for (replay, says) in
        [(&of("one")["causes"][0]["replay"], "member/src/lib.rs:8"), (&of("harness")["replay"], "in libtest")]
    {
        let done = paste(&directory(), text(replay));
        assert_eq!((done.code, done.stderr.contains("doctests of member")), (1, false), "{done:?}");
        assert_has(&done.stdout, &[says]);
    }
}

#[test]
fn the_native_list_is_the_same_but_for_what_cfg_removes() {
    let filters = ["--filter=only_natively", "--filter=never_panics", "--filter=removed", "--filter=not_run"];
    let report = json_in(
        &directory(),
        &[
            &["check", "--doc", "--workspace", "--features=extra", "--locked", "--confirm-native"],
            &filters[..],
        ]
        .concat(),
    );
    let verdicts = Vec::from_iter(items(&report["tests"]).iter().map(|test| text(&test["verdict"])));
    assert_eq!(verdicts, ["fails", "ignored", "unsupported", "unsupported"], "{report}");
    assert_has(text(&doctest(&report, "only_natively")["reason"]), &["it passes natively"]);
    assert_has(text(&doctest(&report, "removed")["reason"]), &["`cfg` removes it"]);
    assert!(report["unbuilt"].is_null());
}

#[test]
fn doctests_are_saved_accepted_and_built_again_on_wasi_too() {
    let source = "/// ```\n/// assert!(std::env::var_os(include_str!(\"name\")).is_none());\n/// ```\npub fn f() {}\n\
                  /// ```\n/// missing();\n/// ```\npub fn g() {}";
    let directory = package(&[
        ("Cargo.toml", &manifest("small")),
        ("src/lib.rs", source),
        ("src/name", "CI"),
        ("ndwasm.toml", "target = 'wasm32-wasip1'"),
    ]);
    let directory = directory.path();
    assert_eq!(ndwasm_in(directory, &["check", "--doc", "--save", "-o", "earlier.json"]).code, 1);
    let done = ndwasm_in(directory, &["check", "--doc"]);
    assert_eq!(done.code, 1, "{done:?}");
    assert_has(
        &done.stdout,
        &["--> src/lib.rs:2:13", "target = \"small::doc/small\"", "checked 1 of 2 tests (50%)\n"],
    );
    // Only the saved world can fail it now, and its name has changed since.
    fs::write(directory.join("src/lib.rs"), format!("\n{source}")).unwrap();
    assert_eq!(ndwasm_in(directory, &["check", "--doc", "--runs=1", "--", "--skip", "g ("]).code, 1);
    assert_eq!(ndwasm_in(directory, &["check", "--doc", "--baseline=earlier.json", "--filter= f ("]).code, 0);

    let accept = |entries: &str| {
        fs::write(directory.join("ndwasm.toml"), format!("target = 'wasm32-wasip1'\n{entries}")).unwrap()
    };
    accept("[[accept]]\ntest = 'src/lib.rs - f (*)'\nreason = 'known'");
    assert_eq!(ndwasm_in(directory, &["check", "--doc"]).code, 4);
    accept("[[accept]]\ntarget = 'small::doc/small'\nreason = 'known'");
    fs::write(directory.join("src/name"), "NEVER_SET").unwrap();
    assert_eq!(ndwasm_in(directory, &["check", "--doc"]).code, 0);

    assert_refused(directory, &["run", "--doc"], &["does not take doctests"]);
    assert_eq!(ndwasm_in(directory, &["check", "--doc", "--lib"]).code, 2);
}
