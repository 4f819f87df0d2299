//! Native code that cannot be built costs only the tests that call into it, and the report says what helps.

use crate::cargo::packages::verdicts;
use crate::driver::{Done, NDWASM, assert_has, command, finish, items, test, text};
use crate::fixtures::{manifest, package};
use serde_json::Value;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::{env, fs};

/// What the build scripts share. Like the crate `cc`, it finds its tools in the target's variables.
const TOOLS: &str = r#"
#![allow(dead_code)]
use std::{env::var, fs, process::Command};
fn tool(name: &str) -> Command { Command::new(var(format!("{name}_{}", var("TARGET").unwrap())).unwrap()) }
fn out(name: &str) -> String { format!("{}/{name}", var("OUT_DIR").unwrap()) }
fn compiles(file: &str) -> bool {
    tool("CC").args(["-c", file, "-o", &out(&format!("{file}.o"))]).output().unwrap().status.success()
}
fn archive(name: &str, files: &[&str]) {
    let objects = files.iter().map(|file| out(&format!("{file}.o")));
    assert!(tool("AR").args(["cq", &out(&format!("lib{name}.a"))]).args(objects).status().unwrap().success());
    println!("cargo:rerun-if-changed=build.rs\ncargo:rustc-link-search=native={}\ncargo:rustc-link-lib=static={name}", out(""));
}
fn library(name: &str, files: &[&str]) {
    files.iter().for_each(|file| assert!(compiles(file), "cannot compile {file}"));
    archive(name, files);
}
"#;

/// The files of a package with this build script and this library.
fn sys(name: &str, script: &str, source: &str) -> Vec<(String, String)> {
    let files = [
        ("Cargo.toml", manifest(name)),
        ("build.rs", format!("{TOOLS} fn main() {{ {script} }}")),
        ("src/lib.rs", source.to_owned()),
    ];
    files.map(|(file, content)| (format!("{name}/{file}"), content)).into()
}

/// A package `user` with these files, which depends on each of the `crates`.
fn user_of(crates: &[Vec<(String, String)>], files: &[(&str, &str)]) -> tempfile::TempDir {
    let names = crates.iter().map(|files| files[0].0.split('/').next().unwrap());
    let dependencies = String::from_iter(names.map(|name| format!("{name}.path = \"../{name}\"\n")));
    let user = format!("{}[dependencies]\n{dependencies}", manifest("user"));
    let of_crates = crates.iter().flatten().map(|(file, content)| (&**file, &**content));
    package(&Vec::from_iter(of_crates.chain([("user/Cargo.toml", &*user)]).chain(files.iter().copied())))
}

/// Checks `user` with a `PATH` that has all of this machine's programs but for clang and zig.
fn check_without_clang(root: &Path, options: &[&str]) -> (Done, Value) {
    let bin = root.join("bin");
    if fs::create_dir(&bin).is_ok() {
        let path = env::var_os("PATH").unwrap();
        for file in env::split_paths(&path).filter_map(|it| it.read_dir().ok()).flatten().flatten() {
            if !["clang", "zig"].iter().any(|name| file.file_name().to_string_lossy().contains(name)) {
                _ = symlink(file.path(), bin.join(file.file_name()));
            }
        }
    }
    let mut check = command(NDWASM);
    check.current_dir(root.join("user")).env("PATH", bin).env_remove("CC");
    let done = finish(check.args(["check", "--fresh", "--runs=30", "--format=json"]).args(options));
    let report = serde_json::from_str(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"));
    (done, report)
}

#[test]
fn only_the_tests_that_reach_lost_code_or_data_are_unsupported_and_every_call_says_why() {
    let probing = r#"
        let early = compiles("probe.c");
        library("plain", &["a.c", "b.c"]);
        fs::write(out("probed.rs"), format!("{:?}", [early, compiles("late.c")])).unwrap();"#;
    let plain = r#"
        pub const PROBED: [bool; 2] = include!(concat!(env!("OUT_DIR"), "/probed.rs"));
        extern "C" { pub fn plain_add() -> i32; pub static PLAIN_TABLE: [u8; 4]; pub static PLAIN_END: u8; }"#;
    let side_by_side = r#"
        let files = Vec::from_iter((0..30).map(|number| format!("{number}.c")));
        files.iter().for_each(|file| fs::write(out(file), "").unwrap());
        std::env::set_current_dir(out("")).unwrap();
        assert_eq!(files.iter().filter(|file| !compiles(file)).fold(None, |_, last| Some(last)), None);
        archive("many", &["0.c"]);"#;
    let cmake = r#"
        assert!(Command::new("cmake").arg(".").status().unwrap().success());
        println!("cargo:rerun-if-changed=build.rs\ncargo:rustc-link-lib=static=made\ncargo:rustc-cfg=finished");"#;
    let for_host = r#"
        assert!(Command::new("cc").args(["-c", "a.c", "-o", &out("a.c.o")]).status().unwrap().success());
        archive("host", &["a.c"]);"#;
    let asks_pkg_config = r#"
        println!("cargo:rerun-if-env-changed=PKG_CONFIG_ALLOW_CROSS");
        var("PKG_CONFIG_ALLOW_CROSS").unwrap();
        println!("cargo:rustc-link-lib=absent");"#;
    let linked = r#"#[link(name = "nowhere")] extern "C" { pub fn linked_open(); }
        #[link(name = "bundled", kind = "static")] extern "C" {}"#;
    let crates = [
        sys("plain", probing, plain),
        sys("fast", r#"library("fast", &["add.S"])"#, r#"extern "C" { pub fn fast_add(); }"#),
        sys("made", cmake, r#"#[cfg(finished)] extern "C" { pub fn made_run(); }"#),
        sys("many", side_by_side, ""),
        sys("host", for_host, r#"extern "C" { pub fn host_run(); }"#),
        sys("system", asks_pkg_config, r#"extern "C" { pub fn system_open(); }"#),
        sys("linked", "", linked),
        sys("careful", r#"println!("cargo:rerun-if-changed=build.rs"); compiles("a.c");"#, ""),
    ];
    let tests = r#"
        //! ```
        //! unsafe { linked::linked_open() }
        //! ```
        extern "C" { fn of_nobody(); }
        static INSIDE: &u8 = unsafe { &plain::PLAIN_TABLE[1] };
        #[test] fn probes_fail() { assert_eq!(plain::PROBED, [false; 2]) }
        use many as _;
        #[test] fn fails() { panic!() }
        #[test] fn plain() { unsafe { plain::plain_add() }; }
        #[test] #[should_panic] fn in_thread() { std::thread::spawn(|| unsafe { plain::plain_add() }).join().unwrap(); }
        #[test] fn reads() { assert_eq!(unsafe { plain::PLAIN_TABLE[2] }, 0) }
        #[test] fn reads_through_data() { assert_eq!(**std::hint::black_box(&INSIDE), 0) }
        #[test] fn measures() { assert_eq!(&raw const plain::PLAIN_END as usize - &raw const plain::PLAIN_TABLE as usize, 0) }
        #[test] fn in_some_worlds() { if std::env::var("CI").is_ok() { unsafe { plain::plain_add() }; } }
        #[test] fn fast() { unsafe { fast::fast_add() } }
        #[test] fn made() { unsafe { made::made_run() } }
        #[test] fn host() { unsafe { host::host_run() } }
        #[test] fn system() { unsafe { system::system_open() } }
        #[test] fn linked() { unsafe { linked::linked_open() } }
        #[test] fn nobodys() { unsafe { of_nobody() } }"#;
    let files = [
        ("user/src/lib.rs", tests),
        ("plain/a.c", ""),
        ("plain/b.c", ""),
        ("fast/add.S", "fast_add: ret"),
        ("host/a.c", "void host_run(void) {}"),
    ];
    let directory = user_of(&crates, &files);
    let [(first, report), (again, warm)] = [(); 2].map(|()| check_without_clang(directory.path(), &[]));
    assert_eq!((first.code, again.code, again.stderr.as_str()), (3, 3, ""), "{first:?}");
    let checked = Vec::from_iter(verdicts(&report).into_iter().filter(|it| !it.ends_with("unsupported")));
    assert_eq!(
        checked,
        ["user::fails fails", "user::in_some_worlds stable", "user::probes_fail deterministic"]
    );

    let no_compiler = "`plain` has C code, and there is no clang";
    assert_has(text(&test(&report, "in_some_worlds")["refused"]), &["it calls `plain_add`"]);
    for (name, said) in [
        ("plain", &["it calls `plain_add`", no_compiler, "install clang or zig"][..]),
        ("in_thread", &[no_compiler]),
        ("reads", &["`PLAIN_TABLE`", no_compiler]),
        ("reads_through_data", &[no_compiler]),
        ("measures", &[no_compiler]),
        ("fast", &["`fast` has assembly (add.S)", "nothing that you can install helps"]),
        ("made", &["`made` builds with CMake"]),
        ("host", &["`host` links the library `host`, which has code for this machine"]),
        ("system", &["`system` links the system library `absent`"]),
        ("linked", &["`linked` links the system library"]),
        ("nobodys", &["neither in ndwasm's libc"]),
    ] {
        assert_has(text(&test(&report, name)["reason"]), said);
    }
    let told = [
        no_compiler,
        "`fast` has",
        "`made` builds",
        "`host` links",
        "`absent`",
        "`nowhere`",
        "`careful` has C",
    ];
    assert_has(&first.stderr, &told);
    assert_has(&warm["notes"].to_string(), &told);
    assert!(first.stderr.find(no_compiler) < first.stderr.find("Compiling user"), "{first:?}");

    let (_, doctests) = check_without_clang(directory.path(), &["--doc"]);
    assert_has(text(&doctests["tests"][0]["reason"]), &["`linked` links the system library"]);

    // A program that is installed may be the compiler.
    fs::write(directory.path().join("bin/new"), "").unwrap();
    assert_has(&check_without_clang(directory.path(), &[]).0.stderr, &["Compiling plain"]);
}

#[test]
fn a_crate_is_lost_whole_if_its_rust_would_differ_or_its_c_runs_before_main() {
    let generating = r#"assert!(Command::new("cmake").arg(".").status().unwrap().success());"#;
    let crates = [
        sys("early", r#"library("early", &["a.c"])"#, ""),
        sys("generated", generating, r#"include!(concat!(env!("OUT_DIR"), "/bindings.rs"));"#),
        sys("configured", r#"assert!(tool("CC").arg("conftest.c").status().unwrap().success())"#, ""),
        sys("inline", "", r#"std::arch::global_asm!("ret");"#),
    ];
    let files = [
        ("user/src/lib.rs", ""),
        ("early/a.c", "__attribute__ ((constructor)) static void start(void) {}"),
        ("user/tests/early.rs", "use early as _;"),
        ("user/tests/generated.rs", "use generated as _;"),
        ("user/tests/configured.rs", "use configured as _;"),
        ("user/tests/inline.rs", "use inline as _;"),
    ];
    let (done, report) = check_without_clang(user_of(&crates, &files).path(), &[]);
    assert_eq!(done.code, 4);
    let reason =
        |name| text(&items(&report["unbuilt"]).iter().find(|it| it["module"] == name).unwrap()["reason"]);
    assert_has(reason("early"), &["a.c has a constructor", "install clang or zig"]);
    assert_has(reason("generated"), &["bindings.rs", "builds with CMake"]);
    assert_has(reason("configured"), &["links a C program", "nothing that you can install helps"]);
    assert_has(reason("inline"), &["has inline assembly"]);
    assert_has(&done.stderr, &["warning: `early` does not build"]);
}
