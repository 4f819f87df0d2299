//! Builds the shell and the small tools, which are guests too. They are kept beside the sysroot that they are linked with.

use super::error::SysrootError;
use super::sources::Sources;
use super::{choose_directory, runtime, store};
use crate::cargo::invocation::show_progress;
use crate::cargo::toolchain::Toolchain;
use crate::cargo::wrapper::flags;
use include_dir::{Dir, include_dir};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/tools");

/// Names a directory to read the sources from instead, so that work on them needs no new build of ndwasm.
const DIRECTORY_VARIABLE: &str = "NDWASM_TOOLS_SOURCE";

const MODULE: &str = "tools.wasm";

/// Small code is quick to compile again for the host. No site lies in a tool, so it needs no lines.
const OPTIONS: [&str; 5] =
    ["--edition=2024", "-Copt-level=s", "-Cdebuginfo=0", "--cap-lints=allow", "-Clink-arg=--fatal-warnings"];

/// The module for this sysroot, which is built unless it is there. `spare` serves if the sysroot's cache is read-only.
///
/// It needs only crates that the sysroot has, so nothing is downloaded.
pub fn provide(toolchain: &Toolchain, sysroot: &Path, spare: Option<&Path>) -> Result<PathBuf, SysrootError> {
    let sources = Sources::of(&EMBEDDED, DIRECTORY_VARIABLE)?;
    let recipe = format!("{:?} {OPTIONS:?} {}", sysroot.file_name(), sources.digest(""));
    let name = format!("tools-{}", &blake3::hash(recipe.as_bytes()).to_hex()[..12]);
    let caches = Vec::from_iter(sysroot.ancestors().nth(2).into_iter().chain(spare).map(PathBuf::from));
    let entry = choose_directory(&caches, &name)?.join(name);
    store::ensure(&entry, |draft| {
        show_progress("    Building the shell and the small tools; this is done once");
        let source = draft.output.join("source");
        sources.write_to(&source)?;
        let mut rustc = Command::new(toolchain.pinned().rustc);
        rustc.current_dir(&source).env("RUSTC_BOOTSTRAP", "1").args(["main.rs", "--crate-name=ndwasm_tools"]);
        runtime::compile(
            rustc.args(OPTIONS).args(flags::linux(sysroot)).arg("-o").arg(draft.output.join(MODULE)),
        )?;
        Ok(fs::remove_dir_all(source)?)
    })?;
    Ok(entry.join(MODULE))
}
