//! The other programs that a guest can start: those of its package, those that the user declares, and the tools.

use super::exec::compile::engine::Engines;
use super::exec::host::abort::Abort;
use super::exec::multi_threaded::MultiThreaded;
use super::guest::Guest;
use super::module::format;
use super::module::source::ownership::Ownership;
use super::run::refusal::Refusal;
use ndwasm_kernel::process::program::ProgramId;
use ndwasm_kernel::{Capability, HostError, Stop};
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// One module. All test binaries share it, and it is compiled when the first run starts it.
pub struct Companion {
    /// On the host, and for a package's program in the guest too. It is empty if only a build tells it.
    pub path: PathBuf,
    prepare: Box<Prepare>,
    /// It is read once, so that its digest is that of the code which runs.
    module: OnceLock<Result<ModuleBytes, Unavailable>>,
    code: OnceLock<Result<MultiThreaded, Unavailable>>,
}

struct ModuleBytes {
    bytes: Arc<[u8]>,
    digest: blake3::Hash,
}

/// Why a program cannot be started.
#[derive(Clone)]
pub enum Unavailable {
    /// With the first error.
    Unbuilt(String),
    Unloadable(String),
    /// Its build was cut short, which says nothing about the program.
    Host(HostError),
}

/// Sees to it that the module is there, and gives its path.
type Prepare = dyn Fn() -> Result<PathBuf, Unavailable> + Send + Sync;

/// What a Linux guest has in `/bin` and `/usr/bin`.
#[derive(Clone, Debug, Default)]
pub struct Installed {
    /// The one module of the shell and the small tools.
    pub tools: Option<Arc<Companion>>,
    /// The user's own modules, by name.
    pub declared: BTreeMap<String, Arc<Companion>>,
}

/// All companions of one guest.
#[derive(Clone, Debug)]
pub(super) struct Companions {
    /// In the order of their ids, from 1 on.
    pub numbered: Vec<Arc<Companion>>,
    pub tools: Option<Arc<Companion>>,
}

impl Companions {
    /// The digest of another program's module, which is built first if need be. `None` if it is missing, or has failed to
    /// build or load.
    pub fn digest(&self, program: ProgramId) -> Option<[u8; 32]> {
        let companion = match program.tool() {
            Some(_) => self.tools.as_ref(),
            None => self.numbered.get((program.0 as usize).checked_sub(1)?),
        };
        // The host may have lacked the room to compile it, and may have that next time.
        let companion = companion.filter(|it| !matches!(it.code.get(), Some(Err(_))))?;
        Some(*companion.module().ok()?.digest.as_bytes())
    }

    pub fn code(
        &self,
        program: ProgramId,
        engines: &Engines,
        ownership: &Ownership,
    ) -> wasmtime::Result<&MultiThreaded> {
        let Some(name) = program.tool() else {
            let companion = &self.numbered[program.0 as usize - 1];
            return companion.code(
                &companion.path.file_name().unwrap_or_default().to_string_lossy(),
                engines,
                ownership,
            );
        };
        let missing = || Stop::Lacking(Capability::Program(name.to_owned()));
        self.tools.as_ref().ok_or_else(missing)?.code(name, engines, ownership)
    }
}

impl Companion {
    /// `prepare` sees to it that the module is at `path`.
    pub fn new(
        path: PathBuf,
        prepare: impl Fn(&Path) -> Result<(), Unavailable> + Send + Sync + 'static,
    ) -> Companion {
        let known = path.clone();
        Companion { path, ..Companion::located(move || prepare(&known).map(|()| known.clone())) }
    }

    /// One whose path is known only once it has been built.
    pub fn located(locate: impl Fn() -> Result<PathBuf, Unavailable> + Send + Sync + 'static) -> Companion {
        Companion {
            path: PathBuf::new(),
            prepare: Box::new(locate),
            module: OnceLock::new(),
            code: OnceLock::new(),
        }
    }

    fn module(&self) -> Result<&ModuleBytes, Unavailable> {
        let read = || {
            let bytes = format::read(&(self.prepare)()?)
                .map_err(|problem| Unavailable::Unloadable(problem.to_string()))?;
            Ok(ModuleBytes { digest: blake3::hash(&bytes), bytes: bytes.into() })
        };
        self.module.get_or_init(read).as_ref().map_err(Unavailable::clone)
    }

    fn code(&self, name: &str, engines: &Engines, ownership: &Ownership) -> wasmtime::Result<&MultiThreaded> {
        let load = || {
            let code = Guest::load_to_start(&self.module()?.bytes, engines, ownership.clone());
            code.map_err(|problem| Unavailable::Unloadable(problem.to_string()))
        };
        let reason = match self.code.get_or_init(load) {
            Ok(code) => return Ok(code),
            Err(Unavailable::Host(fault)) => return Err(Stop::Host(fault.clone()).into()),
            Err(Unavailable::Unbuilt(error)) => format!("does not build for WebAssembly: {error}"),
            Err(Unavailable::Unloadable(problem)) => format!("cannot be loaded: {problem}"),
        };
        Err(Abort::Unsupported(Refusal::Companion { name: name.to_owned(), reason }).into())
    }
}

impl fmt::Debug for Companion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}
