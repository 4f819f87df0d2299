//! With no module, a subcommand builds the Cargo package in the current directory.

use crate::driver::{
    NDWASM, assert_has, assert_refused, command, finish, items, json_in, ndwasm, ndwasm_in, normalised,
    paste, root, test, text, tool,
};
use crate::fixtures::{WORLD, manifest, package};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// The option that has a package built for WASI.
pub const WASI: &str = "--target=wasm32-wasip1-threads";

#[test]
fn the_examples_give_what_the_readme_and_the_tutorial_show() {
    for (page, example, option, replay_says) in [
        ("README.md", "seats", "--runs=1000", "right: \"booked\""),
        ("book/src/tutorial.md", "logins", "--budget=1h", "midnight passes"),
    ] {
        let done = ndwasm(&["check", "--manifest-path", &format!("examples/{example}/Cargo.toml"), option]);
        assert_eq!(done.code, 1);
        assert_has(&normalised(&fs::read_to_string(root(page)).unwrap()), &[&normalised(&done.stdout)]);
        let replay = done.stdout.lines().find_map(|line| line.split_once("= replay: ")).unwrap().1;
        let replayed = paste(&root(""), replay);
        assert_eq!(replayed.code, 1);
        assert_has(&replayed.stdout, &[replay_says]);
    }
}

#[test]
fn cargo_ndwasm_is_the_same_program_and_reads_source_as_windows_saves_it() {
    let source = "\u{feff}#[test] fn é() { assert!(std::process::id() < 9999); }\r\n";
    let directory = package(&[("Cargo.toml", &manifest("accents")), ("src/lib.rs", source)]);
    let done = paste(directory.path(), "cargo ndwasm check");
    assert_eq!(done.code, 1, "{done:?}");
    let underlined = "1 | #[test] fn é() { assert!(std::process::id() < 9999); }\n  |                          ^^^^^^^^^^^^^^^^^^ pid";
    assert_has(&done.stdout, &["flaky: accents::é", underlined]);
}

#[test]
fn a_failed_build_checks_nothing_and_a_missing_package_is_an_error() {
    let broken = package(&[("Cargo.toml", &manifest("broken")), ("src/lib.rs", "fn f() -> u8 { nothing }")]);
    let done = ndwasm_in(broken.path(), &["check"]);
    assert_eq!(done.code, 4);
    assert_has(&done.stdout, &["cannot find value `nothing`", "nothing was checked"]);
    assert_refused(package(&[]).path(), &["check"], &["Cargo.toml", "--manifest-path"]);
}

/// Every file below `directory`, except ndwasm's own build.
pub fn files(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut all = BTreeMap::new();
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        if !path.is_dir() {
            all.insert(path.clone(), fs::read(path).unwrap());
        } else if !path.ends_with("target/ndwasm") {
            all.extend(files(&path));
        }
    }
    all
}

pub fn verdicts(report: &Value) -> Vec<String> {
    let line = |test: &Value| {
        format!("{}::{} {}", text(&test["module"]), text(&test["name"]), text(&test["verdict"]))
    };
    items(&report["tests"]).iter().map(line).collect()
}

fn workspace() -> TempDir {
    let script =
        r#"fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made", "7").unwrap(); }"#;
    let engine = r#"
        #[test] fn generated() { assert_eq!(std::fs::read(std::env::var("OUT_DIR").unwrap() + "/made").unwrap(), b"7"); }
        #[test] fn deep_stack() { assert_eq!(std::hint::black_box([1_u8; 2 << 20])[9], 1); }
        #[cfg(feature = "extra")] #[test] fn featured() {}
        #[cfg(from_flags)] #[test] fn flagged() {}
        pub use outside::ANSWER;"#;
    let engine_manifest =
        manifest("engine") + "[features]\nextra = []\n[dependencies]\noutside.path = \"../../outside\"\n";
    package(&[
        ("outside/Cargo.toml", &manifest("outside")),
        ("outside/src/lib.rs", "pub const ANSWER: u8 = 42;"),
        ("root/Cargo.toml", "\u{feff}[workspace]\r\nmembers = [\"engine\", \"app\"]\r\nresolver = \"2\"\r\n"),
        (
            "root/.cargo/config.toml",
            "build.rustflags = \"--cfg from_flags -C target-cpu=native\"\nenv.FROM_CONFIG = \"configured\"",
        ),
        ("root/common.txt", "shared"),
        ("root/engine/Cargo.toml", &engine_manifest),
        ("root/engine/build.rs", script),
        ("root/engine/src/lib.rs", engine),
        ("root/app/Cargo.toml", &(manifest("app") + "[[test]]\nname = \"own\"\nharness = false\n")),
        ("root/app/src/main.rs", "fn main() { unsafe { std::arch::x86_64::_rdtsc() }; }"),
        ("root/app/tests/world.rs", WORLD),
        (
            "root/app/tests/own.rs",
            "fn main() { println!(\"{:?}\", std::time::Instant::now()); assert!(std::env::var_os(\"CI\").is_none()); }",
        ),
        ("root/app/tests/broken.rs", "#[test] fn f() { missing_function() }"),
    ])
}

#[test]
fn a_workspace_is_checked_as_it_is_and_left_as_it_was() {
    let directory = workspace();
    tool(command("cargo").arg("generate-lockfile").current_dir(directory.path().join("root")));
    let before = files(directory.path());
    let check = |from: &str, args: &[&str]| {
        let mut ndwasm = command(NDWASM);
        ndwasm.env_remove("CARGO_TARGET_DIR").current_dir(directory.path().join(from));
        finish(ndwasm.args(["check", "--fresh", "--runs=40"]).args(args))
    };
    let json = |from, args: &[&str]| {
        let done = check(from, &[args, &["--format=json"]].concat());
        serde_json::from_str::<Value>(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"))
    };
    let report = json("root", &[]);
    let wanted = [
        "own::main flaky",
        "world::directory stable",
        "world::variables stable",
        "engine::deep_stack deterministic",
        "engine::flagged deterministic",
        "engine::generated stable",
    ];
    assert_eq!(verdicts(&report), wanted, "{report:#}");
    assert_eq!(report["tests"][0]["causes"][0]["factors"][0], "env");
    assert_eq!(report["tests"][0]["causes"][0]["sites"][0]["file"], "app/tests/own.rs");

    let again = check("root", &[]);
    // Only the package with a target that does not build is tried again.
    assert_eq!((again.code, again.stderr.lines().count()), (1, 1), "{again:?}");
    assert_has(&again.stderr, &["Compiling app"]);
    let left_out = [
        "`app` of app",
        "`broken` of app",
        "cannot find function `missing_function`",
        "app/tests/broken.rs:1:18",
    ];
    assert_has(&again.stdout, &left_out);
    assert_has(
        &again.stdout,
        &["checked 6 of about 8 tests (about 75%); the number in 2 unbuilt targets is unknown"],
    );

    assert_eq!(items(&json("root/engine", &["--features", "extra"])["tests"]).len(), 4);
    assert_eq!(
        items(&json("root", &["--workspace", "--exclude", "engine", "--test", "w*"])["tests"]).len(),
        2
    );
    assert_eq!(check("root", &["-p", "nobody"]).code, 2);
    assert_eq!(check("root", &["--test", "nothing"]).code, 2);
    assert_eq!(files(directory.path()), before);

    fs::write(directory.path().join("root/app/tests/broken.rs"), "#[test] fn mended() {}").unwrap();
    assert_eq!(verdicts(&json("root/app", &["--test", "broken"])), ["broken::mended deterministic"]);
}

const CATCHING: &str = r#"
    #[test] fn catches() { assert!(std::panic::catch_unwind(|| panic!("caught")).is_err()); }
    #[test] fn catches_on_ci() { assert!(std::panic::catch_unwind(|| std::env::var("CI").unwrap()).is_err()); }
    #[test] fn joins_a_panic() { assert!(std::thread::spawn(|| panic!("meant")).join().is_err()); }
    #[test] #[should_panic(expected = "second")]
    fn panics_twice() { _ = std::panic::catch_unwind(|| panic!("first")); panic!("second"); }"#;

#[test]
fn panics_unwind_on_linux_and_with_an_option_on_wasi() {
    let directory = package(&[("Cargo.toml", &manifest("catching")), ("src/lib.rs", CATCHING)]);
    let plain = json_in(directory.path(), &["check", WASI]);
    assert!(items(&plain["tests"]).iter().all(|test| text(&test["reason"]).contains("--unwind")), "{plain}");
    let wanted = [
        "catching::catches deterministic",
        "catching::catches_on_ci flaky",
        "catching::joins_a_panic stable",
        "catching::panics_twice deterministic",
    ];
    for args in [&["check"][..], &["check", WASI, "--unwind"]] {
        let report = json_in(directory.path(), args);
        assert_eq!(verdicts(&report), wanted);
        assert_eq!(paste(directory.path(), text(&report["tests"][1]["causes"][0]["replay"])).code, 1);
    }
}

#[test]
fn an_integration_test_is_told_where_its_programs_are() {
    let source = r#"#[test] fn knows() {
        assert_eq!(std::env::var("CARGO_BIN_EXE_my-tool").unwrap(), env!("CARGO_BIN_EXE_my-tool"));
        assert!(std::env::var("LD_LIBRARY_PATH").unwrap().contains("debug/deps"));
        assert!(std::env::current_exe().unwrap().parent().unwrap().ends_with("debug/deps"));
    }"#;
    let directory = package(&[
        ("Cargo.toml", &manifest("my-tool")),
        ("src/main.rs", "fn main() {}"),
        ("tests/it.rs", source),
    ]);
    for call in [&["check", "--min-checked=100"][..], &["test", "-vv"]] {
        let done = ndwasm_in(directory.path(), call);
        assert_eq!(done.code, 0, "{done:?}");
    }
}

#[test]
fn confirm_native_tells_a_broken_test_from_one_that_webassembly_breaks() {
    let source = r#"
        #[test] fn broken() { assert_eq!(1, 2); }
        #[test] fn needs_the_host() { assert!(!cfg!(target_arch = "wasm64")); }
        #[cfg(not(target_arch = "wasm64"))] #[test] fn removed() {}"#;
    let directory = package(&[("Cargo.toml", &manifest("twins")), ("src/lib.rs", source)]);
    assert_eq!(
        verdicts(&json_in(directory.path(), &["check"])),
        ["twins::broken fails", "twins::needs_the_host fails"]
    );
    let report = json_in(directory.path(), &["check", "--confirm-native"]);
    assert_eq!(
        verdicts(&report),
        ["twins::broken fails", "twins::needs_the_host unsupported", "twins::removed unsupported"]
    );
    assert_has(text(&test(&report, "needs_the_host")["reason"]), &["passes natively"]);
    let human = ndwasm_in(directory.path(), &["check", "--confirm-native"]).stdout;
    assert_has(
        &human,
        &["`cfg` removes it from the WebAssembly build: twins::removed", "checked 1 of 3 tests (33%)"],
    );
}
