//! Runs a build script again without the native code over which it failed, until it gets through.
//!
//! The first attempt sees every failure, so a script that probes the compiler or has a fallback gets true answers. Only what
//! the script then dies of is excused. It runs to its end, and so sets the `cfg`s and writes the files that it does natively.

use super::cause::{Cause, Loss, with_advice};
use super::ledger::{self, FailedCall, Ledger};
use super::record::ScriptRecord;
use crate::platform;
use ndwasm_model::Triple;
use std::mem::discriminant;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs, io};

/// Each library that a script builds takes one attempt. The limit is for a script that names its files at random.
const MOST_ATTEMPTS: usize = 24;
/// With these a script asks the host's pkg-config, and so learns the library's version as it does natively.
const HOST_LIBRARY_VARIABLES: [&str; 2] = ["PKG_CONFIG_ALLOW_CROSS", "OPENSSL_NO_VENDOR"];
/// The file with which the crate `cc` tries an option.
const OPTION_PROBE: &str = "flag_check";
/// How C and assembly ask for a function to run before `main`, once white space is removed.
const CONSTRUCTORS: [&str; 6] =
    ["((constructor", ",constructor)", "__constructor__", "::constructor", ".init_array", ".ctors"];
/// The packages whose constructors are known to touch nothing but their own C.
const HARMLESS_CONSTRUCTORS: [&str; 1] = ["aws-lc-sys"];
/// The files in the ledger with the first argument of each call of `cmake`, and with its excuse.
const CMAKE_CALLS: &str = "cmake-calls";
const CMAKE_EXCUSED: &str = "cmake-excused";

/// The last attempt of a build script.
pub struct Attempts {
    pub output: Output,
    /// Why the package must not be compiled, although its script got through.
    pub objection: Option<String>,
    /// Whether another compiler might give another result.
    pub depends_on_tools: bool,
    ledger: Option<Ledger>,
    record: ScriptRecord,
}

/// Runs the command that `script` gives, as often as it takes.
pub fn run(script: impl Fn() -> io::Result<Command>, is_downloaded: bool) -> io::Result<Attempts> {
    let Some(directory) = ledger::output_directory() else {
        let (output, record) = (script()?.output()?, ScriptRecord::default());
        return Ok(Attempts { output, objection: None, depends_on_tools: false, ledger: None, record });
    };
    let ledger = Ledger::beside(&directory);
    let mut has_stand_ins =
        [ledger::EXCUSED, CMAKE_EXCUSED].iter().any(|it| ledger.directory.join(it).exists());
    _ = fs::remove_dir_all(&ledger.directory);
    let (mut asks_host, mut attempts) = (false, 0);
    let output = loop {
        // A script may keep the outputs that it finds, and so would take an empty object for a real one.
        if has_stand_ins {
            fs::remove_dir_all(&directory).and_then(|()| fs::create_dir(&directory))?;
        }
        let mut script = script()?;
        ledger.begin_attempt(&mut script)?;
        replace_cmake(&ledger, &mut script)?;
        script.envs(HOST_LIBRARY_VARIABLES.iter().filter(|_| asks_host).map(|name| (name, "1")));
        let output = script.output()?;
        attempts += 1;
        if has_succeeded(&output) || platform::was_killed(output.status) || attempts == MOST_ATTEMPTS {
            break output;
        }
        let has_named = |name: &&str| [&output.stdout, &output.stderr].iter().any(|it| has(it, name));
        let fatal = fatal_calls(&ledger.failed(), &output);
        if !fatal.is_empty() {
            fatal.iter().try_for_each(|call| ledger.excuse(call))?;
        } else if !cmake_calls(&ledger).is_empty() && !is_cmake_excused(&ledger) {
            fs::write(ledger.directory.join(CMAKE_EXCUSED), "")?;
        } else if !asks_host && HOST_LIBRARY_VARIABLES.iter().any(has_named) {
            asks_host = true;
        } else {
            break output;
        }
        has_stand_ins = true;
    };

    let failed = ledger.failed();
    let mut record = ScriptRecord { losses: losses(&ledger, &failed), ..ScriptRecord::default() };
    let mut objection = None;
    if !has_succeeded(&output) {
        let links = failed.last().is_some_and(|call| call.cause == Cause::Program);
        // Asking the host was only a guess, unless the script's error is about pkg-config.
        let lacks_library =
            asks_host && ["pkg-config", "pkg_config"].iter().any(|it| has(&output.stderr, it));
        let causes = [links.then_some(Cause::Program), lacks_library.then_some(Cause::HostLibrary)];
        record.losses.extend(causes.into_iter().flatten().next().map(Loss::own));
    } else if record.losses.is_empty() {
        record.skipped = skipped(&ledger, &failed).map(Loss::own);
    } else {
        objection = runs_unasked(&record.losses, &output, is_downloaded);
    }
    let lacks_compiler = failed.iter().any(|call| matches!(call.cause, Cause::NoCompiler(_)));
    let depends_on_tools = lacks_compiler || asks_host || !record.losses.is_empty();
    record.write(&ledger)?;
    Ok(Attempts { output, objection, depends_on_tools, ledger: Some(ledger), record })
}

impl Attempts {
    /// The files that were left out.
    pub fn lost_sources(&self) -> impl Iterator<Item = &Path> {
        self.record.losses.iter().flat_map(|loss| &loss.sources).map(PathBuf::as_path)
    }

    /// Whether the next call may fare better by itself, as after a download that failed.
    pub fn may_pass(&self) -> bool {
        self.record
            .losses
            .iter()
            .chain(&self.record.skipped)
            .any(|it| matches!(it.cause, Cause::NoCLibrary(_)))
    }

    /// Records that the package does not build, and gives the error with advice.
    pub fn fail(mut self, error: &str) -> io::Result<String> {
        let error = with_advice(error, &self.record.losses);
        self.record.failure = Some(error.clone());
        self.ledger.iter().try_for_each(|ledger| self.record.write(ledger))?;
        Ok(error)
    }
}

fn has(output: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(output).contains(text)
}

fn has_succeeded(output: &Output) -> bool {
    output.status.success() && !has(&output.stdout, "cargo::error=")
}

/// The calls that the script died of. One is the last whose file its error names, since a probe fails quietly.
fn fatal_calls(failed: &[FailedCall], output: &Output) -> Vec<FailedCall> {
    let stdout = String::from_utf8_lossy(&output.stdout);
    let errors = String::from_iter(stdout.lines().filter(|line| line.starts_with("cargo::error=")));
    let said = errors + &String::from_utf8_lossy(&output.stderr);
    let is_fatal = |call: &FailedCall| {
        let is_named = call.source.file_name().is_some_and(|name| said.contains(&*name.to_string_lossy()));
        is_named && !call.was_excused && call.cause != Cause::Program
    };
    let Some(index) = failed.iter().rposition(is_fatal) else { return Vec::new() };
    let is_alike = |call: &&FailedCall| call.options == failed[index].options;
    // A script that compiles files side by side goes on after an error and names only one, so those before it count too.
    let went_on = failed[index..].iter().take_while(is_alike).any(|call| call.was_excused);
    let alike = failed[..=index].iter().rev().take_while(is_alike);
    alike.take(if went_on { usize::MAX } else { 1 }).cloned().collect()
}

/// Gives the script a `cmake` that fails at once, or does nothing once it is excused. The real one would take its time to
/// find that the compiler links no programs. Where it only runs a command or a script, it is the real one.
fn replace_cmake(ledger: &Ledger, script: &mut Command) -> io::Result<()> {
    let Some(executable) = platform::permissions(0o755) else { return Ok(()) };
    let (directory, variable) = (ledger.directory.join("bin"), ledger::VARIABLE);
    let source = format!(
        r#"#!/bin/sh
case $1 in -E | -P) PATH=${{PATH#*"${variable}/bin:"}}; exec cmake "$@" ;; esac
echo "cmake $1" >> "${variable}/{CMAKE_CALLS}"
[ -e "${variable}/{CMAKE_EXCUSED}" ] || {{ echo "error: ndwasm does not run CMake" >&2; exit 1; }}
[ "$1" != --version ] || echo "cmake version 3.31.0"
"#
    );
    fs::create_dir_all(&directory)?;
    fs::write(directory.join("cmake"), source)?;
    fs::set_permissions(directory.join("cmake"), executable)?;
    fs::write(ledger.directory.join(CMAKE_CALLS), "")?;
    script.env(format!("CMAKE_{}", Triple::Linux), directory.join("cmake"));
    let others = env::var_os("PATH").unwrap_or_default();
    script.envs(
        env::join_paths([directory].into_iter().chain(env::split_paths(&others))).map(|it| ("PATH", it)),
    );
    Ok(())
}

fn cmake_calls(ledger: &Ledger) -> Vec<String> {
    let calls = fs::read_to_string(ledger.directory.join(CMAKE_CALLS)).unwrap_or_default();
    calls.lines().map(str::to_owned).collect()
}

fn builds_with_cmake(ledger: &Ledger) -> bool {
    cmake_calls(ledger).iter().any(|call| call != "cmake --version")
}

fn is_cmake_excused(ledger: &Ledger) -> bool {
    ledger.directory.join(CMAKE_EXCUSED).exists()
}

/// One loss for each kind of cause.
fn losses(ledger: &Ledger, failed: &[FailedCall]) -> Vec<Loss> {
    let has_lost_cmake = is_cmake_excused(ledger) && builds_with_cmake(ledger);
    let mut losses = Vec::from_iter(has_lost_cmake.then(|| Loss::own(Cause::CMake)));
    let mut lost = Vec::from_iter(failed.iter().filter(|call| call.was_excused && call.compiles));
    lost.sort_by_key(|call| &call.source);
    let no_compiler = lost
        .iter()
        .map(|call| &call.cause)
        .find(|it| matches!(it, Cause::NoCompiler(_) | Cause::NoCLibrary(_)));
    for call in &lost {
        // With a compiler, the preprocessor may well leave nothing of a library's assembly.
        let cause = no_compiler.unwrap_or(&call.cause);
        match losses.iter_mut().find(|loss| discriminant(&loss.cause) == discriminant(cause)) {
            Some(loss) => loss.sources.push(call.source.clone()),
            None => losses.push(Loss { sources: vec![call.source.clone()], ..Loss::own(cause.clone()) }),
        }
    }
    losses
}

/// What a script that got through did without, although it has it natively. A probe that the compiler rejects is an
/// answer about the target, and no loss.
fn skipped(ledger: &Ledger, failed: &[FailedCall]) -> Option<Cause> {
    let is_probe = |call: &FailedCall| {
        matches!(call.cause, Cause::Rejected(_)) || call.source.to_string_lossy().contains(OPTION_PROBE)
    };
    let of_compiler =
        failed.iter().find(|call| call.compiles && !is_probe(call)).map(|call| call.cause.clone());
    of_compiler.or_else(|| builds_with_cmake(ledger).then_some(Cause::CMake))
}

/// Says how the lost code may run before `main`. Then no call gives the loss away, and any test might depend on it.
fn runs_unasked(losses: &[Loss], output: &Output, is_downloaded: bool) -> Option<String> {
    if HARMLESS_CONSTRUCTORS.contains(&&*losses.first()?.package) {
        return None;
    }
    let mut files = Vec::from_iter(losses.iter().flat_map(|loss| loss.sources.clone()));
    // Which files CMake would compile is not known. A published library has too many others, such as its own tests.
    if !is_downloaded && losses.iter().any(|loss| loss.cause == Cause::CMake) {
        add_c_files(&env::current_dir().ok()?, &mut files);
    }
    let has_constructor = |file: &&PathBuf| {
        let mut source = fs::read(file).unwrap_or_default();
        source.retain(|byte| !byte.is_ascii_whitespace());
        let source = String::from_utf8_lossy(&source);
        CONSTRUCTORS.iter().any(|spelling| source.contains(spelling))
    };
    let how = match files.iter().find(has_constructor) {
        Some(file) => format!("{} has a constructor", file.file_name()?.display()),
        None if has(&output.stdout, "+whole-archive") => "it is linked whole, as for constructors".to_owned(),
        None => return None,
    };
    Some(format!("its missing code may run before any test, since {how}"))
}

fn add_c_files(directory: &Path, files: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let (path, name) = (entry.path(), entry.file_name());
        if path.extension().is_some_and(|it| ["c", "cc", "cpp", "cxx"].iter().any(|known| it == *known)) {
            files.push(path);
        } else if entry.file_type().is_ok_and(|it| it.is_dir()) && name != "target" && name != ".git" {
            add_c_files(&path, files);
        }
    }
    files.sort();
}
