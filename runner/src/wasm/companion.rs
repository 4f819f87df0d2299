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
    prepare: Box<Prepare>,
    code: OnceLock<Result<MultiThreaded, String>>,
}

/// Sees to it that the program is at this path, or says why it does not build.
type Prepare = dyn Fn(&Path) -> Result<(), String> + Send + Sync;

impl Companion {
    pub fn new(
        path: PathBuf,
        prepare: impl Fn(&Path) -> Result<(), String> + Send + Sync + 'static,
    ) -> Companion {
        Companion { path, prepare: Box::new(prepare), code: OnceLock::new() }
    }

    pub(super) fn code(&self, engines: &Engines, ownership: &Ownership) -> Result<&MultiThreaded, Refusal> {
        let load = || {
            (self.prepare)(&self.path)
                .map_err(|reason| format!("does not build for WebAssembly: {reason}"))?;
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
