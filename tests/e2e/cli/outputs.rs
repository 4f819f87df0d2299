//! No output replaces an input, and no secret gets into one.

use crate::driver::{
    Done, NDWASM, assert_has, assert_refused, command, finish, ndwasm_in, paste, text, tool,
};
use crate::fixtures::{manifest, package};
use data_encoding::BASE64URL_NOPAD;
use serde_json::Value;
use std::fs;
use std::path::Path;
use tempfile::TempDir;

const SECRET: &str = "made-up \"välue\" 1";
const TOOL: &str = r#"use std::{collections::HashSet, env, io};
fn main() {
    let key = env::var("API_TOKEN").unwrap_or_default();
    match env::args().nth(1).unwrap_or_default().as_str() {
        "shouts" => { key.chars().for_each(|letter| eprint!("{letter}")); panic!("bad key {key:?}") }
        "bytes" => assert_eq!(key.as_bytes(), b""),
        "floods" => loop { print!("{key}") },
        "differs" => println!("{key} {}", std::process::id()),
        "is set" => assert!(key.is_empty(), "refused {key}"),
        "is mine" => assert!(!key.starts_with("made"), "refused {key}"),
        "home" => assert!(!env::var("HOME").unwrap_or_default().contains("made")),
        "long" => while env::vars().count() > 16 { print!("x") },
        _ => println!("{:?}", HashSet::<&str>::from_iter(io::read_to_string(io::stdin()).unwrap().split(' '))),
    }
}"#;

fn with_tool() -> TempDir {
    let directory = package(&[
        ("tool.rs", TOOL),
        ("in.txt", "a b c"),
        ("data/a.txt", "a"),
        ("ndwasm.toml", "runs = 200"),
    ]);
    tool(command("rustc").current_dir(directory.path()).args([
        "--edition=2021",
        "-g",
        "--target=wasm32-wasip1",
        "tool.rs",
    ]));
    directory
}

/// Asserts that ndwasm refuses to overwrite the file that the last word of `line` names.
#[track_caller]
fn assert_spared(directory: &Path, line: &str) {
    let words = Vec::from_iter(line.split(' '));
    let file = directory.join(words[words.len() - 1]);
    let before = fs::read(&file).unwrap();
    assert_refused(directory, &words, &["is never overwritten"]);
    assert_eq!(fs::read(&file).unwrap(), before, "{line}");
}

#[cfg(unix)]
#[test]
fn what_a_call_reads_or_a_user_wrote_is_never_an_output() {
    let directory = with_tool();
    let directory = directory.path();
    assert_eq!(ndwasm_in(directory, &["record", "tool.wasm", "--dir", "data::/d", "-o", "run.json"]).code, 0);
    for (target, link) in [("in.txt", "to-input"), ("tool.rs", "to-source"), ("data", "to-data")] {
        std::os::unix::fs::symlink(target, directory.join(link)).unwrap();
    }
    fs::hard_link(directory.join("in.txt"), directory.join("twin")).unwrap();
    for line in [
        "replay run.json -o run.json",
        "replay run.json -o data/a.txt",
        "check tool.wasm -o run.json",
        "attribute --from run.json -o tool.wasm",
        "check tool.wasm --stdin in.txt -o in.txt",
        "run tool.wasm --stdin in.txt -o to-input",
        "check tool.wasm --stdin in.txt -o twin",
        "record tool.wasm --dir data::/d -o data/a.txt",
        "check tool.wasm --dir data::/d -o to-data/a.txt",
        "reduce tool.wasm --input in.txt -o tool.rs",
        "audit tool.wasm -o to-source",
        "check tool.wasm -o ndwasm.toml",
    ] {
        assert_spared(directory, line);
    }
    for name in ["go.work", "BUILD.bazel", "Makefile", "start.S", "build.py", ".env"] {
        fs::write(directory.join(name), "mine").unwrap();
        assert_spared(directory, &format!("check tool.wasm -o {name}"));
    }
    assert_eq!(paste(directory, "ndwasm check tool.wasm --stdin - -o in.txt < in.txt").code, 2);
    assert_refused(
        directory,
        &["check", "tool.wasm", "-o", "data/r.json", "-o", "to-data/r.json"],
        &["named twice"],
    );
    assert_eq!(ndwasm_in(directory, &["record", "tool.wasm", "-o", "run.json"]).code, 0);
}

#[test]
fn a_packages_files_are_spared_and_its_earlier_reports_are_not() {
    let files = [
        ("Cargo.toml", &*manifest("kept")),
        ("src/lib.rs", "#[test] fn works() {}"),
        ("tests/case.json", "{\"format\": 1}"),
    ];
    let directory = package(&files);
    for (file, _) in files {
        assert_spared(directory.path(), &format!("check -o {file}"));
    }
    for line in ["check -o r.txt -o r.json -o r.xml -o r.sarif -o r.html", "run -o run.txt -o run.json"] {
        let codes = [(); 2].map(|()| ndwasm_in(directory.path(), &Vec::from_iter(line.split(' '))).code);
        assert_eq!(codes, [0, 0], "{line}");
    }
}

#[cfg(unix)]
#[test]
fn a_reduced_input_is_no_more_readable_than_the_original() {
    use std::os::unix::fs::PermissionsExt;
    let directory = with_tool();
    let [input, output] = ["in.txt", "small.txt"].map(|name| directory.path().join(name));
    fs::write(&output, "from before").unwrap();
    fs::set_permissions(&input, fs::Permissions::from_mode(0o600)).unwrap();
    assert_eq!(
        ndwasm_in(directory.path(), &["reduce", "tool.wasm", "--input", "in.txt", "-o", "small.txt"]).code,
        0
    );
    assert_eq!(output.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_cache_removes_only_what_it_could_have_written() {
    let directory = with_tool();
    let (cache, mine) = (directory.path().join("cache"), ["code/notes.txt", "code/deadbeef", "code/a.map"]);
    fs::create_dir_all(cache.join("code")).unwrap();
    mine.iter().for_each(|name| fs::write(cache.join(name), "mine".repeat(1_000)).unwrap());
    let mut check = command(NDWASM);
    tool(
        check
            .current_dir(directory.path())
            .env("NDWASM_CACHE_DIR", &cache)
            .env("NDWASM_CACHE_SIZE", "1KiB")
            .args(["check", "tool.wasm"]),
    );
    assert!(mine.iter().all(|name| cache.join(name).exists()));
    assert_eq!(cache.join("code").read_dir().unwrap().count(), mine.len());
}

fn with_secret(directory: &Path, args: &[&str]) -> Done {
    let variables = [
        ("API_TOKEN", SECRET),
        ("HOME", "/made-up-home"),
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_STEP_SUMMARY", "summary.md"),
    ];
    finish(command(NDWASM).current_dir(directory).envs(variables).args(args))
}

/// Asserts that the secret is neither in `text` nor encoded in any replay token in it.
#[track_caller]
fn assert_no_leak(text: &str) {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_".contains(letter));
    let tokens = words.filter_map(|word| BASE64URL_NOPAD.decode(word.strip_prefix('1')?.as_bytes()).ok());
    for text in tokens.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).chain([text.to_owned()]) {
        assert!(!text.contains("made-") && !text.contains("lue\""), "{text}");
    }
}

fn all_said(directory: &Path, done: &Done) -> String {
    let read = |name| fs::read_to_string(directory.join(name));
    let reports = ["r.json", "r.xml", "r.sarif", "r.html", "summary.md"].map(|name| read(name).expect(name));
    // Only `--save` writes this one.
    let regressions = read("ndwasm-regressions.txt").unwrap_or_default();
    reports.concat() + &regressions + &done.stdout + &done.stderr
}

const ALL_FORMATS: [&str; 10] = ["-o", "-", "-o", "r.json", "-o", "r.xml", "-o", "r.sarif", "-o", "r.html"];

#[test]
fn a_value_that_is_passed_on_is_masked_wherever_the_guest_puts_it() {
    let directory = with_tool();
    let (directory, inputs) = (directory.path(), ["tool.wasm", "--env=API_TOKEN", "--max-output=9001"]);
    for job in ["shouts", "bytes", "floods", "differs"] {
        let said = all_said(
            directory,
            &with_secret(directory, &[&["check"], &inputs[..], &ALL_FORMATS, &["--", job]].concat()),
        );
        assert_has(&said, &["***"]);
        assert_no_leak(&said);
    }
    for subcommand in [&["run"][..], &["record", "-o", "run.json"]] {
        let done = with_secret(directory, &[subcommand, &inputs, &["--", "shouts"]].concat());
        assert_has(&done.stderr, &["bad key \"***\""]);
        assert_no_leak(&done.stderr);
    }
    let replayed = ndwasm_in(directory, &["replay", "run.json"]);
    assert!(replayed.code == 1 && !replayed.stderr.contains("differs from"), "{replayed:?}");
    assert_no_leak(&(replayed.stdout + &replayed.stderr));
}

#[test]
fn a_token_has_a_stand_in_for_a_recorded_value_or_points_into_the_recording() {
    let directory = with_tool();
    let directory = directory.path();
    for (job, needs_recording) in [("is set", false), ("is mine", true), ("home", true)] {
        with_secret(directory, &["record", "tool.wasm", "-o", "run.json", "--", job]);
        let done = with_secret(
            directory,
            &[&["attribute", "--from", "run.json", "--save"], &ALL_FORMATS[..]].concat(),
        );
        assert_eq!(done.code, 1, "{done:?}");
        // `HOME` is a common environment variable, so a cause that is about it shows its value.
        assert_no_leak(&all_said(directory, &done).replace("/made-up-home", ""));
        let report: Value = serde_json::from_slice(&fs::read(directory.join("r.json")).unwrap()).unwrap();
        let cause = &report["tests"][0]["causes"][0];
        assert_eq!(paste(directory, &format!("{} -o replayed.json", text(&cause["replay"]))).code, 1);
        assert_no_leak(
            &fs::read_to_string(directory.join("replayed.json")).unwrap().replace("/made-up-home", ""),
        );
        assert_eq!(done.stderr.contains("was not saved"), needs_recording, "{done:?}");
        let alone = ndwasm_in(directory, &["replay", text(&cause["failing"]), "tool.wasm", "--", job]);
        assert_eq!(
            (alone.code, alone.stderr.contains("--from")),
            if needs_recording { (2, true) } else { (1, false) }
        );
    }
}

#[test]
fn a_stored_report_has_whole_tokens() {
    let directory = with_tool();
    let done = ndwasm_in(
        directory.path(),
        &["check", "tool.wasm", "--max-output=1k", "-o", "-", "-o", "r.json", "--", "long"],
    );
    let report: Value = serde_json::from_slice(&fs::read(directory.path().join("r.json")).unwrap()).unwrap();
    let token = text(&report["tests"][0]["token"]);
    assert!(token.len() > 120 && token.starts_with('1') && done.stdout.contains(token), "{token}");
}
