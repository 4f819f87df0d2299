//! The other programs of a package, which its tests can start.

use super::exec::compile::engine::Engines;
use super::exec::host::abort::Abort;
use super::exec::multi_threaded::MultiThreaded;
use super::guest::Guest;
use super::module::ownership::Ownership;
use super::run::refusal::Refusal;
use ndwasm_kernel::{HostError, Stop};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// A binary or an example. All test binaries share it, and it is compiled when the first run starts it.
pub struct Companion {
    /// On the host, and for the guest too.
    pub path: PathBuf,
    prepare: Box<Prepare>,
    code: OnceLock<Result<MultiThreaded, Unavailable>>,
}

/// Why a program cannot be started.
pub enum Unavailable {
    /// With the first error.
    Unbuilt(String),
    Unloadable(String),
    /// Its build was cut short, which says nothing about the program.
    Host(HostError),
}

/// Sees to it that the program is at this path.
type Prepare = dyn Fn(&Path) -> Result<(), Unavailable> + Send + Sync;

impl Companion {
    pub fn new(
        path: PathBuf,
        prepare: impl Fn(&Path) -> Result<(), Unavailable> + Send + Sync + 'static,
    ) -> Companion {
        Companion { path, prepare: Box::new(prepare), code: OnceLock::new() }
    }

    pub(super) fn code(&self, engines: &Engines, ownership: &Ownership) -> wasmtime::Result<&MultiThreaded> {
        let load = || {
            (self.prepare)(&self.path)?;
            let code = Guest::load_to_start(&self.path, engines, ownership.clone());
            code.map_err(|problem| Unavailable::Unloadable(problem.to_string()))
        };
        let reason = match self.code.get_or_init(load) {
            Ok(code) => return Ok(code),
            Err(Unavailable::Host(fault)) => return Err(Stop::Host(fault.clone()).into()),
            Err(Unavailable::Unbuilt(error)) => format!("does not build for WebAssembly: {error}"),
            Err(Unavailable::Unloadable(problem)) => format!("cannot be loaded: {problem}"),
        };
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Err(Abort::Unsupported(Refusal::Companion { name, reason }).into())
    }
}

impl fmt::Debug for Companion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}
