//! The other programs of a package, which its tests can start.

use super::exec::compile::engine::Engines;
use super::exec::multi_threaded::MultiThreaded;
use super::guest::Guest;
use super::module::ownership::Ownership;
use super::run::refusal::Refusal;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// A binary or an example. All test binaries share it, and it is compiled when the first run starts it.
pub struct Companion {
    /// On the host, and for the guest too.
    pub path: PathBuf,
    code: OnceLock<Result<MultiThreaded, String>>,
}

impl Companion {
    /// `failure` says why it did not build, if it did not.
    pub fn new(path: &Path, failure: Option<String>) -> Companion {
        let code = failure.map(|reason| Err(format!("does not build for WebAssembly: {reason}")));
        Companion { path: path.to_owned(), code: code.map(OnceLock::from).unwrap_or_default() }
    }

    pub(super) fn code(&self, engines: &Engines, ownership: &Ownership) -> Result<&MultiThreaded, Refusal> {
        let load = || {
            let code = Guest::load_to_start(&self.path, engines, ownership.clone());
            code.map_err(|problem| format!("cannot be loaded: {problem}"))
        };
        self.code.get_or_init(load).as_ref().map_err(|reason| Refusal::Companion {
            name: self.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            reason: reason.clone(),
        })
    }
}

impl fmt::Debug for Companion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}
