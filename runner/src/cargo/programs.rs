//! The binaries and examples that a package's tests can start.

use super::workspace::Workspace;
use super::wrapper::placeholder::Failure;
use crate::wasm::{Companion, Unavailable};
use cargo_metadata::{Package, Target};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Has Cargo build the program that these options select, or says why it cannot.
pub type Builder = Arc<dyn Fn(&[String]) -> Result<(), Unavailable> + Send + Sync>;

/// Where Cargo puts a target in the directory of a profile, and the options that select it. `None` if it is no program.
fn place_of(target: &Target, profile: &Path) -> Option<(PathBuf, [String; 2])> {
    let (directory, option) = match target.is_example() {
        true => (profile.join("examples"), "--example"),
        false => (profile.to_owned(), "--bin"),
    };
    let is_program = target.crate_types.contains(&cargo_metadata::CrateType::Bin)
        && (target.is_example() || target.is_bin());
    is_program.then(|| (directory.join(&target.name), [option.to_owned(), target.name.clone()]))
}

fn check_built(path: &Path) -> Result<(), Unavailable> {
    Failure::read(path).map_or(Ok(()), |failure| Err(Unavailable::Unbuilt(failure.reason())))
}

/// The programs of `members`. One that is not among those `built` is built when a test first starts it. So examples cost
/// nothing unless they are used, and a replay, which selects one target, has all that the check had.
pub fn of_members<'a>(
    members: impl Iterator<Item = &'a Package>,
    profile: &Path,
    built: &[&Path],
    builder: &Builder,
) -> Vec<Arc<Companion>> {
    let companion = |(path, words): (PathBuf, [String; 2])| {
        let builder = Some(Arc::clone(builder)).filter(|_| !built.contains(&&*path));
        let prepare =
            move |path: &Path| builder.iter().try_for_each(|build| build(&words)).and(check_built(path));
        Arc::new(Companion::new(path, prepare))
    };
    let places = members.flat_map(|member| &member.targets).filter_map(|target| place_of(target, profile));
    BTreeMap::from_iter(places).into_iter().map(companion).collect()
}

/// The programs that are there, after a build that Cargo has made by itself.
pub fn on_disk(workspace: &Workspace, profile: &Path) -> Vec<Arc<Companion>> {
    let targets = workspace.members().iter().flat_map(|member| &member.targets);
    let paths = targets.filter_map(|target| place_of(target, profile)).map(|(path, _)| path);
    paths.filter(|path| path.is_file()).map(|path| Arc::new(Companion::new(path, check_built))).collect()
}
