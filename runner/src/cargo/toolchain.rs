//! Makes sure that the toolchain has what a build needs.

use super::CargoError;
use cargo_metadata::cargo_platform::Cfg;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// Runs rustc, and returns its standard output.
fn rustc_output(args: &[&str]) -> Result<String, CargoError> {
    let rustc = std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let output =
        Command::new(rustc).args(args).output().map_err(|error| CargoError::Missing("rustc", error))?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

/// If `directory` is missing or empty, tells the user and has rustup install `what`.
fn require(what: String, directory: PathBuf, args: [&str; 3]) -> Result<(), CargoError> {
    if directory.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Ok(());
    }
    anstream::eprintln!("note: {what} is missing; adding it with `rustup {}`", args.join(" "));
    let status = Command::new("rustup").args(args).stdin(Stdio::null()).stdout(std::io::stderr()).status();
    if status.is_ok_and(|status| status.success()) {
        Ok(())
    } else {
        Err(CargoError::Toolchain(what, args.join(" ")))
    }
}

/// Where std for `target` is, or would be.
pub fn libraries(target: &str) -> Result<PathBuf, CargoError> {
    rustc_output(&["--print", "target-libdir", "--target", target]).map(PathBuf::from)
}

/// The `cfg` options of a test build for `target`, or else for the host.
pub fn options(target: Option<&str>) -> Result<Vec<Cfg>, CargoError> {
    let target = target.into_iter().flat_map(|target| ["--target", target]);
    let all = rustc_output(&Vec::from_iter(["--print", "cfg", "--test"].into_iter().chain(target)))?;
    Ok(all.lines().filter_map(|line| line.parse().ok()).collect())
}

pub fn require_target(target: &str, libraries: PathBuf) -> Result<(), CargoError> {
    require(format!("the Rust target {target}"), libraries, ["target", "add", target])
}

pub fn require_std_source() -> Result<(), CargoError> {
    let source = PathBuf::from(rustc_output(&["--print", "sysroot"])?).join("lib/rustlib/src/rust/library");
    require("the source of std".to_owned(), source, ["component", "add", "rust-src"])
}
