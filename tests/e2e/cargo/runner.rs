//! `ndwasm runner` under `cargo test`, and `ndwasm test`, which sets that up.

use crate::driver::{assert_has, ndwasm, suite, text};
use crate::fixtures::{shell, with_runner};

#[test]
fn cargo_test_fails_a_flaky_test_and_keeps_its_filters() {
    let directory = with_runner();
    let all = shell(&directory, "cargo test --lib");
    assert_eq!(all.code, 101);
    let lines = [
        "test flakes ... FAILED",
        "test panics ... ok",
        "test skipped ... ignored, slow",
        "flaky: run::flakes",
    ];
    assert_has(&all.stdout, &lines);
    assert_has(
        &all.stdout,
        &["test spawns ... ignored, unsupported", "2 passed; 1 failed; 2 ignored; 0 measured; 0 filtered"],
    );
    let replay = all.stdout.lines().find_map(|line| line.split_once("= replay: ")).unwrap().1;
    assert_has(&shell(&directory, replay).stdout, &["world: env: `CI`"]);

    let rest = shell(&directory, "cargo test -- --skip flakes --test-threads 1 --nocapture");
    assert_eq!(rest.code, 0, "{}", rest.stdout);
    assert_has(
        &rest.stdout,
        &["1 filtered out", "test directory ... ok", "test variables ... ok", "documented (line 2) ... ok"],
    );
    assert_has(
        &shell(&directory, "cargo test --lib -- --ignored").stdout,
        &["test skipped ... FAILED", "4 filtered out"],
    );
    assert_has(&shell(&directory, "cargo test --lib -- --list").stdout, &["flakes: test", "5 tests"]);

    std::fs::write(directory.path().join("ndwasm.toml"), "min-checked = 100").unwrap();
    let codes = ["passes", "passes spawns"]
        .map(|tests| shell(&directory, &format!("cargo test --lib -- {tests}")).code);
    assert_eq!(codes, [0, 101]);
}

#[test]
fn ndwasm_test_is_cargo_test_for_linux() {
    let directory = with_runner();
    let write = |path: &str, text: &str| std::fs::write(directory.path().join(path), text).unwrap();
    write("ndwasm.toml", "runs = 30");
    write("run/build.rs", r#"fn main() { println!("cargo::rustc-env=FROM_SCRIPT=set") }"#);
    write(
        "run/tests/built.rs",
        r#"#[test] fn on_linux() {
            assert!(cfg!(target_os = "linux") && std::env::var("FROM_SCRIPT").is_ok());
            assert!(std::fs::exists(std::env::var("OUT_DIR").unwrap()).unwrap());
        }"#,
    );
    let all = shell(&directory, "ndwasm test --lib");
    assert_eq!(all.code, 101, "{}", all.stdout);
    assert_has(&all.stdout, &["test flakes ... FAILED", "test panics ... ok", "flaky: run::flakes"]);
    let replay = all.stdout.lines().find_map(|line| line.split_once("= replay: ")).unwrap().1;
    assert_has(&shell(&directory, replay).stdout, &["world: env: `CI`"]);

    let rest = shell(&directory, "ndwasm test -- --skip flakes");
    assert_eq!(rest.code, 0, "{}", rest.stdout);
    assert_has(
        &rest.stdout,
        &["test on_linux ... ok", "test variables ... ok", "documented (line 2) ... ok"],
    );

    let doctests = r#"
        //! ```should_panic
        //! assert!(std::env::var("CI").is_ok());
        //! ```
        //! ```should_panic
        //! std::process::Command::new("git").status().unwrap();
        //! ```"#;
    write("run/src/lib.rs", doctests);
    let doctests = shell(&directory, "ndwasm test --doc");
    assert_has(&doctests.stdout, &["--> run/src/lib.rs:3:", "0 passed; 2 failed", "it starts `git`"]);
    assert_ne!(doctests.code, 0);
    let replay = doctests.stdout.lines().find_map(|line| line.split_once("= replay: ")).unwrap().1;
    assert_has(&shell(&directory, replay).stdout, &["it should panic, and did not"]);
    assert_has(&shell(&directory, "ndwasm test --doc -- --list").stdout, &["(line 5): test"]);

    write("run/src/main.rs", "fn main() { typo }");
    let broken = shell(&directory, "ndwasm test --test built");
    assert_eq!(broken.code, 101);
    assert_has(&broken.stdout, &["cannot find value `typo`"]);
}

#[test]
fn no_option_of_libtests_is_taken_for_a_filter() {
    let run = |args: &str| {
        ndwasm(&Vec::from_iter(["runner", "--runs=50", &suite()].into_iter().chain(args.split(' '))))
    };
    for args in [
        "--test-threads 1",
        "--color never",
        "-Z unstable-options",
        "--format terse",
        "-q --show-output",
        "-Zunstable-options --shuffle-seed 7",
    ] {
        let done = run(args);
        assert_eq!(done.code, 101, "{args}: {done:?}");
        assert_has(&done.stdout, &["; 0 filtered out"]);
    }
    let events = run("-Z unstable-options --format json first_name").stdout;
    let events =
        Vec::from_iter(events.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()));
    assert_eq!(
        Vec::from_iter(events.iter().map(|it| text(&it["event"]))),
        ["started", "started", "failed", "failed"]
    );
}
