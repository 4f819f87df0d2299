//! From the command line's files or Cargo package to sandboxes, and the workers that run them.

use super::Error;
use super::options::Machine;
use super::selection::Selection;
use crate::cargo;
use crate::guest::{Cache, Engines, Guest, LoadError, Ownership};
use crate::sandbox::{Inputs, Limits, Program, Sandbox};
use clap::{Args, value_parser};
use std::path::{Path, PathBuf};

/// Where ndwasm keeps what it can make again: compiled code, and worlds too long for a token.
pub fn cache_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("NDWASM_CACHE_DIR").filter(|folder| !folder.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("ndwasm")))
}

#[derive(Args, Clone, Debug, Default)]
pub struct Jobs {
    /// How many worlds run at a time [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024), help_heading = "Options")]
    jobs: Option<u16>,
}

impl Jobs {
    /// Does `work` on threads that can run guests.
    pub fn with_workers<T: Send>(
        &self,
        limits: &Limits,
        work: impl FnOnce(&Engines) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let cores = || std::thread::available_parallelism().map_or(1, Into::into);
        let jobs = self.jobs.map_or_else(cores, Into::into);
        let cache = Cache { folder: cache_folder().map(|folder| folder.join("code")) };
        let workers =
            rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(limits.thread_stack()).build();
        let workers = workers.map_err(|error| {
            Error::usage(format!("cannot start {jobs} workers: {error}"), "lower `--jobs` or `--max-stack`")
        })?;
        let engines = Engines::new(jobs, limits.stack as usize, cache)?;
        workers.install(|| work(&engines))
    }
}

/// A module on disk.
pub struct Source {
    /// The Cargo target's name, or the file's stem.
    pub name: String,
    pub path: PathBuf,
    /// The words that name this module on a command line.
    pub words: Vec<String>,
}

/// A module in its sandbox.
pub struct Module {
    pub name: String,
    pub sandbox: Sandbox,
    /// The words that name the module, its inputs and its limits on a command line.
    pub words: Vec<String>,
}

impl Source {
    pub fn of_file(path: &Path) -> Source {
        let text = path.display().to_string();
        Source {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            path: path.to_owned(),
            words: vec![if text.starts_with('-') { format!("./{text}") } else { text }],
        }
    }

    /// The named files or, if there are none, the tests of the selected package.
    pub fn all(files: &[PathBuf], selection: &Selection) -> Result<Vec<Source>, Error> {
        let request = selection.request();
        let manifest = request
            .manifest_path
            .iter()
            .flat_map(|it| ["--manifest-path".to_owned(), it.display().to_string()]);
        let manifest: Vec<_> = manifest.collect();
        if let Some(file) = files.first() {
            if let Some(option) = manifest.iter().chain(&request.selectors).chain(&request.settings).next() {
                let cause =
                    format!("`{option}` is for a Cargo package, and {} is already built", file.display());
                return Err(Error::usage(cause, "leave one of them out; `--filter` selects tests by name"));
            }
            return Ok(files.iter().map(|file| Source::of_file(file)).collect());
        }
        let source = |artifact: cargo::Artifact| Source {
            words: [&manifest[..], &artifact.selectors, &request.settings].concat(),
            name: artifact.name,
            path: artifact.path,
        };
        Ok(cargo::build(&request)?.into_iter().map(source).collect())
    }

    pub fn load(&self, engines: &Engines, machine: &Machine, inputs: &Inputs) -> Result<Module, Error> {
        let guest = Guest::load(&self.path, engines, Ownership::default())?;
        let program = Program::link(guest, &self.path.file_name().unwrap_or_default().to_string_lossy());
        let program = program.map_err(|problem| LoadError { path: self.path.clone(), problem })?;
        let sandbox = Sandbox::new(&program, inputs.clone(), machine.limits())?;
        let args =
            inputs.args.first().map(|_| "--".to_owned()).into_iter().chain(inputs.args.iter().cloned());
        let words = self.words.iter().cloned().chain(machine.words()).chain(args).collect();
        Ok(Module { name: self.name.clone(), sandbox, words })
    }
}

impl Module {
    /// What ndwasm cannot see or provide in this module.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.sandbox.guest().hooked.gaps.clone();
        if !self.sandbox.program().unknown_imports.is_empty() {
            let imports: Vec<_> =
                self.sandbox.program().unknown_imports.iter().map(|name| format!("`{name}`")).collect();
            notes.push(format!(
                "WASI lacks its imports {}; a test that calls one is unsupported",
                imports.join(", ")
            ));
        }
        notes.into_iter().map(|note| format!("{}: {note}", self.name)).collect()
    }
}
