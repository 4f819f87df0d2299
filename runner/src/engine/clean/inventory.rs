//! Tells ndwasm's files from the user's, in the cache and in target directories.
//!
//! The user chooses both, and may keep anything there. So a file counts only if it is named as ndwasm names its own,
//! and no symbolic link below those directories is followed.

use crate::cargo::Workspace;
use crate::cargo::disk::records::{self, Record};
use crate::engine::session::stored::{results, tokens};
use crate::wasm::{Cache, is_digest};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// A build directory gets this extension before it is removed, so that Cargo never meets half of one.
pub(super) const REMOVED: &str = "removed";
/// The digest in the name of a build directory has this many digits, and that of a store's entry at least as many.
const DIGITS: usize = 12;

#[derive(Debug, PartialEq)]
pub enum Kind {
    /// All builds of one checkout. Its root is known if the cache has a record of it.
    Build(Option<PathBuf>),
    Code,
    Results,
    Worlds,
    /// What is built once for all packages, such as sysroots.
    Store,
}

/// What `clean` lists on one line.
#[derive(Debug)]
pub struct Item {
    pub kind: Kind,
    pub directory: PathBuf,
    /// The files and directories to remove, which are the directory itself or lie in it.
    pub(super) paths: Vec<PathBuf>,
    /// A call that uses the item has a lock on one of these.
    pub(super) locks: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Inventory {
    pub items: Vec<Item>,
    /// The symbolic links in places where ndwasm would have a directory.
    pub links: Vec<PathBuf>,
    /// ndwasm's parts of target directories.
    pub(super) own_directories: Vec<PathBuf>,
    pub(super) records: Vec<(PathBuf, Record)>,
}

/// What is in a directory, sorted, and without symbolic links.
fn entries(directory: &Path) -> Vec<PathBuf> {
    let all = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
    Vec::from_iter(BTreeSet::from_iter(all.filter(|path| !path.is_symlink())))
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The entries of a store in `directory`. Each is `NAME-DIGEST` with an empty lock file beside it, and has a list of its
/// contents unless it is unfinished or was rejected.
fn store_entries(directory: &Path) -> Vec<PathBuf> {
    let all = entries(directory);
    let of_lock = |lock: &PathBuf| {
        let stem = name(lock).strip_suffix(".lock")?;
        stem.rsplit_once('-').filter(|(_, it)| it.len() >= DIGITS && is_digest(it, it.len()))?;
        lock.metadata().ok().filter(|it| it.is_file() && it.len() == 0)?;
        let parts = ["", ".work", ".rejected"].map(|suffix| directory.join(format!("{stem}{suffix}")));
        let parts = Vec::from_iter(parts.into_iter().filter(|part| all.contains(part)));
        let entry = directory.join(stem);
        let is_ours = name(directory) == "sysroots"
            || (!parts.is_empty() && (!parts.contains(&entry) || entry.join("contents").is_file()));
        is_ours.then(|| [parts, vec![lock.clone()]].concat())
    };
    all.iter().filter_map(of_lock).flatten().collect()
}

impl Inventory {
    /// What is in `cache`, in the target directory `target`, and in each one that the cache has a record of.
    pub fn take(cache: Option<&Path>, target: Option<&Path>) -> Inventory {
        let list = cache.map(|cache| cache.join(records::DIRECTORY)).filter(|it| !it.is_symlink());
        let files = list.iter().flat_map(|list| entries(list));
        let records = Vec::from_iter(files.filter_map(|file| records::read(&file).map(|it| (file, it))));
        let recorded = records.iter().filter_map(|(_, record)| record.directory.ancestors().nth(2));
        let recorded = BTreeSet::from_iter(recorded.map(Path::to_owned));

        let (mut inventory, mut seen) = (Inventory { records, ..Inventory::default() }, BTreeSet::new());
        for target in target.into_iter().chain(recorded.iter().map(PathBuf::as_path)) {
            if target.canonicalize().is_ok_and(|real| seen.insert(real)) {
                inventory.add_own_directory(Workspace::own_directory_in(target), cache);
            }
        }
        if let Some(cache) = cache {
            inventory.add_files(Kind::Code, cache.join("code"), Cache::is_entry);
            inventory.add_files(Kind::Results, cache.join(results::DIRECTORY), Cache::is_entry);
            inventory.add_files(Kind::Worlds, cache.join("worlds"), tokens::is_saved_world);
            inventory.add_stores(cache);
        }
        inventory
    }

    fn add_own_directory(&mut self, own: PathBuf, cache: Option<&Path>) {
        if own.is_symlink() {
            return self.links.push(own);
        }
        for directory in entries(&own).into_iter().filter(|it| it.is_dir()) {
            let stem = name(&directory).strip_suffix(REMOVED).and_then(|it| it.strip_suffix('.'));
            if is_digest(stem.unwrap_or(name(&directory)), DIGITS) {
                let record = self.records.iter().find(|(_, it)| name(&it.directory) == name(&directory));
                let kind = Kind::Build(record.map(|(_, it)| it.workspace.clone()));
                let paths = vec![directory.clone()];
                self.items.push(Item { kind, directory, locks: paths.clone(), paths });
            }
        }
        // It stands in for a cache that cannot be written, and may also be the cache itself.
        if !cache.is_some_and(|cache| same_file::is_same_file(cache, &own).unwrap_or(false)) {
            self.add_stores(&own);
        }
        self.own_directories.push(own);
    }

    /// These need no lock, since a call that misses one of the files makes it again.
    fn add_files(&mut self, kind: Kind, directory: PathBuf, is_ours: fn(&str) -> bool) {
        if directory.is_symlink() {
            return self.links.push(directory);
        }
        let paths =
            Vec::from_iter(entries(&directory).into_iter().filter(|it| it.is_file() && is_ours(name(it))));
        self.items.extend((!paths.is_empty()).then_some(Item { kind, directory, paths, locks: Vec::new() }));
    }

    fn add_stores(&mut self, cache: &Path) {
        self.links.extend(Some(cache.join("sysroots")).filter(|it| it.is_symlink()));
        for directory in entries(cache) {
            let paths = store_entries(&directory);
            let locks = paths.iter().filter(|it| name(it).ends_with(".lock")).cloned();
            let locks = Vec::from_iter(locks.chain([cache.to_owned()]));
            self.items.extend((!paths.is_empty()).then_some(Item {
                kind: Kind::Store,
                directory,
                paths,
                locks,
            }));
        }
    }
}
