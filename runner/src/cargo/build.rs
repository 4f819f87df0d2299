//! Builds as many of the selected tests as can be built for WebAssembly.

use super::compiler::{self, Compiler};
use super::doctests::modules::{Library, libraries};
use super::invocation::{self, BuildLog};
use super::loss::notices;
use super::programs;
use super::source::scan::SourceTests;
use super::workspace::Workspace;
use super::wrapper::placeholder::Failure;
use super::wrapper::settings::{Purpose, WrapperSettings};
use super::{CargoError, Request, TargetId};
use crate::report::{Kind, Unbuilt};
use crate::wasm::{self, Ownership};
use ndwasm_model::Triple;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// One test binary.
#[derive(Clone, Debug)]
pub struct Artifact {
    pub target: TargetId,
    pub path: PathBuf,
    /// The directory, environment variables and mounts that `cargo test` would give it.
    pub environment: Arc<wasm::Package>,
    pub features: Vec<String>,
}

/// What a build for WebAssembly gave.
#[derive(Debug)]
pub struct Built {
    pub compiler: Compiler,
    pub artifacts: Vec<Artifact>,
    /// The targets that were selected and did not build, each with its first error.
    pub unbuilt: Vec<Unbuilt>,
    pub notes: Vec<String>,
    pub ownership: Ownership,
}

/// Builds the selected tests, with Cargo's progress on standard error.
pub fn build(request: &Request) -> Result<(Workspace, Built), CargoError> {
    let purpose = if request.is_for_audit { Purpose::Audit } else { Purpose::Check };
    let (mut workspace, compiler) = compiler::prepare(request, purpose)?;
    let directory = compiler.directory(&workspace, purpose);
    let log = run_cargo(&request.cargo_words(), &compiler, purpose, &directory)?;
    workspace.add_local_packages(&log.artifacts);

    let built_in = directory.join(compiler.triple.name());
    let companions = companions(request, &workspace, &compiler, &directory, &log);

    let (mut artifacts, mut unbuilt, mut is_optimised) = (Vec::new(), Vec::new(), false);
    for built in log.artifacts.iter().filter(|it| it.profile.test) {
        let (Some(path), Some(member)) = (&built.executable, workspace.member_of(built)) else { continue };
        let target = TargetId::new(&member.name, &built.target);
        if let Some(failure) = Failure::read(path.as_ref()) {
            unbuilt.push((target, failure.reason()));
        } else if built.target.is_proc_macro() {
            unbuilt.push((target, "Cargo builds a procedural macro only for the host".to_owned()));
        } else {
            is_optimised |= built.profile.opt_level != "0";
            let environment = workspace.environment_of_built(member, built, path.as_ref(), &log, &built_in);
            let environment = wasm::Package { companions: companions.clone(), ..environment };
            let (path, features) = (path.into(), built.features.clone());
            artifacts.push(Artifact { target, path, environment: Arc::new(environment), features });
        }
    }
    for Library { target, modules } in libraries(&workspace, &log, &built_in) {
        let artifact = |(path, environment)| Artifact {
            target: target.clone(),
            path,
            environment: Arc::new(environment),
            features: Vec::new(),
        };
        match modules {
            Ok(modules) => artifacts.extend(modules.into_iter().map(artifact)),
            Err(reason) => unbuilt.push((target, reason)),
        }
    }
    artifacts.sort_by(|one, other| one.target.cmp(&other.target));
    unbuilt.sort();

    let mut notes = compiler.notes.clone();
    notes.extend(replaced_crates(&log, &unbuilt));
    notes.extend(notices::notes(&log.scripts, &log.artifacts));
    if is_optimised {
        let on_wasi = ", and `home_dir` and `available_parallelism` give nothing";
        notes.push(format!(
            "the tests are optimised, so a site may be a few lines off or in a function with the same body{}",
            if compiler.triple == Triple::Linux { "" } else { on_wasi }
        ));
    }
    let unbuilt =
        unbuilt.into_iter().map(|(target, reason)| unbuilt_target(&workspace, target, reason)).collect();
    let built = Built { compiler, artifacts, unbuilt, notes, ownership: workspace.ownership() };
    Ok((workspace, built))
}

/// The programs of the packages whose tests were built. Only on Linux can a test start one.
fn companions(
    request: &Request,
    workspace: &Workspace,
    compiler: &Compiler,
    directory: &Path,
    log: &BuildLog,
) -> Vec<Arc<wasm::Companion>> {
    let executables =
        || log.artifacts.iter().filter_map(|it| Some((it, it.executable.as_ref()?.as_std_path())));
    let tests = || executables().filter(|(it, _)| it.profile.test && !it.target.is_proc_macro());
    // A test binary lies in PROFILE/deps or PROFILE/examples.
    let profile = tests().find_map(|(_, path)| path.ancestors().nth(2));
    let Some(profile) = profile.filter(|_| compiler.triple == Triple::Linux) else { return Vec::new() };
    let members = tests().filter_map(|(it, _)| workspace.member_of(it));
    let built = Vec::from_iter(executables().map(|(_, path)| path));

    let (request, compiler, directory) = (request.clone(), compiler.clone(), directory.to_owned());
    let builder: programs::Builder = Arc::new(move |program| {
        let log = run_cargo(&request.words_to_build(program), &compiler, Purpose::Check, &directory);
        log.map(drop).map_err(|error| match error {
            CargoError::Cargo(error) => wasm::Unavailable::Unbuilt(error),
            other => wasm::Unavailable::Host(wasm::HostError(other.to_string())),
        })
    });
    programs::of_members(members, profile, &built, &builder)
}

fn run_cargo(
    words: &[OsString],
    compiler: &Compiler,
    purpose: Purpose,
    directory: &Path,
) -> Result<BuildLog, CargoError> {
    let scratch = std::fs::create_dir_all(directory).and_then(|()| tempfile::tempdir_in(directory));
    let scratch = scratch.map_err(|cause| CargoError::Directory { path: directory.to_owned(), cause })?;
    let settings =
        WrapperSettings { killed: Some(scratch.path().join("killed")), ..compiler.wrapper_settings(purpose) };
    let mut cargo = compiler.cargo(&settings, directory)?;
    settings.install(&mut cargo, "RUSTDOC").map_err(|error| CargoError::Missing("ndwasm", error))?;
    cargo.args(words).args(["--target", compiler.triple.name()]);
    let log = invocation::run(cargo, settings.killed.as_deref())?;
    if log.succeeded { Ok(log) } else { Err(CargoError::Cargo(log.cargo_error())) }
}

/// A note for each crate that has an error of its own, unless one of its package's `unbuilt` targets already shows that.
fn replaced_crates(log: &BuildLog, unbuilt: &[(TargetId, String)]) -> Vec<String> {
    let files = log.artifacts.iter().filter(|it| !it.profile.test).filter_map(|it| it.filenames.first());
    let failures = BTreeSet::from_iter(files.filter_map(|file| Failure::read(file.as_ref())));
    let is_shown =
        |it: &Failure| unbuilt.iter().any(|(target, why)| target.package == it.culprit && *why == it.error);
    let note = |Failure { culprit, error, .. }| {
        format!(
            "`{culprit}` does not build for WebAssembly, so only the targets that do not use it were built: {error}"
        )
    };
    failures.into_iter().filter(|it| it.users.is_empty() && !is_shown(it)).map(note).collect()
}

fn unbuilt_target(workspace: &Workspace, target: TargetId, reason: String) -> Unbuilt {
    let file = workspace.first_file(&target);
    Unbuilt {
        package: target.package,
        kind: Some(target.kind),
        module: target.name,
        tests_in_source: file
            .as_ref()
            .filter(|_| target.kind != Kind::Doc)
            .map(|file| SourceTests::of(&workspace.root().join(file)).count()),
        file,
        listed: false,
        accepted: None,
        reason,
    }
}
