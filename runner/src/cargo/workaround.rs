//! Decides what to do about a dependency that does not build for WebAssembly.

use super::shadow::rewrite::Change;
use super::shadow::{Shadow, write_if_changed};
use super::workspace::{directory_of, metadata};
use super::{CargoError, Request, TARGET};
use cargo_metadata::{DependencyKind, Metadata, MetadataCommand, Package, PackageId};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Features that are known not to build for WebAssembly. For any other crate, the features that bring in
/// the failing dependency are worked out, or else each of its features is turned off in turn.
const REFUSED_FEATURES: &[(&str, &[&str])] = &[
    ("criterion", &["rayon"]),
    ("tokio", &["fs", "io-std", "net", "process", "rt-multi-thread", "signal", "parking_lot"]),
];

/// How many of a crate's features are turned off in turn. Each guess costs a build of the crate.
const MOST_GUESSES: usize = 8;

/// One change to the shadow's manifests, with the reason for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workaround {
    pub change: Change,
    /// The name of the package that did not build.
    pub culprit: String,
    /// For the user: what failed, through which dependencies it came in, and its first error.
    pub why: String,
    /// If the failing package is local, its directory and when it last changed. An edit may have fixed
    /// it.
    local: Option<(PathBuf, SystemTime)>,
}

/// A package that did not build.
#[derive(Debug)]
pub struct FailedPackage {
    pub name: String,
    /// Cargo gives none for a build script that fails.
    pub id: Option<PackageId>,
    pub error: String,
}

/// What to do for one member.
pub enum Remedy {
    Try(Workaround),
    /// Nothing helps, for this reason.
    GiveUp(String),
}

impl Workaround {
    pub fn note(&self) -> String {
        match &self.change {
            Change::Drop { member, key } => {
                format!("{member} was built without its dev-dependency `{key}`, since {}", self.why)
            }
            Change::Trim { key, replacements } => {
                let features =
                    Vec::from_iter(replacements.keys().map(|feature| format!("`{feature}`"))).join(", ");
                format!(
                    "`{key}` was built without its features {features}, or with only their other parts, since {}",
                    self.why
                )
            }
        }
    }
}

/// The workarounds of the last build, so that the next does not meet the same failures again.
#[derive(Default, Serialize, Deserialize)]
pub struct SavedWorkarounds {
    /// A digest of the manifests and the lock file for which they were made.
    digest: String,
    pub workarounds: Vec<Workaround>,
}

impl SavedWorkarounds {
    const FILE: &str = "workarounds.json";

    pub fn load(shadow: &Shadow) -> SavedWorkarounds {
        let digest = shadow.digest();
        let is_current = |it: &Workaround| {
            it.local.as_ref().is_none_or(|(directory, then)| last_change(directory) == *then)
        };
        let stored = std::fs::read(shadow.state.join(SavedWorkarounds::FILE)).ok();
        let stored = stored.and_then(|bytes| serde_json::from_slice::<SavedWorkarounds>(&bytes).ok());
        let stored = stored.filter(|it| it.digest == digest && it.workarounds.iter().all(is_current));
        stored.unwrap_or(SavedWorkarounds { digest, workarounds: Vec::new() })
    }

    /// It is only a shortcut, so a failure to save it is no error.
    pub fn save(&self, shadow: &Shadow) {
        _ = write_if_changed(
            &shadow.state.join(SavedWorkarounds::FILE),
            &serde_json::to_vec(self).unwrap_or_default(),
        );
    }
}

fn last_change(path: &Path) -> SystemTime {
    let is_source = |entry: &std::fs::DirEntry| entry.file_name() != "target" && entry.file_name() != ".git";
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => {
            let entries = path.read_dir().into_iter().flatten().flatten().filter(is_source);
            entries.map(|entry| last_change(&entry.path())).max().unwrap_or(SystemTime::UNIX_EPOCH)
        }
        found => found.and_then(|it| it.modified()).unwrap_or(SystemTime::UNIX_EPOCH),
    }
}

/// The resolved dependencies of the shadow.
pub struct DependencyGraph(Metadata);

impl DependencyGraph {
    pub fn of(shadow: &Shadow, request: &Request) -> Result<DependencyGraph, CargoError> {
        let mut options = vec![format!("--filter-platform={TARGET}"), "--all-features".to_owned()];
        if request.settings.iter().any(|it| it == "--offline" || it == "--frozen") {
            options.push("--offline".to_owned());
        }
        let mut command = MetadataCommand::new();
        command.manifest_path(shadow.manifest());
        // Optional dependencies that are turned off may not have been downloaded. Then do without
        // `--all-features`.
        let all = metadata(command.clone().other_options(options.clone()));
        options.remove(1);
        Ok(DependencyGraph(all.or_else(|_| metadata(command.other_options(options)))?))
    }

    /// The shortest chain of dependencies from `member` to the culprit, whose first link is of the kind
    /// `first`.
    fn chain(&self, member: &str, first: DependencyKind, culprit: &FailedPackage) -> Option<Vec<&Package>> {
        let nodes: BTreeMap<&PackageId, _> =
            self.0.resolve.iter().flat_map(|it| &it.nodes).map(|it| (&it.id, it)).collect();
        let start =
            self.0.workspace_packages().into_iter().find(|package| package.name.as_str() == member)?;
        let (mut chains, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
        while let Some(chain) = chains.pop_front() {
            let last = chain.last()?;
            if culprit.id.as_ref().map_or(last.name.as_str() == culprit.name, |id| *id == last.id) {
                return Some(chain);
            }
            let kinds: &[_] = match first {
                DependencyKind::Development if chain.len() == 1 => &[first],
                _ => &[DependencyKind::Normal, DependencyKind::Build],
            };
            for next in &nodes.get(&last.id)?.deps {
                if next.dep_kinds.iter().any(|it| kinds.contains(&it.kind)) && seen.insert(&next.pkg) {
                    chains.push_back([&chain[..], &[&self.0[&next.pkg]]].concat());
                }
            }
        }
        None
    }

    /// What to try for `member`, or `None` if it does not need the culprit.
    pub fn remedy(
        &self,
        shadow: &Shadow,
        member: &str,
        culprit: &FailedPackage,
        tried: &[Workaround],
    ) -> Option<Remedy> {
        let needed = self.chain(member, DependencyKind::Normal, culprit);
        let for_tests = self.chain(member, DependencyKind::Development, culprit);
        let chains: Vec<_> = [&for_tests, &needed].into_iter().flatten().collect();
        let why = |chain: &[&Package]| match chain {
            [_] => format!("it does not build for WebAssembly: {}", culprit.error),
            _ => {
                let names = Vec::from_iter(chain.iter().map(|package| package.name.as_str())).join(" -> ");
                format!("`{}` does not build for WebAssembly ({names}): {}", culprit.name, culprit.error)
            }
        };
        let attempt = |chain: &[&Package], change: Option<Change>| {
            let change = change.filter(|change| tried.iter().all(|it| it.change != *change))?;
            let directory =
                chain.last().filter(|it| it.source.is_none()).map(|it| directory_of(it).to_string_lossy());
            let directory = directory.map(|directory| PathBuf::from(shadow.unshadowed(&directory)));
            let local = directory.map(|directory| (directory.clone(), last_change(&directory)));
            Some(Remedy::Try(Workaround { change, culprit: culprit.name.clone(), why: why(chain), local }))
        };
        let trimmed = chains
            .iter()
            .find_map(|chain| self.trims(chain).into_iter().find_map(|it| attempt(chain, Some(it))));
        let dropped = || {
            let chain = for_tests.as_ref()?;
            let key = key_of(chain.first()?, chain.get(1)?)?;
            attempt(chain, Some(Change::Drop { member: member.to_owned(), key }))
        };
        // The graph has all features on, so a chain may not be what brought the culprit in. Every remedy
        // for every chain is therefore tried before the member is given up.
        trimmed.or_else(dropped).or_else(|| Some(Remedy::GiveUp(why(chains.last()?))))
    }

    /// The ways to trim the features of one package: the first in the chain that is not a member, or else
    /// the last.
    fn trims(&self, chain: &[&Package]) -> Vec<Change> {
        let at = chain
            .iter()
            .position(|package| !self.0.workspace_members.contains(&package.id))
            .unwrap_or(chain.len() - 1);
        let package = chain[at];
        let Some(key) = at.checked_sub(1).and_then(|before| key_of(chain[before], package)) else {
            return Vec::new();
        };
        let known = REFUSED_FEATURES.iter().find(|(name, _)| *name == package.name.as_str());
        let ways = match (known, chain.get(at + 1)) {
            (Some((_, refused)), _) => vec![replacements(package, &|item| refused.contains(&item))],
            (None, Some(next)) => {
                let name = |item: &str| item.trim_start_matches("dep:").split('/').next().map(str::to_owned);
                vec![replacements(package, &|item| name(item) == key_of(package, next))]
            }
            (None, None) => {
                let node = self.0.resolve.iter().flat_map(|it| &it.nodes).find(|node| node.id == package.id);
                let on =
                    node.into_iter().flat_map(|node| &node.features).filter(|it| it.as_str() != "default");
                let each = on
                    .take(MOST_GUESSES)
                    .map(|feature| replacements(package, &|item| item == feature.as_str()));
                let has_defaults = package.features.get("default").is_some_and(|it| it.len() > 1);
                each.chain(has_defaults.then(|| BTreeMap::from([("default".to_owned(), Vec::new())])))
                    .collect()
            }
        };
        let ways = ways.into_iter().filter(|replacements| !replacements.is_empty());
        ways.map(|replacements| Change::Trim { key: key.clone(), replacements }).collect()
    }
}

/// The name by which `package` knows `dependency`.
fn key_of(package: &Package, dependency: &Package) -> Option<String> {
    let entry = package.dependencies.iter().find(|entry| entry.name == dependency.name.as_str())?;
    Some(entry.rename.clone().unwrap_or_else(|| entry.name.clone()))
}

/// For each feature of `package` that enables something bad, the features that it enables which do not.
fn replacements(package: &Package, is_bad: &dyn Fn(&str) -> bool) -> BTreeMap<String, Vec<String>> {
    let below = |feature: &String| {
        let (mut all, mut pending) = (BTreeSet::new(), vec![feature]);
        while let Some(item) = pending.pop() {
            if all.insert(item.clone()) {
                pending.extend(package.features.get(item).into_iter().flatten());
            }
        }
        all
    };
    let leads_to_bad = |feature: &String| below(feature).iter().any(|item| is_bad(item));
    let is_usable = |item: &String| package.features.contains_key(item) && !leads_to_bad(item);
    let affected = package.features.keys().filter(|feature| leads_to_bad(feature));
    affected
        .map(|feature| (feature.clone(), below(feature).into_iter().filter(is_usable).collect()))
        .collect()
}
