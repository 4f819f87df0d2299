//! Follows a path through the tree.

use super::node::{FileType, NodeId, ROOT};
use super::tree::FileSystem;
use crate::error::{Errno, Result};

/// As on Linux.
const LONGEST_PATH: usize = 4_096;
const LONGEST_NAME: usize = 255;
const MOST_LINKS: u32 = 40;

/// Where a path may lead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confinement {
    /// Anywhere, as in POSIX.
    None,
    /// Only to what is beneath the directory that it starts from, as in WASI. The path may not be absolute. Everything
    /// is beneath the root, so from there `..` and absolute links work as in POSIX.
    Beneath,
}

/// A path, and the directory that it starts from.
#[derive(Clone, Copy)]
pub struct At<'a> {
    pub base: NodeId,
    pub path: &'a str,
    pub confinement: Confinement,
}

impl At<'_> {
    pub(super) fn is_confined_below_root(self) -> bool {
        self.confinement == Confinement::Beneath && self.base != ROOT
    }
}

/// Where a path leads.
pub(super) struct Found {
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

pub(super) fn check_length(path: &str) -> Result<()> {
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
        if found.slash && self.file_type(node) != FileType::Directory {
            return Err(Errno::Notdir.into());
        }
        Ok(node)
    }

    /// Follows a path up to its last name, which need not exist.
    pub(super) fn resolve(&mut self, at: At, follow: bool) -> Result<Found> {
        self.walk(at, |_| follow)
    }

    /// The same. `follows` is given whether the path ends in a slash, and says whether to follow a link at its end.
    pub(super) fn walk(&mut self, at: At, follows: impl Fn(bool) -> bool) -> Result<Found> {
        let (At { base, path, confinement }, is_confined) = (at, at.is_confined_below_root());
        check_length(path)?;
        let start = match (path.starts_with('/'), confinement) {
            (false, _) => base,
            (true, Confinement::None) => ROOT,
            (true, Confinement::Beneath) => return Err(Errno::Perm.into()),
        };
        let (mut directory, mut slash, mut links) = (start, path.ends_with('/'), 0);
        let mut rest = Vec::new();
        push(&mut rest, path);
        while let Some(name) = rest.pop() {
            let parent = self.parent(directory)?;
            let node = match name.as_str() {
                "." => continue,
                ".." if is_confined && directory == base => return Err(Errno::Perm.into()),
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
                        directory = if is_confined { return Err(Errno::Perm.into()) } else { ROOT };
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
