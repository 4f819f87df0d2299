//! Findings and refusals with the shell, the tools and declared programs. The guests are in `tests/guests/linux`.

use crate::driver::{
    assert_has, assert_refused, items, json_in, marked, ndwasm_in, paste, program, root, suite, test, text,
};
use crate::fixtures::package;
use serde_json::Value;

const PACKAGE: &str = "tests/guests/linux";

#[track_caller]
fn assert_all_stable(report: &Value, prefix: &str, count: usize) {
    let tests = items(&report["tests"]).iter().filter(|it| text(&it["name"]).starts_with(prefix));
    assert_eq!(tests.inspect(|it| assert_eq!(it["verdict"], "stable", "{it:#}")).count(), count);
}

/// The package's program, and the test binary.
fn built_modules() -> [String; 2] {
    let run =
        ndwasm_in(&root(PACKAGE), &["run", "--locked", "--test=shell", "--", "--ignored", "--nocapture"]);
    let paths = run.stdout.lines().filter_map(|line| Some(line.split_once("module ")?.1.to_owned()));
    Vec::from_iter(paths).try_into().unwrap_or_else(|_| panic!("{run:?}"))
}

#[test]
fn a_script_is_blamed_at_its_spawn_and_what_is_missing_is_named() {
    let report = json_in(&root(PACKAGE), &["check", "--locked", "--test=shell", "--fix=order", "--runs=100"]);
    assert_all_stable(&report, "sound_", 5);
    for (name, factor, mark) in
        [("races_with_a_job", "schedule", "race"), ("reads_a_variable_in_a_script", "env", "variable")]
    {
        let (result, line) = (test(&report, name), marked(&format!("{PACKAGE}/tests/shell.rs"), mark));
        let site = &result["causes"][0]["sites"][0];
        assert_eq!((text(&result["verdict"]), text(&site["factor"])), ("flaky", factor), "{result:#}");
        assert_eq!((text(&site["file"]), &site["line"]), ("tests/shell.rs", &line.into()), "{result:#}");
    }
    for (name, reason) in [
        ("lacks_an_option", "it needs the option `--check`, which the sandbox's `sort` lacks"),
        ("lacks_syntax", "${x/a/c}"),
        ("lacks_what_only_bash_has", "`echo {1..3}`, which the sandbox's `bash` lacks"),
        ("lacks_a_program_of_every_linux", "it starts `grep`"),
        ("lacks_a_program_in_a_pipeline", "it starts `awk`"),
        ("declared_module_for_linux", "`[programs]`"),
    ] {
        assert_eq!(test(&report, name)["verdict"], "unsupported", "{name}");
        assert_has(text(&test(&report, name)["reason"]), &[reason]);
    }
}

#[test]
fn a_lone_module_has_the_tools_and_the_declared_programs() {
    let [child, tests] = built_modules();
    let config = format!("[programs]\nreport = 'bin/report.wasm'\nother-child = '{child}'");
    let directory = package(&[("ndwasm.toml", &config), ("bin/report.wasm", ""), ("below/file", "")]);
    std::fs::copy(program("report", ""), directory.path().join("bin/report.wasm")).unwrap();
    let below = directory.path().join("below");
    let report = json_in(
        &below,
        &["check", &tests, "--fix=order", "--runs=40", "--filter=declared_", "--filter=variable"],
    );
    assert_all_stable(&report, "declared_", 2);
    let replay = paste(&below, text(&test(&report, "reads_a_variable_in_a_script")["causes"][0]["replay"]));
    assert_eq!(replay.code, 1, "{replay:?}");
}

#[test]
fn a_declared_program_that_cannot_be_started_is_reported_with_its_line() {
    for (entry, said) in [
        ("tool = 'missing.wasm'", &["ndwasm.toml:2: the program `tool`", "missing.wasm: cannot read"][..]),
        ("tool = 'ndwasm.toml'", &["ndwasm.toml:2: the program `tool`", "not WebAssembly"]),
        ("'bin/tool' = 'tool.wasm'", &["ndwasm.toml:2:", "`bin/tool` cannot be the name"]),
        ("tool = 1", &["ndwasm.toml:2:", "expected path"]),
    ] {
        assert_refused(
            package(&[("ndwasm.toml", &format!("[programs]\n{entry}"))]).path(),
            &["check", &suite()],
            said,
        );
    }
}
