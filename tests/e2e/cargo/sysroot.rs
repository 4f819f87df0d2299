//! The Linux target's sysroot is built once and safely, and when it cannot be, the user is told what was done instead.

use crate::cargo::packages::files;
use crate::driver::{Done, NDWASM, assert_has, command, finish, json_in, root, scratch, tool};
use crate::fixtures::{manifest, package};
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use tempfile::TempDir;

const ON_LINUX: &str = "#[test] fn on_linux() { assert!(cfg!(target_os = \"linux\")) }";

fn small() -> TempDir {
    package(&[("Cargo.toml", &manifest("small")), ("src/lib.rs", ON_LINUX)])
}

/// A directory with these shell scripts.
fn scripts(all: &[(&str, &str)]) -> TempDir {
    let directory = package(&[]);
    for (name, body) in all {
        let path = directory.path().join(name);
        fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    directory
}

/// `ndwasm check` in `directory`, with the programs of `tools` first on the path.
fn check_with(tools: &TempDir, directory: &TempDir) -> Command {
    let mut check = command(NDWASM);
    check.env("PATH", format!("{}:{}", tools.path().display(), std::env::var("PATH").unwrap()));
    check.current_dir(directory.path()).arg("check");
    check
}

#[test]
fn it_is_the_same_after_a_killed_call_and_two_at_once_whatever_the_user_has_set() {
    let config = "build.rustflags = '--cfg mine'\nprofile.release = { opt-level = 0, panic = 'abort', debug = 2 }\n\
                  source.crates-io.replace-with = 'none'\nsource.none.directory = 'vendor'";
    let directory = package(&[
        ("Cargo.toml", &manifest("small")),
        ("src/lib.rs", ON_LINUX),
        (".cargo/config.toml", config),
        ("vendor/.keep", ""),
    ]);
    let tools = scripts(&[("picky", "case \" $* \" in *' --crate-name core '*) exit 1;; esac; exec \"$@\"")]);
    let check = || {
        let mut check = check_with(&tools, &directory);
        check.env("NDWASM_CACHE_DIR", "cache").env("RUSTC_WRAPPER", "picky");
        check
            .env("RUSTFLAGS", "-Ctarget-cpu=native -Coverflow-checks")
            .env("CARGO_PROFILE_RELEASE_LTO", "true");
        check
    };
    let mut killed = check().stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(killed.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("Compiling core")));
    killed.kill().and_then(|()| killed.wait()).unwrap();

    let both = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| finish(&mut check()))).map(|it| it.join().unwrap())
    });
    assert_eq!(both.each_ref().map(|done| done.code), [0, 0], "{both:?}");
    assert_eq!(
        both.iter().filter(|done| done.stderr.contains("Building the sysroot")).count(),
        1,
        "{both:?}"
    );
    assert_eq!(finish(check().arg("--fresh")).stderr, "");

    json_in(small().path(), &["check"]);
    let own =
        fs::read_dir(directory.path().join("cache/sysroots")).unwrap().map(|entry| entry.unwrap().path());
    let own = own.filter(|it| it.is_dir() && it.extension().is_none());
    let linked = |sysroot: &Path| {
        let mut all = files(sysroot);
        // Cargo names these after a hash of the machine's own paths, and the linker copies no name.
        all.retain(|path, _| {
            path.ends_with("libc.o") || path.ends_with("libc.a") || path.ends_with("libndwasm_test.rlib")
        });
        Vec::from_iter(all.into_values())
    };
    let [ours] = &Vec::from_iter(own.filter(|it| !linked(it).is_empty()))[..] else {
        panic!("not one sysroot")
    };
    assert!(linked(ours) == linked(&scratch("cache/sysroots").join(ours.file_name().unwrap())));
}

/// Checks a package with a sysroot whose test runner has this added, and a rustup that has no other toolchain.
fn with_broken_sysroot(addition: &str, args: &[&str]) -> Done {
    let (source, directory) = (package(&[]), small());
    for (path, content) in files(&root("runner/sysroot")) {
        let copy = source.path().join(path.strip_prefix(root("runner/sysroot")).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        let addition = if path.ends_with("test/lib.rs") { addition } else { "" };
        fs::write(copy, [&content, addition.as_bytes()].concat()).unwrap();
    }
    let tools = scripts(&[("rustup", "echo \"rustup got: $*\"; exit 1")]);
    finish(check_with(&tools, &directory).env("NDWASM_SYSROOT_SOURCE", source.path()).args(args))
}

#[test]
fn where_it_does_not_build_another_rust_is_sought_and_then_wasi_is_used() {
    let error = "compile_error!(\"a new Rust\");";
    let done = with_broken_sysroot(error, &[]);
    assert_has(&done.stderr, &["rustup got: toolchain install 1."]);
    assert_has(
        &done.stdout,
        &["sysroot does not build on Rust", "a new Rust", "built for wasm32-wasip1-threads"],
    );
    assert_has(&done.stdout, &["fails: small::on_linux", "--target wasm32-wasip1-threads"]);

    let asked = with_broken_sysroot(error, &["--offline", "--target=wasm64-unknown-linux-musl"]);
    assert_eq!((asked.code, asked.stderr.contains("rustup got")), (2, false), "{asked:?}");
    assert_has(&asked.stderr, &["a new Rust", "help"]);
}

#[test]
fn a_function_with_two_signatures_is_an_error_of_the_build() {
    let mismatch = "unsafe extern \"C\" { fn getpid(wrong: f64); } \
                    #[used] static CALL: fn() = || unsafe { getpid(1.0) };";
    let done = with_broken_sysroot(mismatch, &["--offline", "--target=wasm64-unknown-linux-musl"]);
    assert_eq!(done.code, 2, "{done:?}");
    assert_has(&done.stderr, &["signature mismatch: getpid"]);
}

#[test]
fn what_a_toolchain_lacks_is_asked_of_rustup_but_not_offline() {
    let real = tool(command("rustc").arg("--print=sysroot"));
    let tools = scripts(&[
        (
            "bare-rustc",
            "case \"$*\" in --print=sysroot) echo /missing;; -vV) echo 'release: 1.999.0';; *) exit 1;; esac",
        ),
        (
            "rustup",
            &format!(
                "case $1 in which) echo '{}/bin/rustc';; *) echo \"rustup got: $*\"; exit 1;; esac",
                real.trim()
            ),
        ),
    ]);
    let directory = small();
    let check = |args: &[&str]| finish(check_with(&tools, &directory).env("RUSTC", "bare-rustc").args(args));
    for (args, is_asked) in [(&[][..], true), (&["--offline"], false)] {
        let done = check(args);
        assert_eq!(
            (done.code, done.stderr.contains("rustup got: component add rust-src")),
            (0, is_asked),
            "{done:?}"
        );
        assert_has(
            &done.stdout,
            &["does not build on Rust 1.999.0", "the source of std", "were built with Rust 1."],
        );

        let done = check(&[args, &["--target=wasm32-wasip1"]].concat());
        assert_eq!(
            (done.code, done.stderr.contains("rustup got: target add wasm32-wasip1")),
            (2, is_asked),
            "{done:?}"
        );
        assert_has(&done.stderr, &["help: run `rustup target add wasm32-wasip1`"]);
    }
}
