//! Stands between Cargo and rustc, as `RUSTC_WRAPPER`.
//!
//! Flags added here leave the user's `RUSTFLAGS` and configuration as they are. rustc and build
//! scripts are shown the real workspace in place of the shadow, so paths in the binary are the user's.
//! And a test target with an error is passed off as built, with an empty file, since `cargo test` cannot keep going.

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};

const VARIABLE: &str = "NDWASM_RUSTC_WRAPPER";

/// Stands in place of rustc when the wrapper is to run a build script.
const BUILD_SCRIPT: &str = "--build-script";

/// A shell, and so a wrapper that is a script, adds this to the number of the signal that killed a command.
const SIGNALLED: i32 = 128;

/// Cargo does not know of the flags below, so this names the build directory. Raise it when they change.
pub const REVISION: u32 = 1;

/// Hooks need names, and some need their generic arguments. A native test has this much stack on the
/// main thread. Running one test beside another takes a thread, whether or not they spawn one.
const WASM_FLAGS: &[&str] = &[
    "-Cstrip=none",
    "-Csymbol-mangling-version=v0",
    "-Clink-arg=-zstack-size=8388608",
    "-Clink-arg=--export=pthread_create",
];
const UNWIND_FLAGS: &[&str] =
    &["-Cpanic=unwind", "-Ctarget-feature=+exception-handling", "-Cllvm-args=-wasm-use-legacy-eh=false"];
/// An audit knows sources by the names of functions that an optimiser would inline.
const AUDIT_FLAGS: &[&str] = &["-Copt-level=0", "-Clink-arg=--emit-relocs"];
/// It also covers the user's functions that no test calls.
const KEEPING_FLAGS: &[&str] = &["-Clink-dead-code", "-Ccodegen-units=1", "-Clink-arg=--no-gc-sections"];
/// std is built as the toolchain's is, whatever the profile.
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
    pub fn give(&self, cargo: &mut Command) -> io::Result<()> {
        cargo.env("RUSTC_WRAPPER", std::env::current_exe()?).env(VARIABLE, serde_json::to_string(self)?);
        Ok(())
    }

    /// Gives `command` the user's directory and paths. Gives whether that changed anything.
    fn unshadow(&self, command: &mut Command) -> io::Result<bool> {
        let directory = self.real(&std::env::current_dir()?);
        for name in ["CARGO_MANIFEST_DIR", "CARGO_MANIFEST_PATH"] {
            command.envs(std::env::var_os(name).and_then(|path| Some((name, self.real(path.as_ref())?))));
        }
        Ok(directory.map(|directory| command.current_dir(directory)).is_some())
    }

    /// Leaves word that `what` did not end by itself, and gives the exit code for that.
    fn report_killed(&self, what: &str, status: ExitStatus) -> io::Result<ExitCode> {
        let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
        fs::write(&self.killed, format!("{what} was killed while it built `{package}` ({status})"))?;
        Ok(ExitCode::FAILURE)
    }

    fn real(&self, path: &Path) -> Option<PathBuf> {
        Some(self.real.components().chain(path.strip_prefix(&self.shadow).ok()?.components()).collect())
    }
}

/// Accesses as the wrapper, if Cargo started this process as one. `args` are rustc and its arguments.
pub fn serve(args: &[OsString]) -> Option<ExitCode> {
    let orders = serde_json::from_str(&std::env::var(VARIABLE).ok()?).ok()?;
    let (rustc, args) = args.split_first()?;
    let args = Vec::from_iter(args.iter().map(|arg| arg.to_string_lossy().into_owned()));
    let result =
        if rustc == BUILD_SCRIPT { run_build_script(&orders, &args) } else { compile(&orders, rustc, &args) };
    Some(result.unwrap_or_else(|error| {
        _ = writeln!(io::stderr(), "error: cannot run {}: {error}", rustc.display());
        ExitCode::FAILURE
    }))
}

/// The values of an option that is given as two words.
fn values<'a>(args: &'a [String], flag: &'a str) -> impl Iterator<Item = &'a str> {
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

fn compile(orders: &WrapperSettings, rustc: &OsString, args: &[String]) -> io::Result<ExitCode> {
    let mut command =
        Command::new(orders.inner.as_ref().map_or(rustc.as_os_str(), |inner| inner.as_os_str()));
    command.args(orders.inner.is_some().then_some(rustc)).env_remove(VARIABLE);
    let is_shadowed = orders.unshadow(&mut command)?;

    let is_wasm = values(args, "--target").any(|target| target.starts_with("wasm32"));
    command.args(if is_wasm { without_host_options(args) } else { args.to_vec() });
    // A build script that probes the compiler may rely on lints.
    let is_cargos = args.iter().any(|arg| arg == "--error-format=json");
    if is_cargos && !args.iter().any(|arg| arg.starts_with("--cap-lints")) {
        command.arg("--cap-lints=allow");
    }
    if is_wasm {
        command.args(WASM_FLAGS).args(if orders.unwind { UNWIND_FLAGS } else { &[] });
        if args.iter().any(|arg| arg.ends_with("force-unstable-if-unmarked")) {
            command.args(STD_FLAGS);
        } else if !values(args, "-C").any(|option| matches!(option, "debuginfo=1" | "debuginfo=2")) {
            command.arg("-Cdebuginfo=1");
        }
        if orders.is_for_audit {
            let is_primary = std::env::var_os("CARGO_PRIMARY_PACKAGE").is_some();
            command.args(AUDIT_FLAGS).args(if is_primary { KEEPING_FLAGS } else { &[] });
        // The SDK runs after every step, and no site is in it.
        } else if values(args, "--crate-name").any(|name| name == "ndwasm_guest") {
            command.args(["-Copt-level=3", "-Cdebug-assertions=off"]);
        }
    }

    let is_program = values(args, "--crate-type").all(|kind| kind == "bin");
    let may_fail = is_wasm && is_program && std::env::var_os("CARGO_PRIMARY_PACKAGE").is_some();
    if !is_cargos {
        return Ok(if command.status()?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let (status, diagnostics) = run_compiler(&mut command)?;
    if status.success() {
        if is_shadowed && values(args, "--crate-name").any(|name| name.starts_with("build_script_")) {
            launch_through_wrapper(&output_stem(args))?;
        }
    } else if status.code().is_none_or(|code| code > SIGNALLED) || !diagnostics.has_error {
        return orders.report_killed("the compiler", status);
    } else if diagnostics.linker_was_killed {
        return orders.report_killed("the linker", status);
    } else if may_fail {
        pass_off(args)?;
    } else {
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::SUCCESS)
}

/// What rustc has said.
#[derive(Default)]
struct Diagnostics {
    has_error: bool,
    linker_was_killed: bool,
}

/// Passes each diagnostic on as it comes, since Cargo starts on other crates once it hears of this one's metadata.
fn run_compiler(command: &mut Command) -> io::Result<(ExitStatus, Diagnostics)> {
    let (mut child, mut said) = (command.stderr(Stdio::piped()).spawn()?, Diagnostics::default());
    for line in child.stderr.take().into_iter().flat_map(|stderr| BufReader::new(stderr).split(b'\n')) {
        let line = line?;
        io::stderr().write_all(&[&line, &b"\n"[..]].concat())?;
        let Ok(Diagnostic { level: DiagnosticLevel::Error | DiagnosticLevel::Ice, message, .. }) =
            serde_json::from_slice(&line)
        else {
            continue;
        };
        said.has_error = true;
        // rustc gives the linker's status only in words.
        said.linker_was_killed |= message.starts_with("linking with") && message.contains("failed: signal: ");
    }
    Ok((child.wait()?, said))
}

/// The path of rustc's outputs, without an extension.
fn output_stem(args: &[String]) -> PathBuf {
    let first = |flag| values(args, flag).next().unwrap_or_default();
    let extra =
        values(args, "-C").find_map(|option| option.strip_prefix("extra-filename=")).unwrap_or_default();
    Path::new(first("--out-dir")).join(format!("{}{extra}", first("--crate-name")))
}

/// Leaves an empty file where Cargo expects the program.
fn pass_off(args: &[String]) -> io::Result<()> {
    let stem = output_stem(args);
    _ = fs::remove_file(stem.with_extension("wasm"));
    // Without rustc's list of what it read, Cargo tries again at the next call. The error may be a full disk's.
    _ = fs::remove_file(stem.with_extension("d"));
    fs::write(stem.with_extension("wasm"), "")
}

/// Cargo has no wrapper for build scripts, so a shell script that calls ours takes the binary's place.
/// Where there are no such scripts, a build script runs in the shadow.
fn launch_through_wrapper(script: &Path) -> io::Result<()> {
    let Some(executable) = crate::platform::permissions(0o755) else { return Ok(()) };
    let real = script.with_extension("real");
    fs::rename(script, &real)?;
    let real = real.to_string_lossy().replace('\'', r"'\''");
    fs::write(script, format!("#!/bin/sh\nexec \"$RUSTC_WRAPPER\" {BUILD_SCRIPT} '{real}'\n"))?;
    fs::set_permissions(script, executable)
}

/// Cargo would look in the shadow for the files that the script says it depends on.
fn run_build_script(orders: &WrapperSettings, args: &[String]) -> io::Result<ExitCode> {
    let mut script = Command::new(args.first().map_or("", String::as_str));
    orders.unshadow(&mut script)?;
    let output = script.stderr(Stdio::inherit()).output()?;
    if crate::platform::was_killed(output.status) {
        return orders.report_killed("a build script", output.status);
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
