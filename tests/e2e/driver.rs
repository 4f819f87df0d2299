//! Builds guests, and runs ndwasm on them.

use serde_json::Value;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, Once};

pub const NDWASM: &str = env!("CARGO_BIN_EXE_ndwasm");

/// A path in the repository.
pub fn root(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// A path in a directory that lasts from one test run to the next.
pub fn scratch(path: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(path)
}

/// The tests add their target one at a time, so that no two calls of rustup meet.
fn require_target() {
    static ADDED: Once = Once::new();
    ADDED.call_once(|| {
        for target in ["wasm32-wasip1", "wasm32-wasip1-threads"] {
            let libdir = Command::new("rustc").args(["--print=target-libdir", "--target", target]).output();
            if !Path::new(String::from_utf8(libdir.unwrap().stdout).unwrap().trim()).is_dir() {
                assert!(Command::new("rustup").args(["target", "add", target]).status().unwrap().success());
            }
        }
    });
}

/// Compiles `tests/guests/programs/NAME.rs` with these options for rustc, once in a test run.
/// The option `native` builds it for the host.
pub fn program(name: &str, options: &str) -> String {
    static BUILT: Mutex<BTreeMap<PathBuf, ()>> = Mutex::new(BTreeMap::new());
    require_target();
    let directory = scratch("programs").join(options.replace([' ', '='], ""));
    let module = directory.join(format!("{name}.wasm"));
    let mut built = BUILT.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    built.entry(module.clone()).or_insert_with(|| {
        std::fs::create_dir_all(&directory).unwrap();
        let mut rustc = Command::new("rustc");
        rustc.current_dir(root("tests/guests/programs")).arg(format!("{name}.rs")).arg("--edition=2021");
        let target = options.contains("--target") || options.contains("native");
        rustc.args((!target).then_some("--target=wasm32-wasip1"));
        assert!(
            rustc
                .args(options.split_whitespace().filter(|it| *it != "native"))
                .arg("-o")
                .arg(&module)
                .status()
                .unwrap()
                .success()
        );
    });
    module.display().to_string()
}

/// `program`, with ndwasm's cache and Cargo's output kept in the scratch directory.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    require_target();
    let mut command = Command::new(program);
    command.env("NDWASM_CACHE_DIR", scratch("cache")).env("CARGO_TARGET_DIR", scratch("target"));
    command
        .env_remove("GITHUB_ACTIONS")
        .env_remove("CLICOLOR_FORCE")
        .env_remove("RUSTFLAGS")
        .stdin(Stdio::null());
    command
}

#[derive(Debug)]
pub struct Done {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn finish(command: &mut Command) -> Done {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    // Tests run side by side, so one's Cargo may wait for another's.
    let is_own = |line: &&str| !line.contains("Blocking waiting for file lock");
    let stderr: String = stderr.split_inclusive('\n').filter(is_own).collect();
    Done { code: output.status.code().unwrap_or_else(|| panic!("killed: {stderr}")), stdout, stderr }
}

pub fn ndwasm(args: &[&str]) -> Done {
    ndwasm_in(&root(""), args)
}

pub fn ndwasm_in(directory: &Path, args: &[&str]) -> Done {
    finish(command(NDWASM).current_dir(directory).args(args))
}

/// Runs a verb for its JSON. `check` and `attribute` get all the time that their worlds take.
pub fn json_in(directory: &Path, args: &[&str]) -> Value {
    let mut all = vec![args[0], "--format", "json"];
    if matches!(args[0], "check" | "attribute") && !args.contains(&"--budget") {
        all.extend(["--budget", "1h"]);
    }
    all.extend(&args[1..]);
    let done = ndwasm_in(directory, &all);
    serde_json::from_str(&done.stdout).unwrap_or_else(|error| panic!("{error}: {done:?}"))
}

pub fn json(args: &[&str]) -> Value {
    json_in(&root(""), args)
}

/// Runs a command that ndwasm printed, as a user would paste it.
pub fn paste(directory: &Path, line: &str) -> Done {
    let path =
        format!("{}:{}", Path::new(NDWASM).parent().unwrap().display(), std::env::var("PATH").unwrap());
    finish(command("bash").current_dir(directory).env("PATH", path).args(["-c", line]))
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("no list: {value}"))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("no string: {value}"))
}

pub fn test<'a>(report: &'a Value, name: &str) -> &'a Value {
    items(&report["tests"])
        .iter()
        .find(|test| test["name"] == name)
        .unwrap_or_else(|| panic!("no {name}: {report}"))
}

/// A human report without what changes with the toolchain, the directory or the machine's speed.
pub fn settled(report: &str) -> String {
    let line = |line: &str| match (line.split_once("ndwasm replay "), line.split_once(" in ")) {
        (Some((before, _)), _) => format!("{before}ndwasm replay TOKEN ...\n"),
        (_, Some((count, rest))) if count.starts_with(char::is_numeric) && rest.contains(" s: ") => {
            format!("{count} in 0.1 s: {}\n", rest.split_once(" s: ").unwrap().1)
        }
        _ => format!("{line}\n"),
    };
    report.lines().map(line).collect()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// The number of the line in `file` whose comment marks it as the site of `name`.
pub fn marked(file: &str, name: &str) -> usize {
    let source = std::fs::read_to_string(root(file)).unwrap();
    1 + source.lines().position(|line| line.ends_with(&format!("// site: {name}"))).unwrap()
}

/// The factor, the file and the line of the only site of a test's only cause.
#[track_caller]
pub fn only_site(test: &Value) -> (&str, &str, usize) {
    let [cause] = items(&test["causes"]) else { panic!("not one cause: {test}") };
    let [site] = items(&cause["sites"]) else { panic!("not one site: {cause}") };
    (text(&site["factor"]), text(&site["file"]), site["line"].as_u64().unwrap() as usize)
}

/// Runs a tool that `.ci/run` installs, and gives what it printed.
pub fn tool(tool: &mut Command) -> String {
    let output = tool.output().unwrap_or_else(|error| panic!("{tool:?}: {error}; see `.ci/run`"));
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(output.status.success(), "{tool:?}: {stdout}{stderr}");
    stdout
}

/// The tests of `suite.rs`.
pub fn suite() -> String {
    program("suite", "--test -g")
}
