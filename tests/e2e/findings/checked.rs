//! Tests that could not be checked lower the checked share, and show in the exit code and in every format.

use crate::driver::{
    NDWASM, assert_has, assert_refused, command, finish, items, json_in, ndwasm_in, test, text,
};
use crate::findings::earned::verdicts;
use crate::fixtures::{manifest, package};
use serde_json::{Value, json};
use std::fs;
use tempfile::TempDir;

const PASSES: &str = "#[test] fn works() {}";

fn with_a_broken_target() -> TempDir {
    package(&[
        ("Cargo.toml", &manifest("shop")),
        ("src/lib.rs", PASSES),
        ("tests/typo/main.rs", "mod more; #[test] fn typo() { let _: u32 = \"a\"; }"),
        (
            "tests/typo/more.rs",
            "#[test] fn one() {} #[tokio::test] async fn two() {} #[test] #[ignore] fn not() {}",
        ),
    ])
}

#[test]
fn a_target_that_does_not_build_fails_the_call_in_every_format() {
    let directory = with_a_broken_target();
    let read = |name| fs::read_to_string(directory.path().join(name)).unwrap();
    let mut check = command(NDWASM);
    check
        .current_dir(directory.path())
        .envs([("GITHUB_ACTIONS", "true"), ("GITHUB_STEP_SUMMARY", "summary.md")]);
    let done = finish(check.args("check -o - -o r.json -o r.xml -o r.sarif -o r.html".split(' ')));
    assert_eq!(done.code, 4, "{done:?}");
    let said = [
        "unbuilt: `typo` of shop",
        "checked 1 of about 4 tests (about 25%)",
        "is unknown",
        "::error file=tests/typo/main.rs,line=1",
    ];
    assert_has(&done.stdout, &said);
    assert_has(
        &read("r.xml"),
        &["classname=\"shop::typo\"", "<error message=\"`typo` does not build", "errors=\"1\""],
    );
    assert_has(&read("r.html"), &["\"unbuilt\":[{"]);
    assert_has(&read("summary.md"), &["unbuilt: `typo` of shop"]);
    let sarif: Value = serde_json::from_str(&read("r.sarif")).unwrap();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "tests/typo/main.rs");
    for subcommand in
        [&["merge", "r.json"][..], &["check", "--baseline", "r.json"], &["check", "--test", "typo"], &["run"]]
    {
        assert_eq!(ndwasm_in(directory.path(), subcommand).code, 4, "{subcommand:?}");
    }
}

#[test]
fn an_accepted_target_passes_and_still_counts_against_the_share() {
    let directory = with_a_broken_target();
    let directory = directory.path();
    fs::write(directory.join("ndwasm.toml"), "[[accept]]\ntarget = \"typo\"\nreason = \"needs sockets\"")
        .unwrap();
    let done = ndwasm_in(directory, &["check", "--min-checked=25"]);
    assert_eq!(done.code, 0, "{done:?}");
    assert_has(&done.stdout, &["which is accepted: needs sockets", "(about 25%)"]);
    let done = ndwasm_in(directory, &["check", "--min-checked=25.1%", "-o", "r.xml"]);
    assert_eq!(done.code, 4);
    assert_has(
        &(done.stderr + &fs::read_to_string(directory.join("r.xml")).unwrap()),
        &["<error message=\"less than the 25.1%"],
    );
    assert_refused(directory, &["check", "--min-checked=101"], &["0 to 100"]);

    fs::write(directory.join("src/lib.rs"), "#[test] fn works() { panic!() }").unwrap();
    assert_eq!(ndwasm_in(directory, &["check", "--min-checked=100"]).code, 3);
}

#[test]
fn the_minimum_is_of_the_whole_job_and_not_of_a_shard() {
    let source =
        format!("{PASSES} #[test] fn spawns() {{ std::process::Command::new(\"a\").status().unwrap(); }}");
    let directory = package(&[("Cargo.toml", &manifest("halves")), ("src/lib.rs", &source)]);
    for shard in ["1", "2"] {
        let call = [
            "check",
            "--min-checked=60",
            &format!("--partition=count:{shard}/2"),
            "-o",
            &format!("{shard}.json"),
        ];
        assert_eq!(ndwasm_in(directory.path(), &call).code, 0);
    }
    let merge =
        |more: &[&str]| ndwasm_in(directory.path(), &[&["merge", "1.json", "2.json"], more].concat()).code;
    assert_eq!([merge(&[]), merge(&["--min-checked=50"])], [4, 0]);
}

#[test]
fn a_test_that_the_native_build_lacks_or_skips_is_not_confirmed_to_pass() {
    let source = "#[cfg(target_arch = \"wasm64\")] #[test] fn absent() { panic!() }
        #[test] fn fine_natively() { assert_ne!(std::env::consts::ARCH, \"wasm64\") }";
    let directory = package(&[("Cargo.toml", &manifest("twins")), ("src/lib.rs", source)]);
    let found = verdicts(&json_in(directory.path(), &["check", "--confirm-native"]));
    assert_eq!([&found["absent"], &found["fine_natively"]], ["fails", "unsupported"]);
}

#[test]
fn tests_that_cfg_removes_count_against_the_share() {
    let source = "#[test] fn works() {} #[cfg(not(target_arch = \"wasm64\"))] mod native;
        #[cfg(target_arch = \"wasm64\")] #[test] fn twin() {} #[cfg(not(target_arch = \"wasm64\"))] #[test] fn twin() {}
        #[cfg(target_os = \"none\")] #[test] fn nowhere() {}";
    let native = "#[test] fn plain() {} #[cfg(feature = \"more\")] #[test] fn featured() {}";
    let directory = package(&[
        ("Cargo.toml", &(manifest("split") + "[features]\nmore = []")),
        ("src/lib.rs", source),
        ("src/native.rs", native),
    ]);
    let check =
        |more: &[&str]| ndwasm_in(directory.path(), &[&["check", "--min-checked=100"], more].concat());
    let done = check(&[]);
    assert_eq!(done.code, 4);
    assert_has(
        &done.stdout,
        &["leaves 1 test out of the WebAssembly build: split::native::plain", "checked 2 of about 3 tests"],
    );
    assert_has(&check(&["--features=more"]).stdout, &["checked 2 of about 4 tests"]);
    assert_has(&check(&["--confirm-native"]).stdout, &["checked 2 of 3 tests"]);
    assert_eq!([check(&["--filter=works"]).code, check(&["--", "--skip", "native"]).code], [0, 0]);
}

#[test]
fn a_copied_checkout_gets_its_own_build() {
    let files = |source| [("Cargo.toml", manifest("shop")), ("src/lib.rs", String::from(source))];
    // Both build in one target directory. `second` has the older files, so Cargo could take `first`'s build for its own.
    let [second, first] = ["#[test] fn works() { panic!() }", PASSES]
        .map(|source| package(&files(source).each_ref().map(|(name, text)| (*name, text.as_str()))));
    for (directory, verdict) in [(&first, "deterministic"), (&second, "fails"), (&first, "deterministic")] {
        assert_eq!(test(&json_in(directory.path(), &["check"]), "works")["verdict"], verdict);
    }
}

#[cfg(unix)]
#[test]
fn a_killed_compiler_is_an_error_and_leaves_no_trace() {
    use std::os::unix::fs::PermissionsExt;
    let kill =
        "#!/bin/sh\ncase \" $* \" in *\" --crate-name $VICTIM \"*) eval \"$HOW\";; esac\nexec \"$@\"\n";
    let directory = package(&[
        ("Cargo.toml", &(manifest("killed") + "[dev-dependencies]\nhelper.path = \"helper\"")),
        ("src/lib.rs", PASSES),
        ("tests/suite.rs", "use helper as _; #[test] fn uses() {}"),
        ("helper/Cargo.toml", &manifest("helper")),
        ("helper/src/lib.rs", ""),
        ("kill.sh", kill),
    ]);
    let wrapper = directory.path().join("kill.sh");
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    for (victim, how) in [("helper", "kill -9 $$"), ("suite", "\"$@\"; kill -9 $$"), ("suite", "exit 137")] {
        let mut check = command(NDWASM);
        check
            .current_dir(directory.path())
            .env("RUSTC_WRAPPER", &wrapper)
            .envs([("VICTIM", victim), ("HOW", how)]);
        let done = finish(check.arg("check"));
        assert_eq!(done.code, 2, "{done:?}");
        assert_has(&done.stderr, &["the compiler was killed", "run this again"]);
    }
    let report = json_in(directory.path(), &["check"]);
    assert_eq!((verdicts(&report).len(), report.get("unbuilt"), report.get("notes")), (2, None, None));
}

#[test]
fn a_dependency_may_have_the_packages_own_name() {
    let script = |value: &str| format!("fn main() {{ println!(\"cargo::rustc-env=WHOSE={value}\") }}");
    let directory = package(&[
        (
            "new/Cargo.toml",
            &(manifest("shop") + "[dev-dependencies]\nold = { package = \"shop\", path = \"../old\" }"),
        ),
        ("new/build.rs", &script("new")),
        ("new/src/lib.rs", "#[test] fn works() { assert_eq!(std::env::var(\"WHOSE\").unwrap(), \"new\") }"),
        ("old/Cargo.toml", &manifest("shop").replace("0.1.0", "0.0.1")),
        ("old/build.rs", &script("old")),
        ("old/src/lib.rs", ""),
    ]);
    let check = || json_in(&directory.path().join("new"), &["check"]);
    assert_eq!(items(&check()["tests"]).len(), 1);
    assert_eq!(check()["tests"][0]["verdict"], "deterministic");

    fs::write(directory.path().join("old/src/lib.rs"), "compile_error!(\"not here\");").unwrap();
    let report = check();
    assert_eq!((&report["tests"][0]["verdict"], report.get("unbuilt")), (&json!("deterministic"), None));
    assert_has(text(&report["notes"][0]), &["`shop` does not build for WebAssembly", "not here"]);
}
