//! C and C++ commands get causes, with lines from DWARF.

use crate::driver::{assert_has, json, marked, only_site, root, scratch, text, tool};
use std::process::Command;

fn build(file: &str, level: &str) -> String {
    let module = scratch(&format!("{file}{level}.wasm"));
    let is_cpp = file.ends_with("cpp");
    let mut clang = Command::new(if is_cpp { "clang++" } else { "clang" });
    clang.current_dir(root("tests/guests/c")).args(["--target=wasm32-wasi", "-g", level, file]);
    tool(clang.args(is_cpp.then_some("-fno-exceptions")).arg("-o").arg(&module));
    module.display().to_string()
}

fn assert_blamed(file: &str, cases: &[(&str, &str)]) {
    for level in ["-O0", "-O2"] {
        let module = build(file, level);
        for (job, factor) in cases {
            let line = marked(&format!("tests/guests/c/{file}"), job);
            let report = json(&["check", &module, "--", job]);
            assert_eq!(only_site(&report["tests"][0]), (*factor, file, line), "{job} {level}");
        }
        assert_eq!(json(&["check", &module])["tests"][0]["verdict"], "deterministic");
    }
}

#[test]
fn c_is_blamed_at_its_own_lines() {
    let cases =
        [("date", "clock"), ("dice", "random"), ("user", "env"), ("address", "layout"), ("listing", "fs")];
    assert_blamed("choices.c", &cases);
    let report = json(&["check", &scratch("choices.c-O0.wasm").display().to_string(), "--", "dice"]);
    let line = marked("tests/guests/c/choices.c", "the assertion").to_string();
    assert_has(text(&report["tests"][0]["causes"][0]["failure"]), &["byte != 0", &line]);
}

#[test]
fn cpp_is_blamed_outside_its_standard_library() {
    assert_blamed("choices.cpp", &[("stamp", "clock"), ("pick", "random")]);
    let report = json(&["check", &scratch("choices.cpp-O2.wasm").display().to_string(), "--", "stamp"]);
    assert_eq!(report["tests"][0]["causes"][0]["sites"][0]["function"], "report::stamp()");
}
