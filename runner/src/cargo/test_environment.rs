//! The world that `cargo test` gives a test: its directory, its workspace and Cargo's variables.

use super::shadow::Shadow;
use super::workspace::{Workspace, directory_of};
use super::{TargetId, manifest};
use crate::wasm::{Mount, Package};
use cargo_metadata::BuildScript;
use std::collections::BTreeMap;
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
    /// The world of the member in `directory` for a test binary that Cargo itself built at `binary`, and its target.
    pub fn world_in(&self, directory: &Path, binary: &Path) -> Option<(Package, Option<TargetId>)> {
        let directory = directory.canonicalize().ok()?;
        let member = self
            .members()
            .iter()
            .find(|it| directory_of(it).canonicalize().is_ok_and(|it| it == directory))?;
        // It lies in TARGET/TRIPLE/PROFILE/deps.
        let world = self.world_of(member, std::path::absolute(binary).ok()?.ancestors().nth(3)?);
        Some((world, self.target_of(&member.name, binary)))
    }

    /// `built_in` is the directory of the build's target triple.
    pub(super) fn world_of(&self, member: &cargo_metadata::Package, built_in: &Path) -> Package {
        let version = &member.version;
        let about = [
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
        // Cargo has had the directory for tests' files in both places.
        let directories =
            Vec::from_iter(built_in.ancestors().take(2).map(|directory| text(&directory.join("tmp"))));
        let mut variables = configured_variables(&std::env::current_dir().unwrap_or_default());
        variables.extend(about.map(|(name, value)| (format!("CARGO_PKG_{name}"), value)));
        variables.extend([
            ("CARGO".to_owned(), "cargo".to_owned()),
            ("CARGO_MANIFEST_DIR".to_owned(), text(directory_of(member))),
            ("CARGO_MANIFEST_PATH".to_owned(), member.manifest_path.to_string()),
            ("CARGO_TARGET_TMPDIR".to_owned(), directories[0].clone()),
        ]);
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
        Package { directory: text(directory_of(member)), variables, mounts, directories }
    }
}

/// Where a build script runs in the shadow, a path that it passed on may lead there.
pub fn add_build_script(world: &mut Package, script: &BuildScript, shadow: &Shadow) {
    world.variables.extend(script.env.iter().map(|(name, value)| (name.clone(), shadow.unshadowed(value))));
    world.variables.insert("OUT_DIR".to_owned(), script.out_dir.to_string());
    world.mounts.extend(script.out_dir.is_dir().then(|| in_place(script.out_dir.as_std_path())));
}

/// The `[env]` tables of Cargo's configuration, as seen from `directory`.
fn configured_variables(directory: &Path) -> BTreeMap<String, String> {
    let home =
        std::env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".cargo")));
    let mut variables = BTreeMap::new();
    for cargo in directory.ancestors().map(|directory| directory.join(".cargo")).chain(home) {
        let file =
            ["config", "config.toml"].iter().find_map(|name| std::fs::read_to_string(cargo.join(name)).ok());
        let Some(toml::Value::Table(table)) =
            file.and_then(|file| manifest::parse(&file).ok()?.remove("env"))
        else {
            continue;
        };
        for (name, entry) in table {
            let is_on = |key| entry.get(key).and_then(toml::Value::as_bool) == Some(true);
            let Some(value) = entry.get("value").unwrap_or(&entry).as_str() else { continue };
            let base = cargo.parent().filter(|_| is_on("relative"));
            // A value of the host's own would win natively, but nothing of the host may reach a guest.
            variables
                .entry(name)
                .or_insert_with(|| base.map_or_else(|| value.to_owned(), |base| text(&base.join(value))));
        }
    }
    variables
}
