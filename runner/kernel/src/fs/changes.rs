//! What a run changed under its mounts.

use super::name::shown;
use super::node::ROOT;
use super::tree::{Content, Entry, FileSystem};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The state in which a run left a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    File(Arc<Vec<u8>>),
    /// A mounted file that got this name, with the path at which it is mounted.
    Moved(String),
    Directory,
    Link(String),
    Removed,
}

impl Change {
    /// The start of a description of the change. [`Change::bytes`] is the rest.
    pub fn kind(&self) -> &'static str {
        match self {
            Change::File(_) => "a file",
            Change::Moved(_) => "moved from ",
            Change::Directory => "a directory",
            Change::Link(_) => "a link to ",
            Change::Removed => "removed",
        }
    }

    /// The same in a run's digest, which recordings store. So these words never change.
    pub fn kind_in_digest(&self) -> &'static str {
        if *self == Change::Directory { "a folder" } else { self.kind() }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Change::File(bytes) => bytes,
            Change::Moved(path) | Change::Link(path) => path.as_bytes(),
            Change::Directory | Change::Removed => &[],
        }
    }
}

impl FileSystem {
    /// The changed paths, sorted. It leaves the files empty, so it is the last call of a run.
    pub fn changes(&mut self) -> Vec<(String, Change)> {
        let mut changes = Vec::new();
        // One file may have many names, and its bytes are kept once.
        let mut taken = BTreeMap::new();
        let mut pending = vec![(String::new(), Some(Entry { node: ROOT, born: 0 }), false)];
        while let Some((path, entry, in_mount)) = pending.pop() {
            let Some(Entry { node: id, born }) = entry else {
                changes.extend(in_mount.then_some((path, Change::Removed)));
                continue;
            };
            let change = match &mut self.node_mut(id).content {
                Content::Directory(directory) => {
                    let in_mount = match &directory.base {
                        Some(base) if born == 0 => base.is_mounted(),
                        _ => in_mount,
                    };
                    let entries = directory.entries.iter();
                    pending
                        .extend(entries.map(|(name, it)| (format!("{path}/{}", shown(name)), *it, in_mount)));
                    (born > 0).then_some(Change::Directory)
                }
                _ if !in_mount => None,
                Content::File(bytes) => {
                    let shared = taken.entry(id.0).or_insert_with(|| Arc::new(std::mem::take(bytes)));
                    Some(Change::File(Arc::clone(shared)))
                }
                Content::Mounted(base) if born > 0 => Some(Change::Moved(shown(&base.path).into())),
                Content::Link(target) if born > 0 => Some(Change::Link(shown(target).into())),
                _ => None,
            };
            changes.extend(change.filter(|_| in_mount).map(|change| (path, change)));
        }
        changes.sort_by(|a, b| a.0.cmp(&b.0));
        changes
    }
}
