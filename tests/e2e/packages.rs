//! With no file, the commands build the Cargo package in the current folder.

use crate::bad_input::assert_refused;
use crate::driver::{NDWASM, assert_has, command, finish, ndwasm, paste, root, settled};
use std::fs;
use tempfile::TempDir;

/// A folder with these files.
pub fn package(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::Builder::new().prefix("päck age ").tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

pub fn manifest(name: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n")
}

#[test]
fn the_example_gives_what_the_readme_and_the_book_show() {
    let done = ndwasm(&["check", "--manifest-path", "examples/logins/Cargo.toml", "--budget=1h"]);
    assert_eq!(done.code, 1);
    for page in ["README.md", "book/src/tutorial.md"] {
        assert_has(&settled(&fs::read_to_string(root(page)).unwrap()), &[&settled(&done.stdout)]);
    }
    let replay = done.stdout.lines().find_map(|line| line.split_once("= replay: ")).unwrap().1;
    let replayed = paste(&root(""), replay);
    assert_eq!(replayed.code, 1);
    assert_has(&replayed.stdout, &["midnight passes"]);
}

#[test]
fn cargo_ndwasm_is_the_same_program_and_reads_source_as_windows_saves_it() {
    let source = "\u{feff}#[test] fn é() { assert!(std::process::id() < 9999); }\r\n";
    let folder = package(&[("Cargo.toml", &manifest("accents")), ("src/lib.rs", source)]);
    let done = paste(folder.path(), "cargo ndwasm check");
    assert_eq!(done.code, 1, "{done:?}");
    let underlined = "1 | #[test] fn é() { assert!(std::process::id() < 9999); }\n  |                          ^^^^^^^^^^^^^^^^^^ pid";
    assert_has(&done.stdout, &["flaky: accents::é", underlined]);
}

#[test]
fn a_failed_build_and_a_missing_package_are_errors() {
    let broken = package(&[("Cargo.toml", &manifest("broken")), ("src/lib.rs", "fn f() -> u8 { nothing }")]);
    assert_refused(broken.path(), &["check"], &["cannot find value `nothing`", "build"]);
    assert_refused(package(&[]).path(), &["check"], &["Cargo.toml", "--manifest-path"]);
}

#[cfg(unix)]
#[test]
fn a_missing_target_is_added_through_rustup() {
    use std::os::unix::fs::PermissionsExt;
    let tools = package(&[
        ("rustc", "#!/bin/sh\ncase \"$*\" in *target-libdir*) echo /missing;; *) exec rustc \"$@\";; esac\n"),
        ("bin/rustup", "#!/bin/sh\necho \"rustup got: $*\"; exit $RUSTUP_RESULT\n"),
    ]);
    for tool in ["rustc", "bin/rustup"] {
        fs::set_permissions(tools.path().join(tool), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let folder = package(&[("Cargo.toml", &manifest("fresh")), ("src/lib.rs", "#[test] fn passes() {}")]);
    let path = format!("{}:{}", tools.path().join("bin").display(), std::env::var("PATH").unwrap());
    for (result, code, said) in [("0", 0, "adding it"), ("1", 2, "could not add it")] {
        let mut ndwasm = command(NDWASM);
        ndwasm.env("PATH", &path).env("RUSTC", tools.path().join("rustc")).env("RUSTUP_RESULT", result);
        let done = finish(ndwasm.current_dir(folder.path()).arg("check"));
        assert_eq!(done.code, code, "{done:?}");
        assert_has(&done.stderr, &["rustup got: target add wasm32-wasip1", said]);
    }
}
