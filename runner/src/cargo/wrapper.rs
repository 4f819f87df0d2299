//! Stands between Cargo and rustc, as `RUSTC_WRAPPER`.
//!
//! Flags added here leave the user's `RUSTFLAGS` and configuration as they are. rustc is shown the
//! real workspace in place of the shadow, so paths in the binary are the user's. And a test target
//! that fails is passed off as built, with an empty file, since `cargo test` cannot keep going.

use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

const VARIABLE: &str = "NDWASM_RUSTC_WRAPPER";

/// Cargo does not know of the flags below, so this names the build folder. Raise it when they change.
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
/// std is built as the toolchain's is, whatever the profile.
const STD_FLAGS: &[&str] =
    &["-Copt-level=3", "-Cdebug-assertions=no", "-Coverflow-checks=no", "-Cdebuginfo=1"];
/// Codegen options that people set for their own machine, and that break a build for another.
const HOST_OPTIONS: &[&str] = &[
    "target-cpu=",
    "linker=",
    "linker-flavor=",
    "link-arg=-fuse-ld",
    "link-arg=--ld-path",
    "link-arg=-Wl,",
    "link-args=-Wl,",
    "link-args=-fuse-ld",
    "instrument-coverage",
    "prefer-dynamic",
    "split-debuginfo=",
    "lto",
];

/// What the wrapper is told by the ndwasm that runs Cargo.
#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub shadow: PathBuf,
    pub real: PathBuf,
    pub unwind: bool,
    /// The wrapper that the user has, such as sccache.
    pub inner: Option<PathBuf>,
}

impl Orders {
    /// Makes `cargo` call this program for each rustc.
    pub fn give(&self, cargo: &mut Command) -> io::Result<()> {
        cargo.env("RUSTC_WRAPPER", std::env::current_exe()?).env(VARIABLE, serde_json::to_string(self)?);
        Ok(())
    }

    fn real(&self, path: &Path) -> Option<PathBuf> {
        Some(self.real.components().chain(path.strip_prefix(&self.shadow).ok()?.components()).collect())
    }
}

/// Acts as the wrapper, if Cargo started this process as one. `args` are rustc and its arguments.
pub fn serve(args: &[OsString]) -> Option<ExitCode> {
    let orders = serde_json::from_str(&std::env::var(VARIABLE).ok()?).ok()?;
    let (rustc, args) = args.split_first()?;
    let args = Vec::from_iter(args.iter().map(|arg| arg.to_string_lossy().into_owned()));
    Some(compile(&orders, rustc, &args).unwrap_or_else(|error| {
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
        HOST_OPTIONS.iter().any(|start| option.starts_with(start))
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

fn compile(orders: &Orders, rustc: &OsString, args: &[String]) -> io::Result<ExitCode> {
    let mut command =
        Command::new(orders.inner.as_ref().map_or(rustc.as_os_str(), |inner| inner.as_os_str()));
    command.args(orders.inner.is_some().then_some(rustc)).env_remove(VARIABLE);
    if let Some(folder) = orders.real(&std::env::current_dir()?) {
        command.current_dir(folder);
    }
    for name in ["CARGO_MANIFEST_DIR", "CARGO_MANIFEST_PATH"] {
        command.envs(std::env::var_os(name).and_then(|path| Some((name, orders.real(path.as_ref())?))));
    }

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
    }

    let is_program = values(args, "--crate-type").all(|kind| kind == "bin");
    let may_fail = is_wasm && is_cargos && is_program && std::env::var_os("CARGO_PRIMARY_PACKAGE").is_some();
    if !may_fail {
        return Ok(if command.status()?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let output = command.stdout(Stdio::inherit()).output()?;
    io::stderr().write_all(&output.stderr)?;
    if !output.status.success() {
        pass_off(args, &String::from_utf8_lossy(&output.stderr))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Leaves an empty file where Cargo expects the program.
fn pass_off(args: &[String], errors: &str) -> io::Result<()> {
    let first = |flag| values(args, flag).next().unwrap_or_default();
    let extra =
        values(args, "-C").find_map(|option| option.strip_prefix("extra-filename=")).unwrap_or_default();
    let stem = Path::new(first("--out-dir")).join(format!("{}{extra}", first("--crate-name")));
    _ = fs::remove_file(stem.with_extension("wasm"));
    fs::write(stem.with_extension("wasm"), "")?;
    // Cargo keeps the failure until a file in rustc's list of inputs changes. That list is whole only
    // after an error with a code, other than a missing module. Without it, Cargo tries again.
    if !errors.contains(r#""code":{"code":"E"#)
        || errors.contains("E0583")
        || errors.contains("couldn't read")
    {
        _ = fs::remove_file(stem.with_extension("d"));
    }
    Ok(())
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
