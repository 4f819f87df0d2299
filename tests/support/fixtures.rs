//! Packages and sources that the targets `e2e` and `tools` both write into temporary directories.

use crate::driver::{Done, command, finish, paste};
use std::fs;
use std::path::Path;
use tempfile::TempDir;

/// A directory with these files.
pub fn package(files: &[(&str, &str)]) -> TempDir {
    let directory = tempfile::Builder::new().prefix("päck age ").tempdir().unwrap();
    for (name, content) in files {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    directory
}

pub fn manifest(name: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n")
}

/// Tests of what Cargo gives a test. They pass natively under `cargo test`, so they must pass under ndwasm.
pub const WORLD: &str = r#"
#![deny(warnings)]
use std::{env, fs, path::Path};
#[cfg(any(target_arch = "wasm32", target_arch = "wasm64"))]
fn only_a_lint() {}

#[test]
fn directory() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    assert_eq!(env::current_dir().unwrap(), here);
    assert_eq!(fs::read_to_string("../common.txt").unwrap(), "shared");
    assert_eq!(fs::canonicalize(".").unwrap(), here);
    assert!(here.parent().unwrap().join(file!()).is_file());
    fs::write("made.txt", "").unwrap();
    fs::rename("made.txt", "tests/moved.txt").unwrap();
    env::set_current_dir("tests").unwrap();
    assert_eq!(env::current_dir().unwrap(), here.join("tests"));
    fs::remove_file("moved.txt").unwrap();
}

#[test]
fn variables() {
    assert_eq!(env::var("CARGO_MANIFEST_DIR").unwrap(), env!("CARGO_MANIFEST_DIR"));
    assert_eq!(env::var("CARGO_PKG_VERSION_MINOR").unwrap(), "1");
    assert_eq!(env::var("FROM_CONFIG").unwrap(), "configured");
    fs::write(concat!(env!("CARGO_TARGET_TMPDIR"), "/scratch"), "").unwrap();
    assert!(env::home_dir().unwrap().is_dir() && std::thread::available_parallelism().is_ok());
}
"#;

const OF_EACH_KIND: &str = r#"
    /// ```
    /// println!("{}", std::process::id());
    /// ```
    pub fn documented() {}
    #[test] fn passes() {}
    #[test] fn flakes() { assert!(std::env::var_os("CI").is_none() && std::fs::exists("Cargo.toml").unwrap()); }
    #[test] #[should_panic] fn panics() { panic!() }
    #[test] #[ignore = "slow"] fn skipped() { panic!() }
    #[test] fn spawns() { std::process::Command::new("x").status().unwrap(); }"#;

/// A workspace whose tests Cargo hands to `ndwasm runner`.
pub fn with_runner() -> TempDir {
    let config = "build.target = \"wasm32-wasip1\"\ntarget.wasm32-wasip1.runner = \"ndwasm runner --runs 30\"\nenv.FROM_CONFIG = \"configured\"";
    package(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"run\"]\nresolver = \"2\""),
        (".cargo/config.toml", config),
        ("common.txt", "shared"),
        ("run/Cargo.toml", &manifest("run")),
        ("run/src/lib.rs", OF_EACH_KIND),
        ("run/tests/world.rs", &WORLD.replace("#![deny(warnings)]", "")),
    ])
}

/// Runs a line in such a workspace, with standard error joined to standard output.
pub fn shell(directory: &TempDir, line: &str) -> Done {
    paste(directory.path(), &format!("unset CARGO_TARGET_DIR NEXTEST_PROFILE; {line} 2>&1"))
}

/// The source file of `build_tests`.
pub const TESTS_FILE: &str = "src/the tests é.rs";

/// Tests that take some branches and not others. Assertions name its lines by number.
pub const BRANCHING: &str = r#"use std::collections::HashSet;

const LIMIT: u32 = 3;

fn halve(number: u32) -> u32 {
    if number > 100 {
        return 50;
    }
    number / 2
}

fn describe(first: u32) -> usize {
    if first == 1 {
        "one".len()
    } else {
        "another".len()
    }
}

#[test]
fn halves() {
    assert_eq!(halve(8), LIMIT);
    println!("not reached");
}

#[test]
fn starts() {
    let set: HashSet<u32> = (1..3).collect();
    assert_eq!(describe(*set.iter().next().unwrap()), 3);
}

#[test]
fn picks() {
    let picked = match std::hint::black_box(1) {
        0 => 10,
        2 => 20,
        _ => 30,
    };
    assert_eq!(picked, 20);
}

#[test]
fn passes() {
    assert_eq!(halve(400), 50);
}
"#;

/// Builds `tests.wasm` from `source`, which is saved with the line ends of Windows.
pub fn build_tests(directory: &Path, source: &str) {
    fs::create_dir_all(directory.join("src")).unwrap();
    fs::write(directory.join(TESTS_FILE), source.replace('\n', "\r\n")).unwrap();
    let args = [
        "--test",
        "-g",
        "--edition=2021",
        "--crate-name=tests",
        "--target=wasm32-wasip1",
        "-o",
        "tests.wasm",
        TESTS_FILE,
    ];
    assert_eq!(finish(command("rustc").current_dir(directory).args(args)).code, 0);
}
