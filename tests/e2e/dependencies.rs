//! Dependencies that do not build for WebAssembly are worked around, or named with the chain that brings them in.

use crate::driver::{assert_has, command, finish, json_in, ndwasm_in};
use crate::fixtures::{manifest, package};
use crate::packages::{files, verdicts};
use std::fs;
use tempfile::TempDir;

const REFUSES: &str = "#[cfg(target_family = \"wasm\")] compile_error!(\"Unix only\"); pub fn f() {}";
const FAILING_SCRIPT: &str =
    r#"fn main() { assert!(!std::env::var("TARGET").unwrap().contains("wasm"), "no C compiler"); }"#;

/// A package `user` with these files, beside some packages for it to depend on.
fn beside_dependencies(own: &[(&str, &str)]) -> TempDir {
    let middle = manifest("middle") + "[dependencies]\nunix-only.path = \"../unix-only\"\n";
    let optional = manifest("optional")
        + "[features]\ndefault = [\"all\"]\nall = [\"plain\", \"fork\"]\nplain = []\nfork = [\"dep:unix-only\"]\n"
        + "[dependencies]\nunix-only = { path = \"../unix-only\", optional = true }\n";
    let others = [
        ("unix-only/Cargo.toml", &*manifest("unix-only")),
        ("unix-only/src/lib.rs", REFUSES),
        ("middle/Cargo.toml", &middle),
        ("middle/src/lib.rs", "pub use unix_only::f;"),
        ("optional/Cargo.toml", &optional),
        ("optional/src/lib.rs", "#[cfg(feature = \"plain\")] pub fn plain() {}"),
        ("scripted/Cargo.toml", &manifest("scripted")),
        ("scripted/build.rs", FAILING_SCRIPT),
        ("scripted/src/lib.rs", ""),
    ];
    package(&[&others, own].concat())
}

#[test]
fn dev_dependencies_are_dropped_and_features_trimmed_once_and_for_all() {
    let user = manifest("user")
        + "[dependencies]\noptional.path = \"../optional\"\n"
        + "[dev-dependencies]\nrenamed = { package = \"middle\", path = \"../middle\" }\nscripted.path = \"../scripted\"\n";
    let directory = beside_dependencies(&[
        ("user/Cargo.toml", &user),
        ("user/src/lib.rs", "#[test] fn runs() { optional::plain() }"),
        ("user/tests/needs.rs", "#[test] fn needs() { renamed::f() }"),
    ]);
    let user = directory.path().join("user");
    assert_eq!(finish(command("cargo").arg("generate-lockfile").current_dir(&user)).code, 0);
    let before = files(directory.path());
    assert_eq!(verdicts(&json_in(&user, &["check", "--locked"])), ["user::runs deterministic"]);

    let again = ndwasm_in(&user, &["check"]);
    assert_eq!(again.code, 4);
    let compiled = Vec::from_iter(again.stderr.lines().filter_map(|line| line.split_whitespace().nth(1)));
    assert_eq!(compiled, ["user"], "only the target that does not build is tried again");
    let said = [
        "without its dev-dependency `renamed`",
        "(user -> middle -> unix-only): error: Unix only",
        "without its dev-dependency `scripted`",
        "no C compiler",
        "`optional` was built without its features `all`, `default`, `fork`",
        "unbuilt: `needs` of user",
    ];
    assert_has(&again.stdout, &said);
    assert_eq!(files(directory.path()), before);

    fs::write(directory.path().join("unix-only/src/lib.rs"), "pub fn f() {}").unwrap();
    assert_eq!(
        verdicts(&json_in(&user, &["check"])),
        ["needs::needs deterministic", "user::runs deterministic"]
    );
}

#[test]
fn where_nothing_helps_the_chain_is_named_and_other_members_go_on() {
    let directory = beside_dependencies(&[
        ("all/Cargo.toml", "[workspace]\nmembers = [\"stuck\", \"free\"]\nresolver = \"2\"\n"),
        (
            "all/stuck/Cargo.toml",
            &(manifest("stuck") + "[features]\nmore = []\n[dependencies]\nmiddle.path = \"../../middle\"\n"),
        ),
        ("all/stuck/src/lib.rs", "#[test] fn never() {}"),
        ("all/stuck/tests/own.rs", ""),
        ("all/free/Cargo.toml", &manifest("free")),
        ("all/free/src/lib.rs", "#[test] fn runs() {}"),
    ]);
    let chain = "`unix-only` does not build for WebAssembly (stuck -> middle -> unix-only)";
    let report = json_in(&directory.path().join("all"), &["check"]);
    assert_eq!(verdicts(&report), ["free::runs deterministic"]);
    assert_has(&report["unbuilt"].to_string(), &[chain]);
    let narrowed = json_in(
        &directory.path().join("all"),
        &["check", "--lib", "--test", "own", "--features", "stuck/more"],
    );
    assert_eq!(verdicts(&narrowed), ["free::runs deterministic"]);
    let alone = ndwasm_in(&directory.path().join("all/stuck"), &["check"]);
    assert_eq!(alone.code, 4);
    assert_has(&alone.stdout, &[chain]);
}

#[test]
fn the_features_of_tokio_and_proptest_are_trimmed() {
    let root = manifest("trimmed")
        + "[workspace.dependencies]\ntokio = { version = \"=1.55.0\", features = [\"full\"] }\n"
        + "[dependencies]\ntokio.workspace = true\n[dev-dependencies]\nproptest = \"=1.12.0\"\n";
    let source = r#"
        #[tokio::test] async fn sleeps() { tokio::time::sleep(std::time::Duration::from_secs(9)).await }
        #[cfg(test)] proptest::proptest! { #[test] fn halves(n: u8) { assert!(n / 2 <= n) } }"#;
    let directory = package(&[("Cargo.toml", &root), ("src/lib.rs", source)]);
    let report = json_in(directory.path(), &["check", "--runs=10"]);
    assert_eq!(verdicts(&report), ["trimmed::halves stable", "trimmed::sleeps stable"]);
    assert_has(&report["notes"].to_string(), &["`tokio` was built without", "`proptest` was built without"]);
}

#[test]
fn only_the_feature_that_breaks_a_dependency_is_turned_off() {
    let picky = manifest("picky") + "[features]\ndefault = [\"exact\", \"os\"]\nexact = []\nos = []\n";
    let source =
        "#[cfg(feature = \"os\")] compile_error!(\"no\"); pub const EXACT: bool = cfg!(feature = \"exact\");";
    let directory = package(&[
        ("picky/Cargo.toml", &picky),
        ("picky/src/lib.rs", source),
        ("user/Cargo.toml", &(manifest("user") + "[dependencies]\npicky.path = \"../picky\"\n")),
        ("user/src/lib.rs", "#[test] fn exact() { assert!(picky::EXACT) }"),
    ]);
    assert_eq!(verdicts(&json_in(&directory.path().join("user"), &["check"])), ["user::exact deterministic"]);
}

#[test]
fn build_scripts_and_path_dependencies_see_the_real_directories() {
    let script = r#"fn main() {
        std::fs::copy("../answer.rs", "src/generated.rs").unwrap();
        println!("cargo:rerun-if-changed=../answer.rs");
    }"#;
    let directory = package(&[
        ("answer.rs", "pub const ANSWER: u8 = 42;"),
        (".git/HEAD", ""),
        ("helper/Cargo.toml", &(manifest("helper") + "[dependencies]\ncycle.path = \"../cycle\"\n")),
        ("helper/src/lib.rs", "pub use cycle::ANSWER;"),
        ("cycle/Cargo.toml", &(manifest("cycle") + "[dev-dependencies]\nhelper.path = \"../helper\"\n")),
        ("cycle/build.rs", script),
        ("cycle/src/lib.rs", "include!(\"generated.rs\");"),
        (
            "cycle/tests/it.rs",
            "#[test] fn reads() { assert!(std::fs::read(\"../answer.rs\").unwrap().len() < helper::ANSWER.into()) }",
        ),
    ]);
    let package = directory.path().join("cycle");
    assert_eq!(verdicts(&json_in(&package, &["check"])), ["it::reads stable"]);
    assert_eq!(ndwasm_in(&package, &["check"]).stderr, "");
}
