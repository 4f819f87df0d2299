//! The sysroot of the Linux target: std, a libc and a test runner, built on first use and kept for each toolchain.
//!
//! It has two layers, so that a change to ndwasm's own part does not build std again.

mod error;
mod function_table;
mod libraries;
mod runtime;
pub(super) mod sources;
pub(super) mod store;
pub mod tools;

pub use error::SysrootError;

use super::invocation::show_progress;
use super::toolchain::Toolchain;
use super::wrapper::flags::REVISION;
use sources::Sources;
use std::io;
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Sysroot {
    pub path: PathBuf,
    /// Differs if the toolchain or any source does.
    pub name: String,
}

/// The directory for sysroots in the first of the caches that has the one of this name, or else can be written.
fn choose_directory(caches: &[PathBuf], name: &str) -> io::Result<PathBuf> {
    let mut error = io::ErrorKind::NotFound.into();
    for directory in caches.iter().map(|cache| cache.join("sysroots")) {
        let try_writing =
            || std::fs::create_dir_all(&directory).and_then(|()| tempfile::tempfile_in(&directory).map(drop));
        match if store::is_whole(&directory.join(name)) { Ok(()) } else { try_writing() } {
            Ok(()) => return directory.canonicalize(),
            Err(cause) => error = cause,
        }
    }
    Err(error)
}

/// The sysroot for `toolchain`, which is built in one of the `caches` unless it is there.
pub fn provide(toolchain: &Toolchain, caches: &[PathBuf], is_offline: bool) -> Result<Sysroot, SysrootError> {
    let (sources, toolchain) = (Sources::load()?, &toolchain.pinned());
    let name = |layer: &str, recipe: String| {
        let digest = blake3::hash(format!("{REVISION} {} {recipe}", toolchain.version).as_bytes());
        format!("{layer}-{}", &digest.to_hex()[..12])
    };
    let sysroot = name("linux", sources.digest("").to_string());
    let directory = choose_directory(caches, &sysroot)?;
    let path = directory.join(&sysroot);
    store::ensure(&path, |draft| {
        let lower = directory
            .join(name("std", format!("{} {}", sources.digest("build"), blake3::hash(sources.target()?))));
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
