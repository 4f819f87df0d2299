//! Runs between Cargo and rustc, as `RUSTC_WRAPPER`. It does three things:
//!
//! It adds compiler flags, and so leaves the user's `RUSTFLAGS` and configuration as they are. It shows
//! rustc and build scripts the real workspace in place of the shadow, so that paths in the binary are the
//! user's. And when a test target has an error, it reports success and leaves an empty file, since `cargo
//! test` has no `--keep-going`.

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};

/// Holds the [`WrapperSettings`] as JSON. Its presence tells ndwasm that it was started as the wrapper.
const SETTINGS_VARIABLE: &str = "NDWASM_RUSTC_WRAPPER";

/// The first argument, in place of rustc's path, when the wrapper is to run a build script.
const BUILD_SCRIPT: &str = "--build-script";

/// A shell exits with this plus the signal's number if its command was killed. The user's own wrapper may
/// be a shell script.
const SIGNALLED: i32 = 128;

/// Part of the build directory's name. Raise it when the flags below change, since Cargo does not see
/// them and would not rebuild.
pub const REVISION: u32 = 1;

/// Hooks find functions by name, and some need the generic arguments that v0 mangling keeps. The stack is
/// as large as a native main thread's. `pthread_create` is exported because running one test beside
/// another takes a thread, even if neither spawns one.
const WASM_FLAGS: &[&str] = &[
    "-Cstrip=none",
    "-Csymbol-mangling-version=v0",
    "-Clink-arg=-zstack-size=8388608",
    "-Clink-arg=--export=pthread_create",
];
const UNWIND_FLAGS: &[&str] =
    &["-Cpanic=unwind", "-Ctarget-feature=+exception-handling", "-Cllvm-args=-wasm-use-legacy-eh=false"];
/// An audit recognises sources of nondeterminism by the names of functions that an optimiser would
/// inline.
const AUDIT_FLAGS: &[&str] = &["-Copt-level=0", "-Clink-arg=--emit-relocs"];
/// An audit also covers the user's functions that no test calls.
const KEEP_DEAD_CODE_FLAGS: &[&str] =
    &["-Clink-dead-code", "-Ccodegen-units=1", "-Clink-arg=--no-gc-sections"];
/// When std is rebuilt for unwinding, it gets the options of the toolchain's own std, whatever the
/// profile.
const STD_FLAGS: &[&str] =
    &["-Copt-level=3", "-Cdebug-assertions=no", "-Coverflow-checks=no", "-Cdebuginfo=1"];
/// Codegen options that people set for their own machine, and that break a build for another.
const HOST_OPTIONS: &[&str] = &[
    "target-cpu=",
    "linker=",
    "linker-flavor=",
    "instrument-coverage",
    "prefer-dynamic",
    "split-debuginfo=",
    "lto",
];

/// The starts of the arguments that WebAssembly's linker knows. Any other is meant for the host's.
const WASM_LINK_ARGS: &[&str] =
    &["-zstack-size", "-L", "-l", "--export=", "--allow-", "--import-", "--initial-", "--max-memory"];

/// What the wrapper is told by the ndwasm that runs Cargo.
#[derive(Serialize, Deserialize)]
pub struct WrapperSettings {
    pub shadow: PathBuf,
    pub real: PathBuf,
    /// The file in which to say that a compiler or a build script was killed.
    pub killed: PathBuf,
    pub unwind: bool,
    pub is_for_audit: bool,
    /// The wrapper that the user has, such as sccache.
    pub inner: Option<PathBuf>,
}

impl WrapperSettings {
    /// Makes `cargo` call this program for each rustc.
    pub fn install(&self, cargo: &mut Command) -> io::Result<()> {
        cargo
            .env("RUSTC_WRAPPER", std::env::current_exe()?)
            .env(SETTINGS_VARIABLE, serde_json::to_string(self)?);
        Ok(())
    }

    /// Gives `command` the user's real directory and manifest paths. Returns whether it was in the
    /// shadow.
    fn unshadow(&self, command: &mut Command) -> io::Result<bool> {
        let directory = self.real(&std::env::current_dir()?);
        for name in ["CARGO_MANIFEST_DIR", "CARGO_MANIFEST_PATH"] {
            command.envs(std::env::var_os(name).and_then(|path| Some((name, self.real(path.as_ref())?))));
        }
        Ok(directory.map(|directory| command.current_dir(directory)).is_some())
    }

    /// Tells the ndwasm that runs Cargo that `what` was killed, and returns the wrapper's exit code.
    fn report_killed(&self, what: &str, status: ExitStatus) -> io::Result<ExitCode> {
        let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
        fs::write(&self.killed, format!("{what} was killed while it built `{package}` ({status})"))?;
        Ok(ExitCode::FAILURE)
    }

    fn real(&self, path: &Path) -> Option<PathBuf> {
        Some(self.real.components().chain(path.strip_prefix(&self.shadow).ok()?.components()).collect())
    }
}

/// Acts as the wrapper, if Cargo started this process as one. `args` are rustc's path and its arguments.
pub fn serve(args: &[OsString]) -> Option<ExitCode> {
    let settings = serde_json::from_str(&std::env::var(SETTINGS_VARIABLE).ok()?).ok()?;
    let (rustc, args) = args.split_first()?;
    let args = Vec::from_iter(args.iter().map(|arg| arg.to_string_lossy().into_owned()));
    let result = if rustc == BUILD_SCRIPT {
        run_build_script(&settings, &args)
    } else {
        compile(&settings, rustc, &args)
    };
    Some(result.unwrap_or_else(|error| {
        _ = writeln!(io::stderr(), "error: cannot run {}: {error}", rustc.display());
        ExitCode::FAILURE
    }))
}

/// The values of an option whose value is a separate argument, as in `--target NAME`.
fn option_values<'a>(args: &'a [String], flag: &'a str) -> impl Iterator<Item = &'a str> {
    args.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_str())
}

fn without_host_options(args: &[String]) -> Vec<String> {
    let is_for_host = |option: &str| {
        let features = option.strip_prefix("target-feature=");
        let link_arg = option.strip_prefix("link-arg=").or(option.strip_prefix("link-args="));
        link_arg.is_some_and(|arg| !WASM_LINK_ARGS.iter().any(|start| arg.starts_with(start)))
            || HOST_OPTIONS.iter().any(|start| option.starts_with(start))
            || features.is_some_and(|it| {
                ["sse", "avx", "aes", "neon", "crt-static"].iter().any(|name| it.contains(name))
            })
    };
    let mut kept = Vec::new();
    for arg in args {
        if kept.last().is_some_and(|last| last == "-C") && is_for_host(arg) {
            kept.pop();
        } else if !arg.strip_prefix("-C").is_some_and(is_for_host) {
            kept.push(arg.clone());
        }
    }
    kept
}

fn compile(settings: &WrapperSettings, rustc: &OsString, args: &[String]) -> io::Result<ExitCode> {
    let mut command =
        Command::new(settings.inner.as_ref().map_or(rustc.as_os_str(), |inner| inner.as_os_str()));
    command.args(settings.inner.is_some().then_some(rustc)).env_remove(SETTINGS_VARIABLE);
    let is_shadowed = settings.unshadow(&mut command)?;

    let is_wasm = option_values(args, "--target").any(|target| target.starts_with("wasm32"));
    command.args(if is_wasm { without_host_options(args) } else { args.to_vec() });
    // Lints are silenced only in Cargo's own calls, since a build script that probes the compiler may
    // rely on them.
    let is_from_cargo = args.iter().any(|arg| arg == "--error-format=json");
    if is_from_cargo && !args.iter().any(|arg| arg.starts_with("--cap-lints")) {
        command.arg("--cap-lints=allow");
    }
    if is_wasm {
        command.args(WASM_FLAGS).args(if settings.unwind { UNWIND_FLAGS } else { &[] });
        if args.iter().any(|arg| arg.ends_with("force-unstable-if-unmarked")) {
            command.args(STD_FLAGS);
        } else if !option_values(args, "-C").any(|option| matches!(option, "debuginfo=1" | "debuginfo=2")) {
            command.arg("-Cdebuginfo=1");
        }
        if settings.is_for_audit {
            let is_primary = std::env::var_os("CARGO_PRIMARY_PACKAGE").is_some();
            command.args(AUDIT_FLAGS).args(if is_primary { KEEP_DEAD_CODE_FLAGS } else { &[] });
        } else if option_values(args, "--crate-name").any(|name| name == "ndwasm_guest") {
            // The SDK runs after every step of a harness, and no finding points into it, so it can be
            // optimised.
            command.args(["-Copt-level=3", "-Cdebug-assertions=off"]);
        }
    }

    let is_program = option_values(args, "--crate-type").all(|kind| kind == "bin");
    let may_fail = is_wasm && is_program && std::env::var_os("CARGO_PRIMARY_PACKAGE").is_some();
    if !is_from_cargo {
        return Ok(if command.status()?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let (status, diagnostics) = run_compiler(&mut command)?;
    if status.success() {
        if is_shadowed && option_values(args, "--crate-name").any(|name| name.starts_with("build_script_")) {
            launch_through_wrapper(&output_stem(args))?;
        }
    } else if status.code().is_none_or(|code| code > SIGNALLED) || !diagnostics.has_error {
        return settings.report_killed("the compiler", status);
    } else if diagnostics.linker_was_killed {
        return settings.report_killed("the linker", status);
    } else if may_fail {
        leave_empty_binary(args)?;
    } else {
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::SUCCESS)
}

/// What rustc's diagnostics showed.
#[derive(Default)]
struct Diagnostics {
    has_error: bool,
    linker_was_killed: bool,
}

/// Runs rustc, and passes each diagnostic on at once. Cargo starts on dependent crates as soon as it
/// reads that this one's metadata is ready.
fn run_compiler(command: &mut Command) -> io::Result<(ExitStatus, Diagnostics)> {
    let (mut child, mut diagnostics) = (command.stderr(Stdio::piped()).spawn()?, Diagnostics::default());
    for line in child.stderr.take().into_iter().flat_map(|stderr| BufReader::new(stderr).split(b'\n')) {
        let line = line?;
        io::stderr().write_all(&[&line, &b"\n"[..]].concat())?;
        let Ok(Diagnostic { level: DiagnosticLevel::Error | DiagnosticLevel::Ice, message, .. }) =
            serde_json::from_slice(&line)
        else {
            continue;
        };
        diagnostics.has_error = true;
        // rustc reports the linker's exit status only as text.
        diagnostics.linker_was_killed |=
            message.starts_with("linking with") && message.contains("failed: signal: ");
    }
    Ok((child.wait()?, diagnostics))
}

/// The path of rustc's outputs, without an extension.
fn output_stem(args: &[String]) -> PathBuf {
    let first = |flag| option_values(args, flag).next().unwrap_or_default();
    let extra = option_values(args, "-C")
        .find_map(|option| option.strip_prefix("extra-filename="))
        .unwrap_or_default();
    Path::new(first("--out-dir")).join(format!("{}{extra}", first("--crate-name")))
}

/// Leaves an empty file where Cargo expects the program.
fn leave_empty_binary(args: &[String]) -> io::Result<()> {
    let stem = output_stem(args);
    _ = fs::remove_file(stem.with_extension("wasm"));
    // Without the dependency file, Cargo builds the target again next time. It should, since the error
    // may have been a passing one, such as a full disk.
    _ = fs::remove_file(stem.with_extension("d"));
    fs::write(stem.with_extension("wasm"), "")
}

/// Cargo has no wrapper for build scripts, so the script's binary is replaced with a shell script that
/// calls ndwasm. On a system without shell scripts, the build script runs in the shadow.
fn launch_through_wrapper(script: &Path) -> io::Result<()> {
    let Some(executable) = crate::platform::permissions(0o755) else { return Ok(()) };
    let real = script.with_extension("real");
    fs::rename(script, &real)?;
    let real = real.to_string_lossy().replace('\'', r"'\''");
    fs::write(script, format!("#!/bin/sh\nexec \"$RUSTC_WRAPPER\" {BUILD_SCRIPT} '{real}'\n"))?;
    fs::set_permissions(script, executable)
}

/// Runs a build script in the user's real directory. Its `rerun-if-changed` paths are made absolute,
/// since Cargo would look for them in the shadow.
fn run_build_script(settings: &WrapperSettings, args: &[String]) -> io::Result<ExitCode> {
    let mut script = Command::new(args.first().map_or("", String::as_str));
    settings.unshadow(&mut script)?;
    let output = script.stderr(Stdio::inherit()).output()?;
    if crate::platform::was_killed(output.status) {
        return settings.report_killed("a build script", output.status);
    }
    let directory = script.get_current_dir().unwrap_or(Path::new(""));
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        match line.split_once("rerun-if-changed=").filter(|(start, _)| matches!(*start, "cargo:" | "cargo::"))
        {
            Some((start, path)) => {
                writeln!(io::stdout(), "{start}rerun-if-changed={}", directory.join(path).display())?
            }
            None => writeln!(io::stdout(), "{line}")?,
        }
    }
    Ok(if output.status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_options_for_the_host_are_dropped() {
        let args = "-C target-cpu=native --cfg mine -Clink-arg=-fuse-ld=mold -C opt-level=2 -Ctarget-feature=+simd128";
        let kept = super::without_host_options(&Vec::from_iter(args.split(' ').map(str::to_owned)));
        assert_eq!(kept.join(" "), "--cfg mine -C opt-level=2 -Ctarget-feature=+simd128");
    }
}
