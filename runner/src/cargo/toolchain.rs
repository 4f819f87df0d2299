//! Makes sure that the toolchain can build for a target.

use super::CargoError;
use std::path::Path;
use std::process::{Command, Stdio};

fn is_installed(target: &str) -> Result<bool, CargoError> {
    let rustc = std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let output = Command::new(rustc).args(["--print", "target-libdir", "--target", target]).output();
    let output = output.map_err(|error| CargoError::Missing("rustc", error))?;
    let folder = String::from_utf8_lossy(&output.stdout);
    Ok(Path::new(folder.trim()).read_dir().is_ok_and(|mut entries| entries.next().is_some()))
}

/// Adds `target` through rustup if it is missing, and says so.
pub fn require_target(target: &'static str) -> Result<(), CargoError> {
    if is_installed(target)? {
        return Ok(());
    }
    anstream::eprintln!(
        "note: the Rust target {target} is missing; adding it with `rustup target add {target}`"
    );
    let mut rustup = Command::new("rustup");
    rustup.args(["target", "add", target]).stdin(Stdio::null()).stdout(std::io::stderr());
    if rustup.status().is_ok_and(|status| status.success()) {
        Ok(())
    } else {
        Err(CargoError::Target(target))
    }
}
