//! Refuses an output that would replace something of the user's.

use crate::engine::session::config::file::Config;
use crate::engine::session::config::settings::{CargoSettings, TestSettings};
use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::engine::session::loading::modules::{ModuleFile, ModuleFiles};
use crate::engine::session::stored::files::{in_real_directory, resolved};
use crate::engine::session::stored::own_files::Content;
use crate::platform;
use crate::wasm::{project_files, source_endings};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Why a call reads a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InputRole {
    Config,
    Module,
    ReportToMerge,
    Token,
    From,
    Stdin,
    ToReduce,
    EarlierReport,
    Regressions,
    Manifest,
}

impl InputRole {
    fn words(self) -> &'static str {
        match self {
            InputRole::Config => "a file of settings",
            InputRole::Module => "the module",
            InputRole::ReportToMerge => "a report to merge",
            InputRole::Token => "the world to replay",
            InputRole::From => "the file of `--from`",
            InputRole::Stdin => "the standard input",
            InputRole::ToReduce => "the input",
            InputRole::EarlierReport => "the earlier report",
            InputRole::Regressions => "the file of regressions",
            InputRole::Manifest => "a manifest",
        }
    }
}

/// What a subcommand writes to its `--output`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Report,
    Recording,
    ReducedInput,
}

/// No output gets one of these names or endings, whether or not the file is there.
const SETTINGS: &str = "ndwasm.toml ndwasm-regressions.txt";
const MODULES: &str = "wat wasm";
/// Nor does it replace a file with one of these, or a hidden one, unless that is a report.
const OTHER_SETTINGS: &str =
    "BUILD WORKSPACE Makefile Dockerfile CMakeLists.txt Justfile justfile package.json package-lock.json";
const OTHER_SOURCES: &str =
    "s asm inc ld wit proto py sh js ts java toml lock work yml yaml ini cfg conf env bazel bzl mk cmake nix";

/// The files that a call writes, and those that it must leave as they are.
pub struct Protected {
    product: Product,
    outputs: Vec<PathBuf>,
    /// Outputs of Rust source. Their writer replaces only a file that it wrote, so here they must only be no input.
    rust_outputs: Vec<PathBuf>,
    inputs: Vec<(PathBuf, InputRole)>,
    mounts: Vec<PathBuf>,
}

fn owned(paths: impl IntoIterator<Item: AsRef<Path>>) -> Vec<PathBuf> {
    paths.into_iter().map(|path| path.as_ref().to_owned()).collect()
}

fn is_setting(path: &Path) -> bool {
    let is_cargos = path.with_extension("").ends_with(".cargo/config");
    is_cargos || has_name(path, SETTINGS) || project_files().any(|name| has_name(path, name))
}

fn has_name(path: &Path, names: &str) -> bool {
    names.split(' ').any(|name| path.ends_with(name))
}

fn has_ending(path: &Path, endings: &str) -> bool {
    path.extension().is_some_and(|own| endings.split(' ').any(|ending| own.eq_ignore_ascii_case(ending)))
}

fn is_of_another_tool(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    is_hidden || has_name(path, OTHER_SETTINGS) || has_ending(path, OTHER_SOURCES)
}

impl Protected {
    pub fn new(
        config: &Config,
        product: Product,
        outputs: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Protected {
        let protected = Protected {
            product,
            outputs: owned(outputs),
            rust_outputs: Vec::new(),
            inputs: Vec::new(),
            mounts: Vec::new(),
        };
        protected.reading(InputRole::Config, &config.path)
    }

    pub fn writing_rust(self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Protected {
        Protected { rust_outputs: owned(paths), ..self }
    }

    pub fn reading(mut self, input: InputRole, paths: impl IntoIterator<Item: AsRef<Path>>) -> Protected {
        let real = |path: PathBuf| if path.as_os_str() == "-" { platform::STDIN.into() } else { path };
        self.inputs.extend(owned(paths).into_iter().map(|path| (real(path), input)));
        self
    }

    fn mounting(mut self, directories: impl IntoIterator<Item: AsRef<Path>>) -> Protected {
        self.mounts
            .extend(directories.into_iter().filter_map(|directory| directory.as_ref().canonicalize().ok()));
        self
    }

    /// Adds the standard input and the mounts of every test.
    pub fn running(self, session: &Session) -> Protected {
        let overridden = (0..session.config.overrides.len()).map(|index| session.settings_with(&[index]));
        [session.settings()].into_iter().chain(overridden).fold(
            self,
            |protected, TestSettings { run, .. }| {
                protected
                    .reading(InputRole::Stdin, &run.stdin)
                    .mounting(run.dir.iter().map(|it| &it.value.host))
            },
        )
    }

    pub fn building(self, cargo: &CargoSettings) -> Protected {
        self.reading(InputRole::Manifest, &cargo.manifest_path).mounting(&cargo.in_package)
    }

    /// Adds what is known only once the modules have been found or built.
    pub fn loading(self, sources: &ModuleFiles) -> Protected {
        self.reading(InputRole::Module, sources.list.iter().map(|source| &source.path))
            .mounting(sources.list.iter().flat_map(ModuleFile::mounted_directories))
            .mounting(sources.root())
    }

    /// Checks each output. A subcommand does this before any work, and again after [`Protected::loading`].
    pub fn check(&self) -> Result<(), Error> {
        let mut targets = Vec::new();
        for output in self.outputs.iter().chain(&self.rust_outputs).filter(|path| path.as_os_str() != "-") {
            let target = resolved(output);
            let users_file =
                || self.users_file(output, &target).filter(|_| !self.rust_outputs.contains(output));
            let cause = if targets.contains(&target) {
                Some("it is named twice".to_owned())
            } else {
                self.input_at(output, &target)
                    .or_else(users_file)
                    .map(|what| format!("it is {what}, which is never overwritten"))
            };
            if let Some(cause) = cause {
                return Err(Error::usage(
                    format!("cannot write to {}: {cause}", output.display()),
                    "name another file for the output",
                ));
            }
            targets.push(target);
        }
        Ok(())
    }

    /// What the call reads at `output`, which resolves to `target`. A terminal or a pipe loses nothing by a write.
    fn input_at(&self, output: &Path, target: &Path) -> Option<&'static str> {
        let is_it = |input: &Path| match output.metadata() {
            Ok(found) => {
                found.is_file() && input.is_file() && same_file::is_same_file(input, output).unwrap_or(false)
            }
            Err(_) => resolved(input) == target,
        };
        self.inputs.iter().find(|(input, _)| is_it(input)).map(|(_, input)| input.words())
    }

    /// A reduced input may well be source code. Then only a file that the module was built from is spared.
    fn is_reduced_source(&self, target: &Path) -> bool {
        let of = |wanted| self.inputs.iter().filter(move |(_, what)| *what == wanted).map(|(path, _)| path);
        let name = target.file_name().map_or(&[][..], OsStr::as_encoded_bytes);
        let is_built_from = |module| {
            std::fs::read(module).is_ok_and(|bytes| bytes.windows(name.len().max(1)).any(|it| it == name))
        };
        self.product == Product::ReducedInput
            && (!target.exists()
                || (of(InputRole::ToReduce).any(|input| input.extension() == target.extension())
                    && !of(InputRole::Module).any(is_built_from)))
    }

    /// What of the user's is at `output`, although the call does not name it.
    fn users_file(&self, output: &Path, target: &Path) -> Option<&'static str> {
        let names = [in_real_directory(output), target.to_owned()];
        // Cargo marks its target directory so. What is in there can be made again.
        let is_mounted = |path: &PathBuf| {
            self.mounts.iter().any(|mount| {
                let mut between = path.ancestors().take_while(|directory| directory != mount);
                path.starts_with(mount) && !between.any(|directory| directory.join("CACHEDIR.TAG").is_file())
            })
        };
        match Content::of(target) {
            _ if names.iter().any(|name| is_setting(name)) => Some("a manifest or a file of settings"),
            _ if names
                .iter()
                .any(|name| source_endings().chain([MODULES]).any(|it| has_ending(name, it)))
                && !self.is_reduced_source(target) =>
            {
                Some("a source file or a module")
            }
            Content::Recording if self.product == Product::Recording => None,
            Content::Recording => Some("a recording"),
            Content::Module if self.product != Product::ReducedInput => Some("a module"),
            Content::Worlds => Some("a file of saved worlds"),
            Content::Other if names.iter().any(is_mounted) => Some("a file that the guest can read"),
            Content::Other
                if names.iter().any(|name| is_of_another_tool(name)) && !self.is_reduced_source(target) =>
            {
                Some("a source file or a file of settings")
            }
            Content::Nothing | Content::Report | Content::Module | Content::Other => None,
        }
    }
}
