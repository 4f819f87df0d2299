//! The sysroot of the Linux target: std, a libc and a test runner, built on first use and kept for each toolchain.
//!
//! It has two layers, so that a change to ndwasm's own part does not build std again.

mod error;
mod libraries;
mod runtime;
mod sources;
mod store;

pub use error::SysrootError;

use super::CargoError;
use super::invocation::show_progress;
use super::toolchain::Toolchain;
use super::wrapper::flags::REVISION;
use sources::Sources;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub struct Sysroot {
    pub path: PathBuf,
    /// Differs if the toolchain or any source does.
    pub name: String,
}

/// The directory for sysroots in the first of these caches that can have one.
pub fn directory_among(caches: impl Iterator<Item = PathBuf>) -> Result<PathBuf, CargoError> {
    let mut found = Err(io::ErrorKind::NotFound.into());
    for directory in caches.map(|cache| cache.join("sysroots")) {
        found =
            found.or_else(|_| std::fs::create_dir_all(&directory).and_then(|()| directory.canonicalize()));
    }
    found.map_err(CargoError::Cache)
}

/// The sysroot for `toolchain`, which is built in `directory` unless it is there.
pub fn provide(toolchain: &Toolchain, directory: &Path, is_offline: bool) -> Result<Sysroot, SysrootError> {
    let (sources, toolchain) = (Sources::load()?, &toolchain.pinned());
    let name = |layer: &str, recipe: String| {
        let digest = blake3::hash(format!("{REVISION} {} {recipe}", toolchain.version).as_bytes());
        format!("{layer}-{}", &digest.to_hex()[..12])
    };
    let sysroot = name("linux", sources.digest("").to_string());
    let path = directory.join(&sysroot);
    store::ensure(&path, |draft| {
        let lower =
            directory.join(name("std", format!("{} {}", sources.digest("build"), code_options(&sources)?)));
        store::ensure(&lower, |draft| {
            toolchain
                .require_std_source(is_offline)
                .map_err(|error| SysrootError::Incompatible(error.to_string().replace("\nhelp: ", "; ")))?;
            announce("std", toolchain, "; this is done once, and takes about a minute");
            libraries::build(toolchain, &sources, draft, is_offline)
        })?;
        announce("the libc", toolchain, "");
        runtime::build(toolchain, &sources, &lower, draft.output)
    })?;
    Ok(Sysroot { path, name: sysroot })
}

fn announce(layer: &str, toolchain: &Toolchain, remark: &str) {
    show_progress(&format!("    Building the sysroot for Rust {}: {layer}{remark}", toolchain.release));
}

/// The description of the target without its options for the linker, on which std does not depend.
fn code_options(sources: &Sources) -> io::Result<String> {
    let mut options: serde_json::Map<_, _> = serde_json::from_slice(sources.target()?)?;
    options.retain(|key, _| !key.starts_with("pre-link-") && !key.starts_with("post-link-"));
    Ok(serde_json::to_string(&options)?)
}
