//! Runs build scripts, so that one which fails does not stop Cargo, and so that they can probe the compiler.

use super::arguments::Arguments;
use super::placeholder::{COMPILERS_VARIABLE, Failure};
use super::settings::{SETTINGS_VARIABLE, WrapperSettings};
use crate::cargo::c;
use crate::cargo::loss::attempts::{self, Attempts};
use crate::platform;
use crate::report::text;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Output};

/// The wrapper's first argument when it is to run a build script. The script's path follows.
pub const LAUNCH: &str = "--build-script";
/// Follows that path if the script's package was downloaded.
const DOWNLOADED: &str = "--downloaded";
/// Takes the failure of a build script to the compilation of its package's crates.
const FAILURE_VARIABLE: &str = "NDWASM_SCRIPT_FAILURE";
/// How many lines of a failed script's output go into the reason. The first few usually name what is missing, and the
/// reason must fit in a report's note.
const LINES: usize = 3;
/// And how many characters. A C compiler's command line can have thousands.
const LONGEST: usize = 300;
/// How std prints that a child process was killed, and that the disk is full. Neither says anything about the package.
const MISHAPS: [&str; 3] = ["(SIGKILL)", "(SIGTERM)", "(os error 28)"];

/// Cargo has no wrapper for build scripts, so the script's binary is replaced with a shell script that calls ndwasm. On
/// a system without shell scripts it stays, and its failure ends the build.
pub fn intercept(args: &Arguments) -> io::Result<()> {
    let Some(executable) = platform::permissions(0o755) else { return Ok(()) };
    let script = args.output_of("bin");
    let real = script.with_extension("real");
    fs::rename(&script, &real)?;
    let real = real.to_string_lossy();
    let real = shlex::try_quote(&real).map_err(io::Error::other)?;
    let origin = if args.is_downloaded() { DOWNLOADED } else { "" };
    fs::write(&script, format!("#!/bin/sh\nexec \"$RUSTC_WRAPPER\" {LAUNCH} {real} {origin}\n"))?;
    fs::set_permissions(script, executable)
}

/// The failure of the build script of the package that is being compiled.
pub fn failure() -> Option<Failure> {
    serde_json::from_str(&std::env::var(FAILURE_VARIABLE).ok()?).ok()
}

/// `args` are those after [`LAUNCH`].
pub fn run(settings: &WrapperSettings, args: &[OsString]) -> io::Result<ExitCode> {
    let path = Path::new(args.first().ok_or(io::ErrorKind::InvalidInput)?);
    let mut is_lasting = args.iter().any(|it| it == DOWNLOADED);
    let failure = match Failure::read(path) {
        Some(failure) => failure,
        None => {
            let script = || {
                let mut script = command(settings, path)?;
                c::tools::install(&mut script, is_lasting).map(|()| script)
            };
            let attempts = attempts::run(script, is_lasting)?;
            let output = &attempts.output;
            io::stderr().write_all(&output.stderr)?;
            if platform::was_killed(output.status) {
                return settings.report_killed("a build script", output.status);
            }
            let Some(error) = error_of(output).or(attempts.objection.clone()) else {
                io::stdout().write_all(&output.stdout)?;
                return watch_tools(&attempts, path, is_lasting).map(|()| ExitCode::SUCCESS);
            };
            // What the script depends on may also be what mends it.
            for line in String::from_utf8_lossy(&output.stdout).lines().filter(|it| is_rerun_condition(it)) {
                writeln!(io::stdout(), "{line}")?;
            }
            let stderr = String::from_utf8_lossy(&output.stderr);
            is_lasting &= !attempts.may_pass() && !MISHAPS.iter().any(|words| stderr.contains(words));
            Failure::own(attempts.fail(&error)?)
        }
    };
    let mut stdout = io::stdout();
    writeln!(stdout, "cargo:rustc-env={FAILURE_VARIABLE}={}", serde_json::to_string(&failure)?)?;
    writeln!(stdout, "cargo:rerun-if-env-changed={COMPILERS_VARIABLE}")?;
    if !is_lasting {
        run_on_every_call(path)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Cargo does so if a file that the script watches is missing.
fn run_on_every_call(script: &Path) -> io::Result<()> {
    writeln!(io::stdout(), "cargo:rerun-if-changed={}", script.with_extension("missing").display())
}

/// Has a script that got through with a loss run again when the compilers or the lost files change.
fn watch_tools(attempts: &Attempts, script: &Path, is_downloaded: bool) -> io::Result<()> {
    if attempts.may_pass() {
        return run_on_every_call(script);
    }
    if !attempts.depends_on_tools {
        return Ok(());
    }
    writeln!(io::stdout(), "cargo:rerun-if-env-changed={COMPILERS_VARIABLE}")?;
    if is_downloaded {
        return Ok(());
    }
    if !String::from_utf8_lossy(&attempts.output.stdout).lines().any(is_rerun_condition) {
        // Without any condition Cargo watched the whole package, and it no longer does.
        return run_on_every_call(script);
    }
    let generated = std::env::var_os("OUT_DIR").unwrap_or_default();
    let mut own = attempts.lost_sources().filter(|file| !file.starts_with(&generated));
    own.try_for_each(|file| writeln!(io::stdout(), "cargo:rerun-if-changed={}", file.display()))
}

/// What a script says went wrong, if it has failed.
fn error_of(output: &Output) -> Option<String> {
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let errors = Vec::from_iter(stdout.lines().filter_map(|line| line.strip_prefix("cargo::error=")));
    if output.status.success() && errors.is_empty() {
        return None;
    }
    // The crate `cc` passes on the C compiler's errors as warnings.
    let warnings = stdout.lines().filter_map(|line| line.strip_prefix("cargo:warning="));
    let is_error = |line: &&str| line.contains("error: ") && !line.starts_with("Compiler family detection");
    let errors = errors.into_iter().chain(warnings.filter(is_error).take(1));
    let lines = errors.chain(stderr.lines()).map(str::trim);
    let lines = Vec::from_iter(lines.filter(|line| is_telling(line)).take(LINES));
    let said = if lines.is_empty() { output.status.to_string() } else { lines.join(" ") };
    Some(format!("its build script failed: {}", text::cut(&said, LONGEST)))
}

fn is_rerun_condition(line: &str) -> bool {
    line.strip_prefix("cargo:").is_some_and(|rest| rest.trim_start_matches(':').starts_with("rerun-if-"))
}

/// The heading of a panic has a thread's id, which differs from call to call.
fn is_telling(line: &str) -> bool {
    !line.is_empty() && !line.starts_with("note:") && !line.starts_with("thread '")
}

fn command(settings: &WrapperSettings, path: &Path) -> io::Result<Command> {
    let mut script = Command::new(path);
    script.env_remove(SETTINGS_VARIABLE).env_remove("RUSTC_WRAPPER").env("RUST_BACKTRACE", "0");
    // A Cargo that the script starts would wait for ever for this build's directory.
    script
        .env_remove("CARGO_TARGET_DIR")
        .env_remove("CARGO_BUILD_BUILD_DIR")
        .env_remove("CARGO_BUILD_TARGET");
    if settings.sysroot.is_some() {
        // Under `ndwasm test`, `RUSTDOC` is ndwasm too, which here would take itself for rustc.
        script.env("RUSTDOC", &settings.toolchain.rustdoc);
        WrapperSettings { is_in_build_script: true, ..settings.clone() }.install(&mut script, "RUSTC")?;
    }
    Ok(script)
}
