//! The environment that `cargo test` gives a test: its directory, its files and Cargo's environment
//! variables.

use super::TargetId;
use super::shadow::Shadow;
use super::workspace::{Workspace, directory_of};
use crate::wasm::{Mount, Package};
use cargo_metadata::BuildScript;
use std::fmt::Display;
use std::path::Path;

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
        let environment = self.environment_of(member, std::path::absolute(binary).ok()?.ancestors().nth(3)?);
        Some((environment, self.target_of(&member.name, binary)))
    }

    /// The environment of a member's tests. `built_in` is the build's directory for the target triple.
    pub(super) fn environment_of(&self, member: &cargo_metadata::Package, built_in: &Path) -> Package {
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
        Package { directory: text(directory_of(member)), variables, mounts, directories: vec![temporary] }
    }
}

/// Adds the variables and the output directory of a build script. If the script ran in the shadow, the
/// paths in its variables are turned into the user's own.
pub fn add_build_script(environment: &mut Package, script: &BuildScript, shadow: &Shadow) {
    environment
        .variables
        .extend(script.env.iter().map(|(name, value)| (name.clone(), shadow.unshadowed(value))));
    environment.variables.insert("OUT_DIR".to_owned(), script.out_dir.to_string());
    environment.mounts.extend(script.out_dir.is_dir().then(|| in_place(script.out_dir.as_std_path())));
}
