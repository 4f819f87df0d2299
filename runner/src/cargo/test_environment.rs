//! The environment that `cargo test` gives a test: its directory, its files and Cargo's environment
//! variables.

use super::TargetId;
use super::doctests::{self, listing::ModuleNote};
use super::invocation::BuildLog;
use super::programs;
use super::workspace::{Workspace, directory_of};
use crate::report::Kind;
use crate::wasm::{Mount, Package};
use cargo_metadata::Artifact;
use ndwasm_model::Triple;
use std::fmt::Display;
use std::path::{Path, PathBuf};

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn in_place(path: &Path) -> Mount {
    Mount { host: path.to_owned(), guest: text(path) }
}

fn or_empty(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

impl Workspace {
    /// The environment and the target of a test binary that Cargo itself built, for the member in
    /// `directory`.
    pub fn environment_of_binary(
        &self,
        directory: &Path,
        binary: &Path,
    ) -> Option<(Package, Option<TargetId>)> {
        let directory = directory.canonicalize().ok()?;
        let member = self
            .members()
            .iter()
            .find(|it| directory_of(it).canonicalize().is_ok_and(|it| it == directory))?;
        // The binary lies in TARGET/TRIPLE/PROFILE/deps.
        let note = ModuleNote::read(binary);
        let binary = match &note {
            Some(note) => doctests::modules::executable(&note.profile),
            None => std::path::absolute(binary).ok()?,
        };
        let (profile, mut target) = (binary.ancestors().nth(2)?, self.target_of(&member.name, &binary));
        let mut environment = self.environment_of(member, &binary, profile.parent()?);
        if let Some(note) = note {
            let library = member.targets.iter().find(|it| doctests::modules::is_library(it))?;
            target = Some(TargetId::new(&member.name, library).doctests());
            environment.doctests =
                Some(note.doctests.into_iter().map(|it| doctests::modules::test(it, self.root())).collect());
        }
        if let Some(out_dir) = out_dir_of(member, profile) {
            let output = std::fs::read_to_string(out_dir.with_file_name("output")).unwrap_or_default();
            let variables = output.lines().filter_map(|line| {
                let (name, value) = line
                    .strip_prefix("cargo:")?
                    .trim_start_matches(':')
                    .strip_prefix("rustc-env=")?
                    .split_once('=')?;
                Some((name.to_owned(), value.to_owned()))
            });
            add_build_script(&mut environment, &out_dir, variables);
        }
        let suffix = if binary.extension().is_some() { ".wasm" } else { "" };
        let path_of = |name: &str| Some(profile.join(format!("{name}{suffix}"))).filter(|it| it.is_file());
        add_programs(&mut environment, member, target.as_ref(), path_of);
        environment.companions = programs::on_disk(self, profile);
        Some((environment, target))
    }

    /// The environment of a test binary that ndwasm had Cargo build, with what only that build tells.
    pub(super) fn environment_of_built(
        &self,
        member: &cargo_metadata::Package,
        binary: &Artifact,
        path: &Path,
        log: &BuildLog,
        built_in: &Path,
    ) -> Package {
        let mut environment = self.environment_of(member, path, built_in);
        // A package that a build script uses too has a second run of its own script, for the host.
        let scripts =
            log.scripts.iter().filter(|it| it.package_id == member.id && it.out_dir.starts_with(built_in));
        for script in scripts {
            add_build_script(&mut environment, script.out_dir.as_ref(), script.env.iter().cloned());
        }
        let programs = || {
            log.artifacts
                .iter()
                .filter(|it| it.package_id == member.id && it.target.is_bin() && !it.profile.test)
        };
        let path_of =
            |name: &str| Some(programs().find(|it| it.target.name == name)?.executable.as_ref()?.into());
        add_programs(&mut environment, member, Some(&TargetId::new(&member.name, &binary.target)), path_of);
        environment
    }

    /// The environment of a member's test binary. `built_in` is the build's directory for the target triple.
    fn environment_of(&self, member: &cargo_metadata::Package, binary: &Path, built_in: &Path) -> Package {
        let version = &member.version;
        let package_variables = [
            ("NAME", member.name.to_string()),
            ("VERSION", version.to_string()),
            ("VERSION_MAJOR", version.major.to_string()),
            ("VERSION_MINOR", version.minor.to_string()),
            ("VERSION_PATCH", version.patch.to_string()),
            ("VERSION_PRE", version.pre.to_string()),
            ("AUTHORS", member.authors.join(":")),
            ("DESCRIPTION", or_empty(member.description.as_ref())),
            ("HOMEPAGE", or_empty(member.homepage.as_ref())),
            ("REPOSITORY", or_empty(member.repository.as_ref())),
            ("LICENSE", or_empty(member.license.as_ref())),
            ("LICENSE_FILE", or_empty(member.license_file.as_ref())),
            ("RUST_VERSION", or_empty(member.rust_version.as_ref())),
            ("README", or_empty(member.readme.as_ref())),
        ];
        let temporary = text(&built_in.join("tmp"));
        let mut variables = self.configured_variables.clone();
        variables.extend(package_variables.map(|(name, value)| (format!("CARGO_PKG_{name}"), value)));
        variables.extend([
            ("CARGO".to_owned(), "cargo".to_owned()),
            ("CARGO_MANIFEST_DIR".to_owned(), text(directory_of(member))),
            ("CARGO_MANIFEST_PATH".to_owned(), member.manifest_path.to_string()),
            ("CARGO_TARGET_TMPDIR".to_owned(), temporary.clone()),
        ]);
        if built_in.ends_with(Triple::Linux.name()) {
            let directories = Vec::from_iter(binary.ancestors().skip(1).take(2).map(text));
            variables.insert("LD_LIBRARY_PATH".to_owned(), directories.join(":"));
            // Without this, insta starts Cargo to ask where the snapshots' paths begin.
            variables.entry("INSTA_WORKSPACE_ROOT".to_owned()).or_insert_with(|| text(self.root()));
        }
        // Fixtures also lie elsewhere in the repository, or behind a link in the package.
        let repository = self.root().ancestors().find(|directory| directory.join(".git").exists());
        let entries = ["", "tests"]
            .into_iter()
            .flat_map(|name| directory_of(member).join(name).read_dir())
            .flatten()
            .flatten();
        let linked = entries
            .filter(|entry| entry.path().is_symlink())
            .filter_map(|entry| entry.path().canonicalize().ok());
        let local = self
            .members()
            .iter()
            .map(directory_of)
            .chain(self.outside_directories())
            .chain([self.root()])
            .chain(repository);
        let mut outermost: Vec<_> = local
            .map(Path::to_owned)
            .chain(linked)
            .filter(|it| it.is_dir() && it.parent().is_some())
            .collect();
        outermost.sort();
        outermost.dedup_by(|inner, outer| inner.starts_with(outer));
        let mounts = outermost.iter().map(|directory| in_place(directory)).collect();
        Package {
            directory: text(directory_of(member)),
            variables,
            mounts,
            directories: vec![temporary],
            executable: Some(text(binary)),
            companions: Vec::new(),
            doctests: None,
            usual_place: binary.ancestors().nth(2).and_then(|profile| {
                Some([profile.to_owned(), self.root().join("target").join(profile.file_name()?)])
            }),
        }
    }
}

fn add_build_script(
    environment: &mut Package,
    out_dir: &Path,
    variables: impl Iterator<Item = (String, String)>,
) {
    environment.variables.extend(variables.chain([("OUT_DIR".to_owned(), text(out_dir))]));
    environment.mounts.extend(out_dir.is_dir().then(|| in_place(out_dir)));
}

/// Tells an integration test or a benchmark where its package's programs are.
fn add_programs(
    environment: &mut Package,
    member: &cargo_metadata::Package,
    target: Option<&TargetId>,
    path_of: impl Fn(&str) -> Option<PathBuf>,
) {
    if target.is_some_and(|target| matches!(target.kind, Kind::Test | Kind::Bench)) {
        let names = member.targets.iter().filter(|it| it.is_bin()).map(|it| &it.name);
        environment
            .variables
            .extend(names.filter_map(|name| Some((format!("CARGO_BIN_EXE_{name}"), text(&path_of(name)?)))));
    }
}

/// The output directory of a member's build script, in the directory of a profile. Cargo tells its runner which of several
/// it is. A replay has to take the latest.
fn out_dir_of(member: &cargo_metadata::Package, profile: &Path) -> Option<PathBuf> {
    member.targets.iter().find(|target| target.is_custom_build())?;
    let is_own = |name: &str| name.rsplit_once('-').is_some_and(|(package, _)| member.name == package);
    let runs = profile
        .join("build")
        .read_dir()
        .ok()?
        .flatten()
        .filter(|it| it.file_name().to_str().is_some_and(is_own));
    let told = std::env::var_os("OUT_DIR").map(PathBuf::from);
    let rank = |out_dir: &PathBuf| {
        let written = out_dir.with_file_name("output").metadata().and_then(|it| it.modified());
        (told.as_ref() == Some(out_dir), written.ok())
    };
    runs.map(|run| run.path().join("out")).filter(|it| it.is_dir()).max_by_key(rank)
}
