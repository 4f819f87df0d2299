//! Has Cargo download the crate that holds musl's source. The lock file pins its checksum.

use crate::cargo::CargoError;
use crate::cargo::sysroot::SysrootError;
use crate::cargo::wrapper::settings::WrapperSettings;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

/// The crate that `sysroot/c/musl.toml` names, and musl's place in it.
const CRATE: &str = "basisu_c_sys";
const INSIDE: &str = "vendored/musl";

/// The root of musl's source. `own` is a copy of `sysroot/c`.
pub fn source(settings: &WrapperSettings, own: &Path) -> Result<PathBuf, SysrootError> {
    fs::rename(own.join("musl.toml"), own.join("Cargo.toml"))?;
    fs::rename(own.join("musl.lock"), own.join("Cargo.lock"))?;
    let toolchain = settings.toolchain.pinned();
    let mut cargo = toolchain.cargo();
    // Cargo reads the configuration of every directory above its own, and the user's workspace may vendor its crates.
    cargo.current_dir(own.ancestors().last().unwrap_or(own)).stdin(Stdio::null());
    cargo.env("RUSTC", &toolchain.rustc).envs([("RUSTC_WRAPPER", ""), ("RUSTC_WORKSPACE_WRAPPER", "")]);
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "").env("CARGO_TARGET_DIR", own.join("target"));
    cargo.args(["metadata", "--format-version=1", "--locked", "--quiet", "--color=never"]);
    cargo.args(["--filter-platform", toolchain.host()]).arg("--manifest-path").arg(own.join("Cargo.toml"));
    let output = cargo.args(settings.c.is_offline.then_some("--offline")).output();
    let output = output.map_err(|error| CargoError::Missing("cargo", error))?;
    let metadata = serde_json::from_slice::<cargo_metadata::Metadata>(&output.stdout);
    let package = metadata.into_iter().flat_map(|it| it.packages).find(|package| *package.name == *CRATE);
    package.map(|it| it.manifest_path.with_file_name(INSIDE).into()).ok_or_else(|| {
        let said = String::from_utf8_lossy(&output.stderr);
        let why = match settings.c.is_offline {
            true => "Cargo is offline",
            false => said.lines().find_map(|line| line.strip_prefix("error: ")).unwrap_or(said.trim()),
        };
        SysrootError::Failed(format!("the crate `{CRATE}`, which has its source, was not downloaded: {why}"))
    })
}
