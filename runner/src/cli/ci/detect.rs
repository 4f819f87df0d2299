//! What the environment says about who is calling.

use super::bazel;
use std::path::PathBuf;

pub fn is_in_ci() -> bool {
    std::env::var_os("CI").is_some_and(|value| !value.is_empty())
}

pub fn is_on_github() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Where ndwasm keeps what it can make again: compiled code, and worlds too long for a token.
pub fn cache_directory() -> Option<PathBuf> {
    let chosen = std::env::var_os("NDWASM_CACHE_DIR").filter(|directory| !directory.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(bazel::scratch().or_else(dirs::cache_dir)?.join("ndwasm")))
}
