//! Follows a path through the tree.

use super::{FileSystem, NodeId, ROOT, Result};
use wasmtime_wasi::p1::types::{Errno, Filetype};

/// As on Linux.
pub const LONGEST_PATH: usize = 4_096;
const LONGEST_NAME: usize = 255;
const MOST_LINKS: u32 = 40;

/// A path, and the directory that it starts from.
///
/// From the root, paths work as in POSIX. From any other directory they may not leave it, as in WASI.
#[derive(Clone, Copy)]
pub struct At<'a> {
    pub base: NodeId,
    pub path: &'a str,
}

/// Where a path leads.
pub struct Found {
    pub directory: NodeId,
    /// `None` if the path ends in `.` or `..`, and so names no entry.
    pub name: Option<String>,
    /// `None` if the directory has no such entry.
    pub node: Option<NodeId>,
    /// The path ends in a slash, so it may only name a directory.
    pub slash: bool,
}

/// Pushes the names of `path`, so that its first is on top.
fn push(rest: &mut Vec<String>, path: &str) {
    rest.extend(path.rsplit('/').filter(|name| !name.is_empty()).map(str::to_owned));
}

pub fn check_length(path: &str) -> Result<()> {
    match path.len() {
        0 => Err(Errno::Noent.into()),
        LONGEST_PATH.. => Err(Errno::Nametoolong.into()),
        _ if path.contains('\0') => Err(Errno::Inval.into()),
        _ => Ok(()),
    }
}

impl FileSystem {
    /// The node at a path, which must exist. `follow` says whether to follow a link at its end.
    pub fn find(&mut self, at: At, follow: bool) -> Result<NodeId> {
        let found = self.resolve(at, follow || at.path.ends_with('/'))?;
        let node = found.node.ok_or(Errno::Noent)?;
        if found.slash && self.kind(node) != Filetype::Directory {
            return Err(Errno::Notdir.into());
        }
        Ok(node)
    }

    /// Follows a path up to its last name, which need not exist.
    pub fn resolve(&mut self, at: At, follow: bool) -> Result<Found> {
        self.walk(at, |_| follow)
    }

    /// The same, where it depends on a slash after a link at the end whether that is followed.
    pub fn walk(&mut self, At { base, path }: At, follows: impl Fn(bool) -> bool) -> Result<Found> {
        check_length(path)?;
        if path.starts_with('/') {
            return Err(Errno::Perm.into());
        }
        let (mut directory, mut slash, mut links) = (base, path.ends_with('/'), 0);
        let mut rest = Vec::new();
        push(&mut rest, path);
        while let Some(name) = rest.pop() {
            let parent = self.parent(directory)?;
            let node = match name.as_str() {
                "." => continue,
                ".." if directory == base && base != ROOT => return Err(Errno::Perm.into()),
                ".." => {
                    directory = parent;
                    continue;
                }
                _ if name.len() > LONGEST_NAME => return Err(Errno::Nametoolong.into()),
                _ => self.child(directory, &name)?,
            };
            match node.and_then(|node| self.link_target(node)) {
                Some(target) if follows(slash) || !rest.is_empty() => {
                    links += 1;
                    if links > MOST_LINKS {
                        return Err(Errno::Loop.into());
                    }
                    if target.starts_with('/') {
                        directory = if base == ROOT { ROOT } else { return Err(Errno::Perm.into()) };
                    }
                    slash |= rest.is_empty() && target.ends_with('/');
                    push(&mut rest, &target);
                }
                _ if rest.is_empty() => return Ok(Found { directory, name: Some(name), node, slash }),
                _ => directory = node.ok_or(Errno::Noent)?,
            }
        }
        Ok(Found { directory, name: None, node: Some(directory), slash })
    }
}
