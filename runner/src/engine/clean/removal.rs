//! Measures and removes the items of an inventory, but for those that are in use.

use super::inventory::{Inventory, Item, Kind, REMOVED};
use crate::cargo::disk::in_use::if_unused;
use crate::platform;
use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

pub enum Outcome {
    /// It is gone, or in a dry run it would be.
    Removed,
    InUse,
    Failed(io::Error),
}

pub struct Remover {
    is_dry_run: bool,
    /// The files that were counted. Cargo and the sysroots make many hard links.
    counted: BTreeSet<(u64, u64)>,
}

impl Remover {
    pub fn new(is_dry_run: bool) -> Remover {
        Remover { is_dry_run, counted: BTreeSet::new() }
    }

    /// The bytes of the item's files.
    pub fn size(&mut self, item: &Item) -> u64 {
        let (mut pending, mut size) = (item.paths.clone(), 0);
        while let Some(path) = pending.pop() {
            let Ok(metadata) = path.symlink_metadata() else { continue };
            if metadata.is_dir() {
                pending.extend(fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()));
            } else if platform::inode(&metadata).is_none_or(|inode| self.counted.insert(inode)) {
                size += metadata.len();
            }
        }
        size
    }

    pub fn remove(&self, item: &Item) -> Outcome {
        match if_unused(&item.locks, || if self.is_dry_run { Ok(()) } else { remove_item(item) }) {
            Some(Ok(())) => Outcome::Removed,
            Some(Err(error)) => Outcome::Failed(error),
            None => Outcome::InUse,
        }
    }

    /// Removes the directories that are now empty, and the records of those that are gone.
    pub fn finish(self, inventory: &Inventory) {
        if self.is_dry_run {
            return;
        }
        for own in &inventory.own_directories {
            if_unused(&[own], || fs::remove_dir(own));
        }
        let is_gone = |directory: &Path| !directory.exists() && !directory.with_extension(REMOVED).exists();
        for (file, _) in inventory.records.iter().filter(|(_, record)| is_gone(&record.directory)) {
            _ = fs::remove_file(file);
            _ = file.parent().map(fs::remove_dir);
        }
    }
}

fn remove_item(item: &Item) -> io::Result<()> {
    if let Kind::Build(_) = item.kind {
        let aside = item.directory.with_extension(REMOVED);
        if aside != item.directory {
            remove_path(&aside)?;
        }
        // Without the right to rename it, what is in it can still go.
        return remove_path(if fs::rename(&item.directory, &aside).is_ok() {
            &aside
        } else {
            &item.directory
        });
    }
    let results = Vec::from_iter(item.paths.iter().map(|path| remove_path(path)));
    _ = fs::remove_dir(&item.directory);
    results.into_iter().collect()
}

/// Another call may have removed it first.
fn remove_path(path: &Path) -> io::Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
