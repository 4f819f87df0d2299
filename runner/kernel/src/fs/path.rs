//! Follows a path through the tree, and finds the path of a node.

use super::name;
use super::node::{Access, FileType, NodeId, Permissions, ROOT, Special, Stamp, Unnamed};
use super::tree::{Content, Entry, FileSystem, Node, Place};
use crate::error::{Errno, Result};

/// As on Linux.
pub const LONGEST_PATH: usize = 4_096;
pub const LONGEST_NAME: usize = 255;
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

/// What a process keeps for its calls with paths.
pub(crate) struct PathState {
    /// It is looked up when it is first used, so that a run that uses no file pays for none.
    pub working_directory: Option<NodeId>,
    /// The permission bits that new files do not get.
    pub umask: u16,
}

impl Default for PathState {
    fn default() -> PathState {
        PathState { working_directory: None, umask: 0o022 }
    }
}

/// What a link in `/proc/self` leads to. It leads there whatever its text says.
#[derive(Clone, Copy)]
pub(crate) enum Opened {
    Node(NodeId),
    Other(Unnamed),
}

/// What the calling process has open.
pub(crate) trait ProcessLinks {
    fn descriptor(&self, fd: u32) -> Option<Opened>;

    /// `None` until the process has used it.
    fn working_directory(&self) -> Option<NodeId>;

    fn initial_directory(&self) -> &str;
    /// `None` for the first process, whose link is in the base.
    fn executable(&self) -> Option<NodeId>;
}

/// The directory that a path starts from. Linux reports a bad one only when it comes to walk the path, which may be after
/// the call's other path has failed.
pub(crate) type Base = std::result::Result<NodeId, Errno>;

/// A path, and the directory that it starts from.
#[derive(Clone, Copy)]
pub(crate) struct At<'a> {
    pub base: Base,
    pub path: &'a str,
    pub confinement: Confinement,
    pub process: Option<&'a dyn ProcessLinks>,
}

impl At<'_> {
    /// A path from the root that the configuration gives.
    pub fn configured(path: &str) -> At<'_> {
        At { base: Ok(ROOT), path, confinement: Confinement::None, process: None }
    }

    pub(super) fn is_confined_below_root(self) -> bool {
        self.confinement == Confinement::Beneath && self.base != Ok(ROOT)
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
    /// The name is that of a link in `/proc/self`, and not the node's own.
    pub is_magic: bool,
}

/// Pushes the names of `path`, so that its first is on top.
fn push(rest: &mut Vec<String>, path: &str) {
    rest.extend(path.rsplit('/').filter(|name| !name.is_empty()).map(str::to_owned));
}

impl FileSystem {
    fn length(&self, text: &str) -> usize {
        if self.is_linux() { name::to_bytes(text).len() } else { text.len() }
    }

    pub(crate) fn check_length(&self, path: &str) -> Result<()> {
        match self.length(path) {
            0 => Err(Errno::Noent.into()),
            LONGEST_PATH.. => Err(Errno::Nametoolong.into()),
            _ if !self.is_linux() && path.contains('\0') => Err(Errno::Inval.into()),
            _ => Ok(()),
        }
    }

    /// The node at a path, which must exist. `follow` says whether to follow a link at its end.
    pub(crate) fn find(&mut self, at: At, follow: bool) -> Result<NodeId> {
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
        let (At { base, path, confinement, process }, is_confined) = (at, at.is_confined_below_root());
        self.check_length(path)?;
        let start = match (path.starts_with('/'), confinement) {
            (false, _) => base?,
            (true, Confinement::None) => ROOT,
            (true, Confinement::Beneath) => return Err(Errno::Perm.into()),
        };
        let (mut directory, mut slash, mut links) = (start, path.ends_with('/'), 0);
        let (mut rest, mut has_left_mount) = (Vec::new(), false);
        push(&mut rest, path);
        while let Some(name) = rest.pop() {
            let parent = self.parent(directory)?;
            self.check_access(directory, Access::EXECUTE)?;
            let follows = follows(slash) || !rest.is_empty();
            if let (Some(process), Some(special)) = (process, self.special(directory))
                && let Some(node) = self.magic_link(process, (directory, special), &name, follows)?
            {
                if rest.is_empty() {
                    return Ok(Found {
                        directory,
                        name: Some(name),
                        node: Some(node),
                        slash,
                        is_magic: true,
                    });
                }
                directory = node;
                continue;
            }
            let node = match name.as_str() {
                "." => continue,
                ".." if is_confined && Ok(directory) == base => return Err(Errno::Perm.into()),
                ".." => {
                    has_left_mount |= self.is_linux() && self.is_mounted(directory) == Some(true);
                    directory = parent;
                    continue;
                }
                _ if self.length(&name) > LONGEST_NAME => return Err(Errno::Nametoolong.into()),
                _ => self.child(directory, &name)?,
            };
            if has_left_mount && node.is_none() && self.is_mounted(directory) == Some(false) {
                self.missed_outside = Some((directory, name.clone()));
            }
            match node.and_then(|node| self.link_target(node)) {
                Some(target) if follows => {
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
                _ if rest.is_empty() => {
                    return Ok(Found { directory, name: Some(name), node, slash, is_magic: false });
                }
                _ => directory = node.ok_or(Errno::Noent)?,
            }
        }
        Ok(Found { directory, name: None, node: Some(directory), slash, is_magic: false })
    }

    /// The link of this name in a directory of `/proc/self`, or if it is followed what it leads to.
    fn magic_link(
        &mut self,
        process: &dyn ProcessLinks,
        (directory, special): (NodeId, Special),
        name: &str,
        follows: bool,
    ) -> Result<Option<NodeId>> {
        let fd = name.parse().ok().filter(|fd: &u32| fd.to_string() == name);
        let opened = match (special, process.working_directory()) {
            (Special::Descriptors, _) => fd.and_then(|fd| process.descriptor(fd)),
            (Special::Process, _) if name == "exe" => process.executable().map(Opened::Node),
            (Special::Process, _) if name != "cwd" => None,
            (Special::Process, Some(node)) => Some(Opened::Node(node)),
            (Special::Process, None) => {
                Some(Opened::Node(self.find(At::configured(process.initial_directory()), true)?))
            }
            (Special::Generated(_), _) => None,
        };
        let (content, inode, bits) = match (opened, fd, follows) {
            (Some(Opened::Node(node)), _, true) => return Ok(Some(node)),
            (Some(Opened::Other(unnamed)), Some(fd), true) => {
                (Content::Descriptor(fd), unnamed.inode(), 0o600)
            }
            (Some(opened), ..) => {
                let text = match opened {
                    Opened::Node(node) if self.is_gone(node) => self.path_of(node)? + " (deleted)",
                    Opened::Node(node) => self.path_of(node)?,
                    Opened::Other(unnamed) => unnamed.link_text(),
                };
                let inode = self.node(directory).inode + 1 + u64::from(fd.unwrap_or(0));
                (Content::Link(text.into()), inode, 0o700)
            }
            (None, ..) => return Ok(None),
        };
        // Each link keeps its nodes, under keys that no name can have, so that looking often takes no more memory.
        let key = format!("{name}/{follows}");
        let mut node = Node::new(content, inode, Permissions::of_user(bits), Stamp::BeforeRun);
        node.is_magic = true;
        let Some(id) = self.child(directory, &key)? else {
            let id = self.add(node);
            self.directory(directory)?.entries.insert(key.into(), Some(Entry { node: id, born: 0 }));
            return Ok(Some(id));
        };
        *self.node_mut(id) = Node { opens: self.node(id).opens, ..node };
        Ok(Some(id))
    }

    /// Whether the name that a node is known by has been removed.
    pub(crate) fn is_gone(&self, id: NodeId) -> bool {
        matches!(self.node(id).place, Place::Gone(_))
    }

    /// The absolute path of a node, or the last one that it had.
    pub(crate) fn path_of(&self, mut id: NodeId) -> Result<String> {
        let (mut names, mut length) = (Vec::new(), 0);
        while id != ROOT {
            let (parent, name) = match &self.node(id).place {
                Place::In(parent, name) => (parent, name),
                Place::Gone(path) => return Ok(path.to_string()),
                Place::Unknown => return Err(Errno::Noent.into()),
            };
            length += 1 + self.length(name);
            if length >= LONGEST_PATH {
                return Err(Errno::Nametoolong.into());
            }
            names.push(&**name);
            id = *parent;
        }
        names.reverse();
        Ok(format!("/{}", names.join("/")))
    }
}
