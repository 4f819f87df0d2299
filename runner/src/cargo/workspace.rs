//! The user's workspace, as Cargo sees it without resolving dependencies.

use super::wrapper::dep_info::DepInfo;
use super::{CargoError, TargetId, manifest};
use crate::report::Kind;
use crate::wasm::Ownership;
use cargo_metadata::{Artifact, Metadata, MetadataCommand, Package};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use wildmatch::WildMatch;

pub struct Workspace {
    metadata: Metadata,
    /// The directories of path dependencies and patches that are not members.
    outside: BTreeSet<PathBuf>,
    /// The environment variables that Cargo's configuration sets for tests.
    pub(super) configured_variables: BTreeMap<String, String>,
}

pub fn directory_of(package: &Package) -> &Path {
    package.manifest_path.as_std_path().parent().unwrap_or(Path::new("/"))
}

fn metadata(command: &MetadataCommand) -> Result<Metadata, CargoError> {
    command.exec().map_err(|error| match error {
        cargo_metadata::Error::Io(error) => CargoError::Missing("cargo", error),
        cargo_metadata::Error::CargoMetadata { stderr } => {
            CargoError::Package(stderr.trim().trim_start_matches("error: ").to_owned())
        }
        other => CargoError::Package(other.to_string()),
    })
}

impl Workspace {
    /// The workspace of this manifest, or else of the current directory.
    pub fn find(manifest: Option<&Path>) -> Result<Workspace, CargoError> {
        let mut command = MetadataCommand::new();
        if let Some(path) = manifest {
            command.manifest_path(path);
        }
        let metadata = metadata(command.no_deps())?;
        let own = metadata.packages.iter().map(directory_of).chain([metadata.workspace_root.as_std_path()]);
        let own: BTreeSet<_> = own.map(Path::to_owned).collect();
        let (mut outside, mut pending) = (BTreeSet::new(), Vec::from_iter(own.iter().cloned()));
        while let Some(directory) = pending.pop() {
            pending.extend(
                manifest::referenced_directories(&directory)
                    .into_iter()
                    .filter(|it| !own.contains(it) && outside.insert(it.clone())),
            );
        }
        let configured_variables = configured_variables(&std::env::current_dir().unwrap_or_default());
        Ok(Workspace { metadata, outside, configured_variables })
    }

    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    pub fn members(&self) -> &[Package] {
        &self.metadata.packages
    }

    /// The member that a crate was built from.
    pub fn member_of(&self, artifact: &Artifact) -> Option<&Package> {
        self.members().iter().find(|member| member.id == artifact.package_id)
    }

    pub fn target_directory(&self) -> &Path {
        self.metadata.target_directory.as_std_path()
    }

    /// ndwasm's part of a target directory. Nothing else there is touched.
    pub fn own_directory_in(target: &Path) -> PathBuf {
        target.join("ndwasm")
    }

    pub fn own_directory(&self) -> PathBuf {
        Workspace::own_directory_in(self.target_directory())
    }

    /// The directory in which ndwasm builds.
    ///
    /// Each checkout has its own, even if they share a target directory. Otherwise Cargo would mistake a
    /// copy's packages for the original's, and look at the wrong files to see whether they have changed.
    pub fn build_directory(&self) -> PathBuf {
        let name = blake3::hash(self.root().as_os_str().as_encoded_bytes()).to_hex();
        self.own_directory().join(&name[..12])
    }

    /// Every target of every member, with its first source file.
    pub fn targets(&self) -> impl Iterator<Item = (TargetId, &Path)> {
        self.members().iter().flat_map(|member| {
            let targets = member.targets.iter().filter(|target| !target.is_custom_build());
            targets.flat_map(|target| {
                let id = TargetId::new(&member.name, target);
                let doctests = (id.kind == Kind::Lib).then(|| id.doctests());
                [id].into_iter().chain(doctests).map(|id| (id, target.src_path.as_std_path()))
            })
        })
    }

    /// The root source file of a target, relative to the workspace.
    pub fn first_file(&self, target: &TargetId) -> Option<String> {
        let (_, file) = self.targets().find(|(it, _)| it == target)?;
        Some(file.strip_prefix(self.root()).unwrap_or(file).display().to_string())
    }

    /// The target of `package` from which Cargo itself built the test binary `binary`.
    pub fn target_of(&self, package: &str, binary: &Path) -> Option<TargetId> {
        // Cargo adds a dash and a hash to the crate's name. A library and a binary may have one name, and
        // then rustc's list of what it read, which starts with the first source file, tells them apart.
        let (name, _) = binary.file_stem()?.to_str()?.rsplit_once('-')?;
        let named =
            self.targets().filter(|(it, _)| it.package == package && it.name.replace('-', "_") == name);
        let mut named = Vec::from_iter(named.filter(|(it, _)| it.kind != Kind::Doc));
        if named.len() > 1 {
            let first = DepInfo::read(&binary.with_extension("d")).files.into_iter().next()?;
            named.retain(|(_, source)| *source == self.root().join(&first));
        }
        named.pop().map(|(target, _)| target)
    }

    /// The directories of the local manifests that are not the workspace's.
    pub fn outside_directories(&self) -> impl Iterator<Item = &Path> {
        self.outside.iter().map(PathBuf::as_path)
    }

    pub fn ownership(&self) -> Ownership {
        let own = self.members().iter().map(|member| (directory_of(member).to_owned(), true));
        Ownership::of(own.chain(self.outside_directories().map(|path| (path.to_owned(), false))).collect())
    }

    /// Cargo would also test a dependency that `-p` names, and ndwasm knows only the members.
    pub fn require_members(&self, specs: &[String]) -> Result<(), CargoError> {
        let names = |spec: &str, package: &Package| {
            let name = spec.rsplit(['#', '/']).next().and_then(|it| it.split(['@', ':']).next());
            spec == package.id.repr || WildMatch::new(name.unwrap_or(spec)).matches(&package.name)
        };
        match specs.iter().find(|spec| !self.members().iter().any(|member| names(spec, member))) {
            Some(spec) => Err(CargoError::Cargo(format!("`{spec}` names no member of the workspace"))),
            None => Ok(()),
        }
    }

    /// Adds the local packages of a build that no manifest names, such as a `[patch]` in Cargo's configuration.
    pub fn add_local_packages(&mut self, artifacts: &[Artifact]) {
        let local = artifacts.iter().filter(|it| it.package_id.repr.starts_with("path+"));
        let others = local
            .filter(|it| self.member_of(it).is_none() && !it.manifest_path.iter().any(|it| it == "rustlib"));
        let directories =
            Vec::from_iter(others.filter_map(|it| it.manifest_path.parent().map(PathBuf::from)));
        self.outside.extend(directories);
    }
}

/// The `[env]` table of Cargo's configuration, as seen from `directory`.
///
/// Natively a variable that the host has set wins over an entry without `force`. Here the entry always
/// applies, since nothing of the host may reach a guest.
fn configured_variables(directory: &Path) -> BTreeMap<String, String> {
    match cargo_config2::Config::load_with_cwd(directory) {
        Ok(config) => {
            let entries = config.env.into_iter();
            entries.map(|(name, entry)| (name, entry.value.to_string_lossy().into_owned())).collect()
        }
        // Cargo has just accepted this configuration, so it may use a setting that is newer than the library.
        Err(error) => {
            anstream::eprintln!("warning: tests get no variables from Cargo's `[env]` table: {error}");
            BTreeMap::new()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_configuration_wins_and_relative_paths_start_at_their_own() {
        let root = tempfile::tempdir().unwrap();
        let inner = root.path().join("inner");
        let outer_text = "[env]\nBOTH = 'outer'\nDATA = { value = 'data', relative = true }\n";
        let inner_text = "\u{feff}[env]\nBOTH = 'inner'\nPATH = 'not the host'\n";
        for (directory, name, text) in
            [(root.path(), "config", outer_text), (&inner, "config.toml", inner_text)]
        {
            std::fs::create_dir_all(directory.join(".cargo")).unwrap();
            std::fs::write(directory.join(".cargo").join(name), text).unwrap();
        }
        let variables = configured_variables(&inner);
        assert_eq!(variables["BOTH"], "inner");
        assert_eq!(variables["PATH"], "not the host");
        assert_eq!(Path::new(&variables["DATA"]), root.path().join("data"));
    }
}
