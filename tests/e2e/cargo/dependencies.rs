//! Cargo runs in the user's own workspace, and a dependency that does not build costs only the targets that use it.

use crate::cargo::packages::{files, verdicts};
use crate::driver::{NDWASM, assert_has, command, finish, json_in, ndwasm_in};
use crate::fixtures::{manifest, package};
use std::fs;
use tempfile::TempDir;

const REFUSES: &str = "#[cfg(target_arch = \"wasm64\")] compile_error!(\"x86 only\"); pub fn f() {}";
const FAILING_SCRIPT: &str =
    r#"fn main() { assert!(!std::env::var("TARGET").unwrap().contains("wasm"), "no C compiler"); }"#;

/// A package `user` with these files, beside some packages for it to depend on.
fn beside_dependencies(own: &[(&str, &str)]) -> TempDir {
    let middle = manifest("middle") + "[dependencies]\nunix-only.path = \"../unix-only\"\n";
    let others = [
        ("unix-only/Cargo.toml", &*manifest("unix-only")),
        ("unix-only/src/lib.rs", REFUSES),
        ("middle/Cargo.toml", &middle),
        ("middle/src/lib.rs", "pub use unix_only::f;"),
        ("scripted/Cargo.toml", &manifest("scripted")),
        ("scripted/build.rs", FAILING_SCRIPT),
        ("scripted/src/lib.rs", ""),
    ];
    package(&[&others, own].concat())
}

#[test]
fn only_the_targets_that_use_a_broken_dependency_are_lost_and_every_call_says_so() {
    let user = manifest("user")
        + "[dev-dependencies]\nrenamed = { package = \"middle\", path = \"../middle\" }\nscripted.path = \"../scripted\"\n";
    let directory = beside_dependencies(&[
        ("user/Cargo.toml", &user),
        ("user/src/lib.rs", "#[test] fn runs() {}"),
        ("user/tests/needs.rs", "#[test] fn needs() { renamed::f() }"),
        ("user/tests/globs.rs", "use scripted::*; #[test] fn globs() {}"),
    ]);
    let user = directory.path().join("user");
    assert_eq!(finish(command("cargo").arg("generate-lockfile").current_dir(&user)).code, 0);
    let before = files(directory.path());
    assert_eq!(verdicts(&json_in(&user, &["check", "--locked"])), ["user::runs deterministic"]);

    let again = ndwasm_in(&user, &["check"]);
    assert_eq!(again.code, 4);
    let said = [
        "`unix-only` does not build for WebAssembly, so only the targets that do not use it were built",
        "(user -> middle -> unix-only): error: x86 only",
        "(user -> scripted): its build script failed: no C compiler",
        "unbuilt: `needs` of user",
        "unbuilt: `globs` of user",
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
        (
            "all/Cargo.toml",
            "[workspace]\nmembers = [\"stuck\", \"free\", \"typo\", \"derive\"]\nresolver = \"2\"\n",
        ),
        (
            "all/stuck/Cargo.toml",
            &(manifest("stuck") + "[features]\nmore = []\n[dependencies]\nmiddle.path = \"../../middle\"\n"),
        ),
        ("all/stuck/src/lib.rs", "pub use middle::f; #[test] fn never() {}"),
        ("all/stuck/tests/own.rs", "use stuck::f;"),
        ("all/typo/Cargo.toml", &manifest("typo")),
        ("all/typo/build.rs", "fn main() { no_such_function() }"),
        ("all/typo/src/lib.rs", ""),
        ("all/derive/Cargo.toml", &(manifest("derive") + "[lib]\nproc-macro = true")),
        ("all/derive/src/lib.rs", "fn ("),
        ("all/free/Cargo.toml", &manifest("free")),
        ("all/free/src/lib.rs", "#[test] fn runs() {}"),
    ]);
    let chain = "`unix-only` does not build for WebAssembly (stuck -> middle -> unix-only)";
    let report = json_in(&directory.path().join("all"), &["check"]);
    assert_eq!(verdicts(&report), ["free::runs deterministic"]);
    assert_has(&report["unbuilt"].to_string(), &[chain, "no_such_function", "unclosed delimiter"]);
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
fn a_downloaded_crate_that_fails_is_tried_again_only_when_the_compilers_change() {
    let checksum = r#"{"files": {}}"#;
    let directory = package(&[
        ("Cargo.toml", &(manifest("user") + "[dependencies]\nrefuses = \"0.1\"\nscripted = \"0.1\"")),
        ("src/lib.rs", "#[test] fn runs() {}"),
        (".cargo/config.toml", "source.crates-io.replace-with = 'own'\nsource.own.directory = 'vendor'"),
        ("vendor/refuses/Cargo.toml", &manifest("refuses")),
        ("vendor/refuses/src/lib.rs", REFUSES),
        ("vendor/refuses/.cargo-checksum.json", checksum),
        ("vendor/scripted/Cargo.toml", &manifest("scripted")),
        ("vendor/scripted/build.rs", r#"fn main() { std::env::var("CC").expect("no C compiler"); }"#),
        ("vendor/scripted/src/lib.rs", ""),
        ("vendor/scripted/.cargo-checksum.json", checksum),
    ]);
    let check = |variables: &[(&str, &str)]| {
        let mut check = command(NDWASM);
        finish(
            check
                .current_dir(directory.path())
                .env_remove("CC")
                .envs(variables.to_vec())
                .args(["check", "--fresh"]),
        )
    };
    let [first, again] = [(); 2].map(|()| check(&[]));
    assert_eq!((first.code, again.code, again.stderr.as_str()), (0, 0, ""), "{first:?}");
    assert_has(
        &again.stdout,
        &["`refuses` does not build", "x86 only", "`scripted` does not build", "no C compiler"],
    );
    let later = check(&[("CC", "cc")]);
    assert_has(&later.stderr, &["Compiling refuses", "Compiling scripted"]);
    assert!(later.stdout.contains("`refuses`") && !later.stdout.contains("`scripted`"), "{later:?}");
}

#[test]
fn tokio_and_proptest_build_with_all_their_default_features() {
    let root = manifest("whole")
        + "[dependencies]\ntokio = { version = \"=1.55.0\", features = [\"full\"] }\n"
        + "[dev-dependencies]\nproptest = \"=1.12.0\"\n";
    let source = r#"
        #[test] fn sleeps() {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
            runtime.block_on(async { tokio::time::sleep(std::time::Duration::from_secs(9)).await });
        }
        #[cfg(test)] proptest::proptest! { #[test] fn halves(n: u8) { assert!(n / 2 <= n) } }"#;
    let directory = package(&[("Cargo.toml", &root), ("src/lib.rs", source)]);
    let report = json_in(directory.path(), &["check", "--runs=10"]);
    assert_eq!(verdicts(&report), ["whole::halves stable", "whole::sleeps stable"]);
    assert!(!report["notes"].to_string().contains("does not build"), "{report:#}");
}

#[cfg(unix)]
#[test]
fn a_patch_in_cargos_configuration_and_a_target_directory_behind_a_link_work() {
    let reads =
        "#[test] fn reads() { assert_eq!(std::fs::read_to_string(patched::DATA).unwrap(), \"here\") }";
    let directory = package(&[
        ("user/Cargo.toml", &(manifest("user") + "[dependencies]\npatched = \"0.1\"")),
        ("user/src/lib.rs", reads),
        ("user/.cargo/config.toml", "patch.crates-io.patched.path = '../patched'"),
        ("patched/Cargo.toml", &manifest("patched")),
        ("patched/src/lib.rs", "pub const DATA: &str = concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/data\");"),
        ("patched/data", "here"),
        ("elsewhere/.keep", ""),
    ]);
    let user = directory.path().join("user");
    std::os::unix::fs::symlink("../elsewhere", user.join("target")).unwrap();
    let mut check = command(NDWASM);
    let done = finish(check.current_dir(&user).env_remove("CARGO_TARGET_DIR").args(["check", "--offline"]));
    assert_eq!(done.code, 0, "{done:?}");
    assert!(directory.path().join("elsewhere/ndwasm").is_dir());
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
