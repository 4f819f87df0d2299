//! From WebAssembly files or a Cargo package to sandboxes.

use crate::cargo::{self, Artifact, Built, CargoError, Request, TargetId, Workspace};
use crate::engine::session::config::programs;
use crate::engine::session::config::settings::{CargoSettings, RunSettings};
use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::engine::session::stored::recording::Recording;
use crate::engine::session::stored::tokens::module_fingerprints;
use crate::report::{Report, TestId, Unbuilt};
use crate::wasm::graph::Graph;
use crate::wasm::{
    Companion, Engines, Guest, Inputs, Installed, LoadError, Ownership, Package, Program, Sandbox,
    SystemInterface, Test,
};
use ndwasm_model::Triple;
use ndwasm_model::token::{Origin, fingerprint};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A module on disk.
#[derive(Clone)]
pub struct ModuleFile {
    /// The Cargo target's name, or the file's stem.
    pub name: String,
    pub path: PathBuf,
    /// The Cargo target, if it is known.
    pub target: Option<TargetId>,
    /// What it was built for, if ndwasm built it.
    triple: Option<Triple>,
    /// The Cargo target's first source file, from the workspace's directory, if ndwasm built it.
    pub first_file: Option<String>,
    /// The words that name this module on a command line.
    words: Vec<String>,
    package: Option<Arc<Package>>,
    /// The shell and the small tools that go with its sysroot, if ndwasm built it.
    tools: Option<Arc<Companion>>,
    ownership: Ownership,
    /// The recording that gives the inputs which the command line does not.
    pub recording: Option<Arc<Recording>>,
}

/// The modules of a call.
pub struct ModuleFiles {
    pub list: Vec<ModuleFile>,
    /// What else came of building them, if ndwasm did.
    pub cargo: Option<(Workspace, Built)>,
}

/// A module in its sandbox.
pub struct Module {
    pub source: ModuleFile,
    pub sandbox: Sandbox,
    /// The words that name the module, its inputs and its limits on a command line.
    pub words: Vec<String>,
}

impl ModuleFiles {
    /// The named files or, if there are none, the tests of the selected packages.
    pub fn find(session: &Session, files: &[PathBuf], cargo: &CargoSettings) -> Result<ModuleFiles, Error> {
        ModuleFiles::requested(
            files,
            cargo.request(session.cache_directory.clone()),
            cargo.in_package.as_deref(),
        )
    }

    /// The same, built as `request` says. `in_package` is the package that the named files are of.
    pub fn requested(
        files: &[PathBuf],
        request: Request,
        in_package: Option<&Path>,
    ) -> Result<ModuleFiles, Error> {
        let manifest = request
            .manifest_path
            .iter()
            .flat_map(|it| ["--manifest-path".to_owned(), it.display().to_string()]);
        // Which packages are built together decides their features, so a replay selects the same.
        let before: Vec<_> = manifest.chain(request.package_words()).collect();
        let after = |triple: Option<Triple>, unwind: bool| {
            let target = triple.iter().flat_map(|triple| ["--target", triple.name()]);
            let own = target.chain(unwind.then_some("--unwind")).map(str::to_owned);
            Vec::from_iter(request.settings.iter().cloned().chain(own))
        };
        if let Some(file) = files.first() {
            let after = after(request.triple, request.unwind);
            if let Some(option) = before.iter().chain(&request.targets).chain(&after).next() {
                return Err(already_built(option, file));
            }
            let list = files.iter().map(|file| ModuleFile::of_file(file, in_package));
            return Ok(ModuleFiles { list: list.collect::<Result<_, _>>()?, cargo: None });
        }
        let (workspace, built) = cargo::build(&request)?;
        let triple = built.compiler.triple;
        let after = after(Some(triple).filter(|it| *it != Triple::Linux), built.compiler.unwind);
        let tools = cargo::tools::of_build(&built.compiler, &workspace);
        let source = |artifact: &Artifact| ModuleFile {
            name: artifact.target.name.clone(),
            path: artifact.path.clone(),
            target: Some(artifact.target.clone()),
            triple: Some(triple),
            first_file: workspace.first_file(&artifact.target),
            words: [&before[..], &artifact.target.words(), &after].concat(),
            package: Some(Arc::clone(&artifact.environment)),
            tools: tools.clone(),
            ownership: built.ownership.clone(),
            recording: None,
        };
        Ok(ModuleFiles {
            list: built.artifacts.iter().map(source).collect(),
            cargo: Some((workspace, built)),
        })
    }

    /// The same for a call that may have a recording, which names its module and gives its inputs.
    pub fn recorded(
        session: &Session,
        files: &[PathBuf],
        cargo: &CargoSettings,
        recording: Option<Recording>,
    ) -> Result<ModuleFiles, Error> {
        let Some(recording) = recording.map(Arc::new) else {
            return ModuleFiles::find(session, files, cargo);
        };
        let file = files.first().cloned().unwrap_or_else(|| recording.module());
        if files.is_empty() && !file.is_file() {
            return Err(Error::usage(
                format!("the recording is of {}, which is not here", file.display()),
                "name the module as well",
            ));
        }
        // The module is built, so the target of the recording's token has nothing to choose.
        let mut sources =
            ModuleFiles::find(session, &[file], &CargoSettings { target: None, ..cargo.clone() })?;
        for source in &mut sources.list {
            source.words.extend(["--from".to_owned(), recording.path.display().to_string()]);
            source.recording = Some(Arc::clone(&recording));
        }
        Ok(sources)
    }

    /// The modules that a token may be of: those that it names or, if it names none, all.
    pub fn named_by(&self, origin: &Origin) -> Result<Vec<&ModuleFile>, Error> {
        let is_named = |test: TestId| module_fingerprints(&test).contains(&origin.module);
        let named = Vec::from_iter(self.list.iter().filter(|source| is_named(source.id_of(""))));
        let mut elsewhere = self.cargo.iter().flat_map(|(workspace, _)| workspace.targets());
        match elsewhere.find(|(target, _)| named.is_empty() && is_named(target.test(""))) {
            Some((target, _)) => Err(Error::usage(
                format!(
                    "the token is of `{}` in {}, which is not selected or does not build",
                    target.name, target.package
                ),
                format!("select it with `-p {} {}`", target.package, target.words().join(" ")),
            )),
            None if named.is_empty() => Ok(self.list.iter().collect()),
            None => {
                let is_it = |test: &Test| fingerprint(test.key().as_bytes()) == origin.test;
                Ok(named.into_iter().filter(|source| source.may_have(is_it)).collect())
            }
        }
    }

    /// The doctests of the library that `source` is of. They may be spread over several modules.
    pub fn doctests_beside<'a>(&'a self, source: &'a ModuleFile) -> impl Iterator<Item = &'a Test> {
        let siblings = self.list.iter().filter(|it| it.target == source.target);
        siblings.filter_map(ModuleFile::doctests).flatten()
    }

    /// For a subcommand that has nothing to report unless some target builds.
    pub fn require_some(self) -> Result<ModuleFiles, Error> {
        let mut unbuilt = self.unbuilt();
        if !self.list.is_empty() || unbuilt.is_empty() {
            return Ok(self);
        }
        unbuilt.dedup_by(|next, kept| next.reason == kept.reason);
        let lines =
            Vec::from_iter(unbuilt.iter().map(|target| format!("  {}: {}", target.module, target.reason)));
        Err(CargoError::NothingBuilt(lines.join("\n")).into())
    }

    /// The directory that the files of sites are relative to, if it is known.
    pub fn root(&self) -> Option<&Path> {
        self.cargo.as_ref().map(|(workspace, _)| workspace.root())
    }

    /// Adds the notes and the unbuilt targets of the build to `report`.
    pub fn describe(&self, report: &mut Report) {
        let Some((workspace, built)) = &self.cargo else { return };
        let top = workspace.root().ancestors().find(|directory| directory.join(".git").exists());
        let inside = top
            .and_then(|top| workspace.root().strip_prefix(top).ok())
            .filter(|it| !it.as_os_str().is_empty());
        report.folder = inside.map(|directory| directory.to_string_lossy().replace('\\', "/"));
        report.notes.extend(built.notes.iter().cloned());
        report.unbuilt.splice(..0, self.unbuilt());
    }

    /// The selected targets that did not build.
    pub fn unbuilt(&self) -> Vec<Unbuilt> {
        self.cargo.iter().flat_map(|(_, built)| built.unbuilt.clone()).collect()
    }
}

pub fn already_built(option: &str, file: &Path) -> Error {
    let cause = format!("`{option}` is for a Cargo package, and {} is already built", file.display());
    Error::usage(cause, "leave one of them out; `--filter` selects tests by name")
}

impl ModuleFile {
    /// A file, with the environment of the package in the directory `package` if there is one.
    pub fn of_file(path: &Path, package: Option<&Path>) -> Result<ModuleFile, Error> {
        let text = path.display().to_string();
        let mut source = ModuleFile {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            path: path.to_owned(),
            target: None,
            triple: None,
            first_file: None,
            words: vec![if text.starts_with('-') { format!("./{text}") } else { text }],
            package: None,
            tools: None,
            ownership: Ownership::default(),
            recording: None,
        };
        if let Some(directory) = package {
            let workspace = Workspace::find(Some(&directory.join("Cargo.toml")))?;
            let (environment, target) =
                workspace.environment_of_binary(directory, path).ok_or_else(|| {
                    Error::usage(
                        format!("{} holds a workspace, and no package", directory.display()),
                        "name a member's directory",
                    )
                })?;
            // Cargo adds a dash and 16 hex digits to a target's name.
            let without_hash = source.name.rsplit_once('-').filter(|(_, hash)| hash.len() == 16);
            let name = target.as_ref().map(|target| &*target.name).or(without_hash.map(|(name, _)| name));
            (source.name, source.target) = (name.unwrap_or(&source.name).to_owned(), target);
            source.words.extend(["--in-package".to_owned(), directory.display().to_string()]);
            (source.package, source.ownership) = (Some(Arc::new(environment)), workspace.ownership());
        }
        Ok(source)
    }

    pub fn id_of(&self, test: &str) -> TestId {
        let of_file =
            || TestId { package: None, kind: None, module: self.name.clone(), name: test.to_owned() };
        self.target.as_ref().map_or_else(of_file, |target| target.test(test))
    }

    pub fn doctests(&self) -> Option<&[Test]> {
        self.package.as_ref()?.doctests.as_deref()
    }

    /// Whether it is worth loading for the tests that are wanted. Only doctests are known without that.
    pub fn may_have(&self, is_wanted: impl FnMut(&Test) -> bool) -> bool {
        self.doctests().is_none_or(|doctests| doctests.iter().any(is_wanted))
    }

    /// The host's directories that its package or its recording mounts.
    pub fn mounted_directories(&self) -> impl Iterator<Item = PathBuf> {
        let of_package =
            self.package.iter().flat_map(|package| &package.mounts).map(|mount| mount.host.clone());
        of_package.chain(
            self.recording.iter().flat_map(|recording| &recording.mounts).map(|(host, _)| host.clone()),
        )
    }

    pub fn graph(&self) -> Result<Graph, Error> {
        Ok(Graph::load(&self.path, self.ownership.clone())?)
    }

    /// `program` is this module's.
    pub fn with_probes(&self, program: &Program) -> Result<Arc<Program>, Error> {
        Ok(program.with_probes().map_err(|problem| LoadError { path: self.path.clone(), problem })?)
    }

    pub fn may_have_harness(&self) -> bool {
        Guest::may_have_harness(&self.path)
    }

    pub fn load(&self, session: &Session, engines: &Engines, args: &[String]) -> Result<Module, Error> {
        let guest = Guest::load(&self.path, engines, self.ownership.clone())?;
        let named = self.recording.as_ref().map_or(&self.path, |recording| &recording.module);
        let file_name = named.file_name().unwrap_or_default().to_string_lossy();
        let program = Program::link(guest, if self.package.is_some() { &self.name } else { &file_name });
        let program = program.map_err(|problem| LoadError { path: self.path.clone(), problem })?;
        self.load_from(&program, &session.settings().run, args, &self.surroundings(session)?)
    }

    /// The inputs that it has under any settings.
    pub fn surroundings(&self, session: &Session) -> Result<Inputs, Error> {
        let tools = Some(Arc::clone(self.tools.as_ref().unwrap_or(&session.tools)));
        Ok(Inputs {
            package: self.package.clone(),
            installed: Installed { tools, declared: programs::checked(&session.config.programs)? },
            runfiles: session.runfiles.clone(),
            ..Inputs::default()
        })
    }

    /// All about it that can change its report, but for its bytes and its surroundings.
    pub fn description(&self) -> String {
        let ModuleFile {
            name,
            path,
            target,
            triple,
            first_file,
            words,
            ownership,
            package: _,
            tools: _,
            recording: _,
        } = self;
        format!(
            "{:?}",
            (name, path, target, triple, first_file, words, &ownership.packages, ownership.has_unsafe_code())
        )
    }

    /// Puts a program that is already compiled into a sandbox.
    fn load_from(
        &self,
        program: &Arc<Program>,
        run: &RunSettings,
        args: &[String],
        surroundings: &Inputs,
    ) -> Result<Module, Error> {
        let Inputs { package, installed, runfiles, log, .. } = surroundings.clone();
        let inputs = Inputs { package, installed, log, ..run.inputs(args, runfiles)? };
        let (inputs, args) = match &self.recording {
            Some(recording) => (recording.inputs(inputs), if args == recording.args { &[] } else { args }),
            None => (inputs, args),
        };
        let sandbox = Sandbox::new(program, inputs, run.limits())?;
        let args = args.first().map(|_| "--".to_owned()).into_iter().chain(args.iter().cloned());
        let words = self.words.iter().cloned().chain(run.words()).chain(args).collect();
        Ok(Module { source: self.clone(), sandbox, words })
    }
}

impl Module {
    /// The target that its tokens name. Those of a module that a user brought do not tell one kind of WASI from the
    /// other, since nothing is built to replay them.
    pub fn triple(&self) -> Triple {
        self.source.triple.unwrap_or(match self.sandbox.guest().features.system {
            SystemInterface::Linux => Triple::Linux,
            SystemInterface::Wasi => Triple::WasiThreads,
        })
    }

    /// Whether a world that was found on `triple` means the same here.
    pub fn shares_worlds_with(&self, triple: Triple) -> bool {
        let is_any_wasi = self.source.triple.is_none() && self.triple() != Triple::Linux;
        triple == self.triple() || (is_any_wasi && triple != Triple::Linux)
    }

    /// The same module with other inputs and limits.
    pub fn with(&self, run: &RunSettings) -> Result<Module, Error> {
        self.with_args(run, &self.sandbox.inputs().args)
    }

    /// The same with other arguments too.
    pub fn with_args(&self, run: &RunSettings, args: &[String]) -> Result<Module, Error> {
        self.source.load_from(self.sandbox.program(), run, args, self.sandbox.inputs())
    }

    /// The test that a token is of. A recording may be of a whole test binary.
    pub fn test_of(&self, origin: &Origin) -> Result<Option<Test>, Error> {
        let mut tests =
            self.sandbox.tests()?.into_iter().chain(self.source.recording.iter().map(|_| Test::command()));
        Ok(tests.find(|test| fingerprint(test.key().as_bytes()) == origin.test))
    }

    /// A harness's path is its test's name, after that of its crate.
    pub fn has_harness(&self, test: &Test) -> bool {
        self.sandbox
            .guest()
            .harnesses
            .iter()
            .any(|path| path.split_once("::").is_some_and(|(_, it)| it == test.name))
    }

    /// What ndwasm cannot see or provide in this module.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.sandbox.guest().features.gaps.clone();
        // On Linux most modules name some function that the libc lacks, and never call it.
        if self.triple() != Triple::Linux && !self.sandbox.program().unknown_imports().is_empty() {
            let imports: Vec<_> =
                self.sandbox.program().unknown_imports().iter().map(|name| format!("`{name}`")).collect();
            notes.push(format!(
                "WASI lacks its imports {}; a test that calls one is unsupported",
                imports.join(", ")
            ));
        }
        notes.into_iter().map(|note| format!("{}: {note}", self.source.name)).collect()
    }
}
