//! The calls that make, move and remove names.

use super::node::{FileType, NodeId, Stamp};
use super::path::{At, Found, check_length};
use super::tree::{Content, Directory, Entry, FileSystem, Node};
use crate::error::{Errno, Result};
use crate::limits::Limit;
use std::collections::BTreeMap;

/// The inode number of the first node that a guest makes. Those of mounted files are far larger.
const FIRST_INODE: u64 = 1_000;

bitflags::bitflags! {
    /// How to open a path.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct OpenFlags: u8 {
        /// Follow a link at the end of the path.
        const FOLLOW = 1;
        const CREATE = 1 << 1;
        const EXCLUSIVE = 1 << 2;
        const TRUNCATE = 1 << 3;
        /// Fail unless it is a directory.
        const DIRECTORY = 1 << 4;
    }
}

impl FileSystem {
    fn is_directory(&self, id: NodeId) -> bool {
        self.file_type(id) == FileType::Directory
    }

    /// Puts a name into a directory. Each name that the guest makes counts as one file.
    fn add_name(&mut self, directory: NodeId, name: &str, node: NodeId, now: Stamp) -> Result<()> {
        self.created += 1;
        self.files += 1;
        let entry = Entry { node, born: self.created };
        self.directory(directory)?.entries.insert(name.into(), Some(entry));
        self.set_times(directory, None, Some(now), now);
        if self.files > self.max_files { Err(Limit::Files(self.max_files).into()) } else { Ok(()) }
    }

    fn remove_name(&mut self, id: NodeId, name: &str, now: Stamp) -> Result<()> {
        let directory = self.directory(id)?;
        let hides = directory.base.as_ref().map(|base| base.child(name)).transpose()?.flatten().is_some();
        let entry =
            if hides { directory.entries.insert(name.into(), None) } else { directory.entries.remove(name) };
        self.files -= u64::from(entry.flatten().is_some_and(|entry| entry.born > 0));
        self.set_times(id, None, Some(now), now);
        Ok(())
    }

    fn unlink(&mut self, directory: NodeId, name: &str, id: NodeId, now: Stamp) -> Result<()> {
        self.remove_name(directory, name, now)?;
        let node = self.node_mut(id);
        node.links -= 1;
        node.changed = now;
        if let Content::Directory(removed) = &mut node.content {
            *removed = Directory { parent: id, base: None, entries: BTreeMap::new() };
        }
        self.collect(id);
        Ok(())
    }

    /// The directory and the name of a path that does not exist yet.
    fn free_name(&mut self, found: Found) -> Result<(NodeId, String)> {
        match (found.name, found.node) {
            _ if self.node(found.directory).links == 0 => Err(Errno::Noent.into()),
            (Some(name), None) => Ok((found.directory, name)),
            _ => Err(Errno::Exist.into()),
        }
    }

    fn create(&mut self, found: Found, content: Content, now: Stamp) -> Result<NodeId> {
        let (directory, name) = self.free_name(found)?;
        let node = self.add(Node::new(content, FIRST_INODE + self.created, now));
        self.add_name(directory, &name, node, now)?;
        Ok(node)
    }

    /// `now` is called only if the file is made or emptied, since reading the clock moves it.
    pub fn open(
        &mut self,
        at: At,
        how: OpenFlags,
        write: bool,
        now: impl FnOnce() -> Stamp,
    ) -> Result<NodeId> {
        let [follow, create, exclusive, truncate, directory] = [
            OpenFlags::FOLLOW,
            OpenFlags::CREATE,
            OpenFlags::EXCLUSIVE,
            OpenFlags::TRUNCATE,
            OpenFlags::DIRECTORY,
        ]
        .map(|flag| how.contains(flag));
        if directory && (create || exclusive || truncate) {
            return Err(Errno::Inval.into());
        }
        let is_new = create && exclusive;
        let found = self.walk(at, |slash| if slash { !create } else { follow && !is_new })?;
        if create && found.slash && found.name.is_some() {
            return Err(Errno::Isdir.into());
        }
        let Some(node) = found.node else {
            return if create {
                self.create(found, Content::File(Vec::new()), now())
            } else {
                Err(Errno::Noent.into())
            };
        };
        match self.file_type(node) {
            _ if is_new => Err(Errno::Exist.into()),
            FileType::Directory if write || create || truncate => Err(Errno::Isdir.into()),
            FileType::Directory => Ok(node),
            FileType::Link => Err(Errno::Loop.into()),

            _ if directory || found.slash => Err(Errno::Notdir.into()),
            _ if truncate => self.resize(node, 0, now()).map(|()| node),
            _ => Ok(node),
        }
    }

    pub fn make_directory(&mut self, at: At, now: Stamp) -> Result<()> {
        let found = self.resolve(at, false)?;
        let directory = Directory { parent: found.directory, base: None, entries: BTreeMap::new() };
        self.create(found, Content::Directory(directory), now).map(drop)
    }

    /// Where a new name for something other than a directory would go.
    fn place_for_file(&mut self, at: At) -> Result<Found> {
        let found = self.resolve(at, false)?;
        if found.slash && found.node.is_none() { Err(Errno::Noent.into()) } else { Ok(found) }
    }

    pub fn symlink(&mut self, target: &str, at: At, now: Stamp) -> Result<()> {
        if target.starts_with('/') && at.is_confined_below_root() {
            return Err(Errno::Perm.into());
        }
        let found = self.place_for_file(at)?;
        check_length(target)?;
        self.create(found, Content::Link(target.into()), now)?;
        self.account(0, target.len() as u64)
    }

    pub fn hard_link(&mut self, from: At, follow: bool, to: At, now: Stamp) -> Result<()> {
        self.resolve(from, false)?;
        let found = self.place_for_file(to)?;
        let node = self.find(from, follow)?;
        let (directory, name) = self.free_name(found)?;
        if self.is_directory(node) {
            return Err(Errno::Perm.into());
        }
        self.node_mut(node).links += 1;
        self.node_mut(node).changed = now;
        self.add_name(directory, &name, node, now)
    }

    pub fn remove_file(&mut self, at: At, now: Stamp) -> Result<()> {
        let found = self.resolve(at, false)?;
        let node = found.node.ok_or(Errno::Noent)?;
        match found.name {
            Some(_) if found.slash && !self.is_directory(node) => Err(Errno::Notdir.into()),
            Some(name) if !self.is_directory(node) => self.unlink(found.directory, &name, node, now),
            _ => Err(Errno::Isdir.into()),
        }
    }

    pub fn remove_directory(&mut self, at: At, now: Stamp) -> Result<()> {
        let found = self.resolve(at, false)?;
        let node = found.node.ok_or(Errno::Noent)?;
        let name = found.name.ok_or(Errno::Inval)?;
        if !self.list(node)?.is_empty() {
            return Err(Errno::Notempty.into());
        }
        self.unlink(found.directory, &name, node, now)
    }

    pub fn rename(&mut self, from: At, to: At, now: Stamp) -> Result<()> {
        let (from, to) = (self.resolve(from, false)?, self.resolve(to, false)?);
        let (Some(old), Some(new)) = (&from.name, &to.name) else { return Err(Errno::Busy.into()) };
        let node = from.node.filter(|_| self.node(to.directory).links > 0).ok_or(Errno::Noent)?;
        let moves_directory = self.is_directory(node);
        if !moves_directory && (from.slash || to.slash) {
            return Err(Errno::Notdir.into());
        }
        if moves_directory && self.lies_within(to.directory, node)? {
            return Err(Errno::Inval.into());
        }
        match to.node {
            Some(replaced) if replaced == node => return Ok(()),
            Some(replaced) if self.lies_within(from.directory, replaced)? => {
                return Err(Errno::Notempty.into());
            }
            Some(replaced) => match (moves_directory, self.is_directory(replaced)) {
                (true, false) => return Err(Errno::Notdir.into()),
                (false, true) => return Err(Errno::Isdir.into()),
                (true, true) if !self.list(replaced)?.is_empty() => return Err(Errno::Notempty.into()),
                _ => self.unlink(to.directory, new, replaced, now)?,
            },
            None => {}
        }
        self.remove_name(from.directory, old, now)?;
        self.node_mut(node).changed = now;
        if moves_directory {
            self.directory(node)?.parent = to.directory;
        }
        self.add_name(to.directory, new, node, now)
    }

    /// Whether `directory` is `ancestor`, or lies somewhere below it.
    fn lies_within(&mut self, mut directory: NodeId, ancestor: NodeId) -> Result<bool> {
        while directory != ancestor {
            let parent = self.parent(directory)?;
            if parent == directory {
                return Ok(false);
            }
            directory = parent;
        }
        Ok(true)
    }
}
