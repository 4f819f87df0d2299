//! A package's own C, on the Linux target. The guest is `tests/guests/with-c`.

use crate::driver::{NDWASM, assert_has, command, finish, items, marked, root, test, text, tool};
use crate::fixtures::{manifest, package};
use serde_json::Value;
use std::process::Command;

/// `program` in that package, with settings that are meant for the host's compiler.
fn in_package(program: &str) -> Command {
    let mut command = command(program);
    command.current_dir(root("tests/guests/with-c"));
    command.env("CC", "gcc").env("CFLAGS", "-march=native -fno-tree-loop-im -I/usr/include");
    command
}

#[test]
fn flakes_in_c_are_blamed_on_its_lines_and_their_sound_twins_pass() {
    let done =
        finish(in_package(NDWASM).args(["check", "--locked", "--lib", "--format=json", "--budget=1h"]));
    let report: Value = serde_json::from_str(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"));
    let file = "member/c/factors.c";
    for (name, factor) in
        [("clock", "clock"), ("device", "random"), ("kernel", "random"), ("race", "schedule")]
    {
        let line = marked(&format!("tests/guests/with-c/{file}"), name);
        let sites = items(&test(&report, &format!("flaky_{name}"))["causes"][0]["sites"]);
        let is_right =
            |site: &Value| site["factor"] == factor && site["file"] == file && site["line"] == line;
        assert!(!sites.is_empty() && sites.iter().all(is_right), "{name}: {sites:?}");
    }
    for name in ["sound_clock", "sound_random", "sound_threads"] {
        assert_eq!(test(&report, name)["verdict"], "stable", "{name}");
    }
    let cast = test(&report, "cast_pointer");
    assert_eq!(text(&cast["verdict"]), "unsupported");
    assert_has(&cast.to_string(), &["through a pointer with other types"]);
}

/// The output is compared with that of glibc.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn the_c_library_prints_the_same_as_on_linux() {
    let printed =
        |program, subcommand| tool(in_package(program).args([subcommand, "--locked", "--test=tour"]));
    let native = printed("cargo", "test");
    assert_has(&native, &["turn 2 has 7", "flushed at exit"]);
    assert_eq!(printed(NDWASM, "run"), native);
}

#[test]
fn rust_that_calls_printf_gets_it_once_there_is_a_compiler() {
    let source = r#"
        extern "C" { fn snprintf(to: *mut u8, room: usize, format: *const u8, ...) -> i32; }
        #[test] fn formats() { assert_eq!(unsafe { snprintf([0; 9].as_mut_ptr(), 9, b"%d\0".as_ptr(), 1234) }, 4); }"#;
    let directory = package(&[("Cargo.toml", &manifest("prints")), ("src/lib.rs", source)]);
    let tested = |compiler| {
        let mut ndwasm = command(NDWASM);
        ndwasm.current_dir(directory.path()).env("CC_wasm64_unknown_linux_musl", compiler);
        finish(ndwasm.args(["test", "--lib"])).stdout
    };
    assert_has(&tested("false"), &["it calls `snprintf`", "install clang or zig", "0 passed"]);
    assert_has(&tested("clang"), &["1 passed"]);
}

#[test]
fn a_mistake_in_your_own_c_is_an_error_and_code_for_the_host_is_a_loss() {
    let script = r#"
        use std::env::var;
        fn main() {
            let mut compiler = std::process::Command::new(var(format!("CC_{}", var("TARGET").unwrap())).unwrap());
            compiler.args(["-c", "own.c", "-o", &(var("OUT_DIR").unwrap() + "/own.o")]);
            assert!(compiler.status().unwrap().success(), "cannot compile own.c");
        }"#;
    for (source, code) in
        [("int one(void) { return 1 }", 4), ("#ifdef __wasm__\n#error host only\n#endif\n", 0)]
    {
        let files = [
            ("Cargo.toml", &*manifest("own")),
            ("build.rs", script),
            ("own.c", source),
            ("src/lib.rs", "#[test] fn runs() {}"),
        ];
        let done = finish(command(NDWASM).current_dir(package(&files).path()).arg("check"));
        assert_eq!(done.code, code, "{done:?}");
    }
}
