//! Linux is the default target and WASI can be chosen. A world is replayed on the target that it was found on.

use crate::cargo::packages::verdicts;
use crate::driver::{assert_has, assert_refused, items, json_in, ndwasm_in, paste, root, test, text};
use crate::fixtures::{manifest, package};
use std::fs;
use tempfile::TempDir;

const TRIPLES: [&str; 3] = ["wasm64-unknown-linux-musl", "wasm32-wasip1-threads", "wasm32-wasip1"];

/// Its test fails under `CI`, and then says what it was built for.
fn telling() -> TempDir {
    let source =
        r#"#[test] fn tells() { assert!(std::env::var_os("CI").is_none(), "on {}!", env!("TRIPLE")) }"#;
    let script = r#"fn main() { println!("cargo::rustc-env=TRIPLE={}", std::env::var("TARGET").unwrap()) }"#;
    package(&[("Cargo.toml", &manifest("telling")), ("src/lib.rs", source), ("build.rs", script)])
}

#[test]
fn a_token_replays_on_its_own_target_whatever_the_default() {
    let directory = telling();
    let directory = directory.path();
    let found = [&[][..], &["--target", TRIPLES[1]], &["--target", TRIPLES[2]]]
        .map(|args| json_in(directory, &[&["check"], args].concat())["tests"][0]["causes"][0].clone());
    fs::write(directory.join("ndwasm.toml"), "target = 'wasm32-wasip1'").unwrap();
    for (cause, triple) in found.iter().zip(TRIPLES) {
        let token = text(&cause["failing"]);
        for done in [paste(directory, text(&cause["replay"])), ndwasm_in(directory, &["replay", token])] {
            assert_eq!((done.code, done.stderr.contains("warning")), (1, false), "{done:?}");
            assert_has(&done.stdout, &[&format!("on {triple}!")]);
        }
        assert_has(&ndwasm_in(directory, &["check", "--from", token]).stdout, &[&format!("on {triple}!")]);
    }
    assert_has(&ndwasm_in(directory, &["check"]).stdout, &["on wasm32-wasip1!"]);
    let elsewhere = ndwasm_in(directory, &["replay", text(&found[0]["failing"]), "--target", TRIPLES[1]]);
    assert_has(&elsewhere.stderr, &["this token is of a build for wasm64-unknown-linux-musl"]);
    assert_refused(directory, &["check", "--target=x86_64-unknown-linux-gnu"], &TRIPLES);
}

#[test]
fn a_regression_is_tried_on_the_target_that_it_was_found_on() {
    let source =
        r#"#[test] fn picky() { assert!(cfg!(target_os = "linux") || std::env::var_os("CI").is_none()) }"#;
    let directory = package(&[("Cargo.toml", &manifest("picky")), ("src/lib.rs", source)]);
    let directory = directory.path();
    assert_eq!(verdicts(&json_in(directory, &["check"])), ["picky::picky deterministic"]);
    assert_has(
        &ndwasm_in(directory, &["check", "--save", "--target", TRIPLES[1]]).stderr,
        &["saved 1 world"],
    );

    let report = json_in(directory, &["check"]);
    assert_eq!(verdicts(&report), ["picky::picky flaky"]);
    assert_has(&report["notes"].to_string(), &["were found on wasm32-wasip1-threads"]);
    assert_eq!(paste(directory, text(&report["tests"][0]["causes"][0]["replay"])).code, 1);

    fs::write(directory.join("src/lib.rs"), "#[test] fn picky() {}").unwrap();
    assert_eq!(ndwasm_in(directory, &["check"]).code, 0);
    fs::write(directory.join("src/lib.rs"), "#[test] fn picky() { std::os::unix::process::parent_id(); }")
        .unwrap();
    assert_has(&ndwasm_in(directory, &["check"]).stdout, &["were not tried on wasm32-wasip1-threads: error"]);
}

#[test]
fn the_stored_regressions_and_tokens_of_format_1_replay_on_wasi() {
    let stored = include_str!("../../stored/format-1-regressions.txt");
    let source = fs::read_to_string(root("tests/guests/programs/suite.rs")).unwrap();
    let files =
        [("Cargo.toml", &*manifest("old")), ("tests/suite.rs", &source), ("ndwasm-regressions.txt", stored)];
    let directory = package(&files);
    let report = json_in(directory.path(), &["check", "--runs=1", "--filter=a_deadline"]);
    assert_has(
        text(&test(&report, "a_deadline")["causes"][0]["replay"]),
        &["--target wasm32-wasip1-threads"],
    );
    let token = stored.lines().nth(2).unwrap().split(' ').next().unwrap();
    assert_eq!(ndwasm_in(directory.path(), &["replay", token]).code, 1);
}

#[test]
fn a_package_sees_a_stable_linux_and_its_build_script_can_probe_it() {
    let script = r##"
        use std::{env, fs, process::Command};
        fn compiles(source: &str) -> bool {
            let (out, target) = (env::var("OUT_DIR").unwrap(), env::var("TARGET").unwrap());
            fs::write(format!("{out}/probe.rs"), source).unwrap();
            let mut rustc = Command::new(env::var("RUSTC").unwrap());
            rustc.args(["--crate-type=lib", "--emit=metadata", "--target", &target, "--out-dir", &out]);
            rustc.arg(format!("{out}/probe.rs")).status().unwrap().success()
        }
        fn main() {
            let probes = ["pub use std::os::unix::fs::PermissionsExt;", "#![feature(never_type)]"];
            println!("cargo::rustc-env=PROBES={:?}", probes.map(compiles));
        }"##;
    let source = r#"
        #[test] fn probed() { assert_eq!(env!("PROBES"), "[true, false]") }
        #[test] fn linux() { assert!(cfg!(all(unix, target_os = "linux", not(target_family = "wasm"))) && usize::BITS == 64) }
        #[test] fn two_ints() { assert_eq!(unsafe { libc::syscall(libc::SYS_write, 1, c"hi".as_ptr(), 2_u32) }, 2) }
        #[test] fn packed() { assert_eq!(unsafe { libc::syscall(libc::SYS_dup2, 1, 77) }, 77) }"#;
    let directory = package(&[
        ("Cargo.toml", &(manifest("probing") + "[dependencies]\nlibc = \"=0.2.192\"")),
        ("build.rs", script),
        ("src/lib.rs", source),
        ("tests/unstable.rs", "#![feature(never_type)]"),
    ]);
    let report = json_in(directory.path(), &["check"]);
    assert_eq!(items(&report["tests"]).len(), 4, "{report:#}");
    assert!(
        verdicts(&report).iter().all(|it| it.ends_with("stable") || it.ends_with("deterministic")),
        "{report:#}"
    );
    assert_has(text(&report["unbuilt"][0]["reason"]), &["never_type"]);
    let again = ndwasm_in(directory.path(), &["check", "--lib"]);
    assert_eq!((again.code, again.stderr.as_str()), (0, ""));
}

#[test]
fn settings_for_the_host_do_no_harm() {
    let more = "[lib]\ncrate-type = [\"cdylib\", \"staticlib\", \"rlib\"]\n[profile.dev]\npanic = \"abort\"\nlto = true";
    let flags = "build.rustflags = '-Cpanic=abort -C target-cpu=native -Clink-arg=-fuse-ld=mold -Ctarget-feature=+avx2'";
    let directory = package(&[
        ("Cargo.toml", &(manifest("hosted") + more)),
        (".cargo/config.toml", flags),
        (
            "src/lib.rs",
            "#[link(name = \"m\")] extern \"C\" {} #[no_mangle] pub extern \"C\" fn seven() -> u8 { 7 }",
        ),
        ("src/main.rs", "fn main() { hosted::seven(); }"),
        (
            "tests/it.rs",
            "#[test] fn catches() { assert!(std::panic::catch_unwind(|| assert_eq!(hosted::seven(), 8)).is_err()) }",
        ),
    ]);
    let done = ndwasm_in(directory.path(), &["check", "--min-checked=100"]);
    assert_eq!((done.code, done.stdout.contains("note")), (0, false), "{done:?}");
    assert_eq!(ndwasm_in(directory.path(), &["check"]).stderr, "");
}
