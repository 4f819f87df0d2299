//! Builds guests, and runs ndwasm on them. The targets `e2e` and `tools` share it.

use serde_json::Value;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, Once};

pub const NDWASM: &str = env!("CARGO_BIN_EXE_ndwasm");

/// A path in the repository.
pub fn root(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// A path in a directory that lasts from one test run to the next.
pub fn scratch(path: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(path)
}

/// Adds the WebAssembly targets up front, since two calls of rustup at one time get in each other's way.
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
    static BUILT: Mutex<BTreeMap<PathBuf, Arc<Once>>> = Mutex::new(BTreeMap::new());
    require_target();
    let directory = scratch("programs").join(options.replace([' ', '='], ""));
    let module = directory.join(format!("{name}.wasm"));
    // Each module has a lock of its own, so that a test waits only for the build that it needs.
    let built = BUILT.lock().unwrap().entry(module.clone()).or_insert_with(|| Arc::new(Once::new())).clone();
    built.call_once_force(|_| {
        std::fs::create_dir_all(&directory).unwrap();
        let mut rustc = Command::new("rustc");
        rustc.current_dir(root("tests/guests/programs")).arg(format!("{name}.rs")).arg("--edition=2021");
        let has_target = options.contains("--target") || options.contains("native");
        rustc.args((!has_target).then_some("--target=wasm32-wasip1"));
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

/// What a finished process left behind.
#[derive(Debug)]
pub struct Done {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn finish(command: &mut Command) -> Done {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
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

/// No stored result is used, or else a test that compares two calls would compare one with itself.
pub fn ndwasm_in(directory: &Path, args: &[&str]) -> Done {
    let (subcommand, rest) = args.split_at(args.len().min(1));
    let fresh = matches!(subcommand, ["check" | "attribute"]).then_some("--fresh");
    finish(command(NDWASM).current_dir(directory).args(subcommand).args(fresh).args(rest))
}

/// Runs a subcommand for its JSON. `check` and `attribute` get a budget that cuts no test short.
pub fn json_in(directory: &Path, args: &[&str]) -> Value {
    let needs_budget = matches!(args[0], "check" | "attribute") && !args.contains(&"--budget");
    let budget: &[&str] = if needs_budget { &["--budget", "1h"] } else { &[] };
    json_with_defaults(directory, &[&args[..1], budget, &args[1..]].concat())
}

/// Runs a subcommand for its JSON, and adds no option but the format.
pub fn json_with_defaults(directory: &Path, args: &[&str]) -> Value {
    let done = ndwasm_in(directory, &[&[args[0], "--format", "json"], &args[1..]].concat());
    serde_json::from_str(&done.stdout).unwrap_or_else(|error| panic!("{error}: {done:?}"))
}

pub fn json(args: &[&str]) -> Value {
    json_in(&root(""), args)
}

/// Runs a command line in a POSIX shell, as a user would paste it, with ndwasm on the path.
pub fn paste(directory: &Path, line: &str) -> Done {
    paste_into("sh", directory, line)
}

pub fn paste_into(shell: &str, directory: &Path, line: &str) -> Done {
    let path =
        format!("{}:{}", Path::new(NDWASM).parent().unwrap().display(), std::env::var("PATH").unwrap());
    finish(command(shell).current_dir(directory).env("PATH", path).args(["-c", line]))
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
pub fn normalised(report: &str) -> String {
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

/// Asserts that ndwasm exits with 2, says these things on standard error, and offers help.
#[track_caller]
pub fn assert_refused(directory: &Path, args: &[&str], said: &[&str]) {
    let done = ndwasm_in(directory, args);
    assert_eq!((done.code, done.stdout.as_str()), (2, ""), "{done:?}");
    assert_has(&done.stderr, said);
    assert!(done.stderr.contains("help"), "{done:?}");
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

/// Runs a program that must be there and must succeed, and gives its standard output.
pub fn tool(tool: &mut Command) -> String {
    let done = finish(tool);
    assert_eq!(done.code, 0, "{tool:?}: {}{}", done.stdout, done.stderr);
    done.stdout
}

/// The tests of `suite.rs`.
pub fn suite() -> String {
    program("suite", "--test -g")
}
