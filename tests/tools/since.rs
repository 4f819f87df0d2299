//! `--since` tells a change that a failing test ran from one that it did not. It needs git.

use crate::driver::{assert_has, command, json_in, ndwasm_in, test, tool};
use crate::fixtures::{BRANCHING, TESTS_FILE, build_tests};
use serde_json::json;
use std::fs;
use std::path::Path;

fn git(directory: &Path, args: &str) {
    let settings =
        ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
    tool(command("git").current_dir(directory).args(settings).args(args.split(' ')));
}

fn repository() -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    build_tests(directory.path(), BRANCHING);
    ["init -q", "add src", "commit -qm start"].into_iter().for_each(|args| git(directory.path(), args));
    directory
}

#[test]
fn a_change_is_to_blame_only_if_the_failing_run_went_through_it() {
    let repository = repository();
    let directory = repository.path();
    let changes = [
        ("number / 2", "number >> 1", Some(9), None),
        ("return 50", "return 25 * 2", None, None),
        ("not reached", "never reached", None, None),
        ("\"another\"", "\"another one\"", None, Some(16)),
        ("\"one\"", "\"two\"", None, None),
        ("fn halve", "// A comment.\n\nfn halve", None, None),
    ];
    for (old, new, in_halves, in_starts) in changes {
        build_tests(directory, &BRANCHING.replacen(old, new, 1));
        let report = json_in(directory, &["check", "tests.wasm", "--since", "HEAD"]);
        for (name, line) in [("halves", in_halves), ("starts", in_starts)] {
            let lines = Vec::from_iter(line.map(|line| format!("{TESTS_FILE}:{line}")));
            let wanted =
                json!({"revision": "HEAD", "ran_changed_code": line.is_some(), "lines": lines, "unseen": []});
            assert_eq!(test(&report, name)["since"], wanted, "{name} after {new}");
        }
        assert_eq!(test(&report, "passes").get("since"), None);
    }
    assert_has(
        &ndwasm_in(directory, &["check", "tests.wasm", "--since", "HEAD"]).stdout,
        &["so the change is not to blame"],
    );

    for (new, is_run) in [("3 => 20", true), ("2 => 21", false)] {
        build_tests(directory, &BRANCHING.replace("2 => 20", new));
        let report = json_in(directory, &["check", "tests.wasm", "--since", "HEAD"]);
        assert_eq!(test(&report, "picks")["since"]["ran_changed_code"], is_run, "{new}");
    }
    build_tests(directory, &BRANCHING.replace("u32 = 3", "u32 = 5"));
    assert_has(
        &ndwasm_in(directory, &["check", "tests.wasm", "--since", "HEAD"]).stdout,
        &[&format!("but these changed too: {TESTS_FILE}:3")],
    );
    let unknown = ndwasm_in(directory, &["check", "tests.wasm", "--since=--all"]);
    assert_eq!(unknown.code, 2);
    assert_has(&unknown.stderr, &["cannot tell what changed since `--all`"]);
}

#[test]
fn the_change_that_broke_a_test_is_never_cleared() {
    let source = "fn wide() -> u32 {\n    0\n}\nfn width<T>(_: fn() -> T) -> usize {\n    size_of::<T>()\n}\n\
        fn ready() -> bool {\n    true\n}\nconst fn size() -> usize {\n    2\n}\n\
        const SIZE: usize = size();\ntrait Kind {\n    fn kind(&self) -> u8 {\n        0\n    }\n}\n\
        impl Kind for u8 {\n    fn kind(&self) -> u8 {\n        1\n    }\n}\n\
        const TEXT: &str = \"\n// a\n\";\n#[test]\nfn works() {\n    assert!(ready() && SIZE == 2 && width(wide) == 4\n\
        && 0_u8.kind() == 1 && TEXT.contains('a'));\n}\n";
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    build_tests(directory, source);
    fs::write(directory.join(".gitattributes"), "*.rs binary").unwrap();
    let settings =
        ["config diff.noprefix true", "config diff.external false", "config diff.interHunkContext 99"];
    ["init -q", "add src .gitattributes", "commit -qm start"]
        .into_iter()
        .chain(settings)
        .for_each(|args| git(directory, args));
    let changes = [
        ("true", "false", true),
        ("    2\n", "    3\n", false),
        ("    fn kind(&self) -> u8 {\n        1\n    }\n", "", false),
        ("// a", "// b", false),
        ("impl Kind for u8 {\n", "impl Kind for u8 {\n    #[cfg(any())]\n", false),
        ("fn wide() -> u32", "fn wide() -> u64", false),
    ];
    for (old, new, is_run) in changes {
        build_tests(directory, &source.replacen(old, new, 1));
        let since =
            json_in(directory, &["check", "tests.wasm", "--since", "HEAD"])["tests"][0]["since"].take();
        let named = &since[if is_run { "lines" } else { "unseen" }];
        assert_eq!(
            (&since["ran_changed_code"], named[0].is_string()),
            (&json!(is_run), true),
            "{old}: {since}"
        );
    }
}

#[test]
fn code_that_a_test_reads_as_text_and_an_empty_new_file_are_named() {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    let source = "#[test] fn reads() { assert!(include_str!(\"other.rs\").contains(\"MIT\")) }";
    fs::create_dir(directory.join("src")).unwrap();
    fs::write(directory.join("src/other.rs"), "// MIT\nfn other() {}").unwrap();
    build_tests(directory, source);
    ["init -q", "add src", "commit -qm start"].into_iter().for_each(|args| git(directory, args));
    fs::write(directory.join("src/other.rs"), "fn other() {}").unwrap();
    fs::write(directory.join("marker"), "").unwrap();
    build_tests(directory, source);
    let report = json_in(directory, &["check", "tests.wasm", "--since", "HEAD"]);
    assert_eq!(report["tests"][0]["since"]["unseen"], json!(["src/other.rs", "marker"]));
}
