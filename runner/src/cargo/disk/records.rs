//! The cache's list of the workspaces that were built, by which `ndwasm clean` finds their build directories.

use crate::cargo::Workspace;
use crate::wasm::is_digest;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};

/// The directory in the cache, with one file for each build directory.
pub const DIRECTORY: &str = "builds";
const SUFFIX: &str = ".build";
const DIGITS: usize = 16;

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub workspace: PathBuf,
    pub directory: PathBuf,
}

/// Adds the workspace to the list. If that fails, `clean` still finds the directory from within the workspace.
pub fn add(cache: &Path, workspace: &Workspace) {
    let record = Record { workspace: workspace.root().to_owned(), directory: workspace.build_directory() };
    let Ok(json) = serde_json::to_vec(&record) else { return };
    let name = format!("{}{SUFFIX}", &blake3::hash(&json).to_hex()[..DIGITS]);
    let (directory, file) = (cache.join(DIRECTORY), cache.join(DIRECTORY).join(name));
    if !fs::read(&file).is_ok_and(|old| old == json) {
        _ = fs::create_dir_all(directory).and_then(|()| fs::write(file, json));
    }
}

/// The record in a file of [`DIRECTORY`], if it is one.
pub fn read(file: &Path) -> Option<Record> {
    file.file_name()?.to_str()?.strip_suffix(SUFFIX).filter(|name| is_digest(name, DIGITS))?;
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}
