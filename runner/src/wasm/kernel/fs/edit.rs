//! The calls that make, move and remove names.

use super::path::{At, Found, check_length};
use super::{Content, Directory, Entry, FileSystem, Node, NodeId, ROOT, Result, Stamp};
use crate::wasm::kernel::limits::Limit;
use std::collections::BTreeMap;
use wasmtime_wasi::p1::types::{Errno, Filetype};

/// The inode number of the first node that a guest makes. Those of mounted files are far larger.
const FIRST_NUMBER: u64 = 1_000;

/// How to open a path.
#[derive(Clone, Copy, Default)]
pub struct Opening {
    pub follow: bool,
    pub create: bool,
    pub exclusive: bool,
    pub truncate: bool,
    pub directory: bool,
    pub write: bool,
}

impl FileSystem {
    fn is_directory(&self, id: NodeId) -> bool {
        self.kind(id) == Filetype::Directory
    }

    /// Puts a name into a directory. Each name that the guest makes counts as one file.
    fn enter(&mut self, directory: NodeId, name: &str, node: NodeId, now: Stamp) -> Result<()> {
        self.births += 1;
        self.files += 1;
        let entry = Entry { node, born: self.births };
        self.directory(directory)?.entries.insert(name.into(), Some(entry));
        self.set_times(directory, None, Some(now), now);
        if self.files > self.max_files { Err(Limit::Files(self.max_files).into()) } else { Ok(()) }
    }

    fn take_out(&mut self, id: NodeId, name: &str, now: Stamp) -> Result<()> {
        let directory = self.directory(id)?;
        let hides = directory.base.as_ref().map(|base| base.child(name)).transpose()?.flatten().is_some();
        let entry =
            if hides { directory.entries.insert(name.into(), None) } else { directory.entries.remove(name) };
        self.files -= u64::from(entry.flatten().is_some_and(|entry| entry.born > 0));
        self.set_times(id, None, Some(now), now);
        Ok(())
    }

    fn unlink(&mut self, directory: NodeId, name: &str, id: NodeId, now: Stamp) -> Result<()> {
        self.take_out(directory, name, now)?;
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
    fn vacancy(&mut self, found: Found) -> Result<(NodeId, String)> {
        match (found.name, found.node) {
            _ if self.node(found.directory).links == 0 => Err(Errno::Noent.into()),
            (Some(name), None) => Ok((found.directory, name)),
            _ => Err(Errno::Exist.into()),
        }
    }

    fn create(&mut self, found: Found, content: Content, now: Stamp) -> Result<NodeId> {
        let (directory, name) = self.vacancy(found)?;
        let node = self.add(Node::new(content, FIRST_NUMBER + self.births, now));
        self.enter(directory, &name, node, now)?;
        Ok(node)
    }

    /// `now` is called only if the file is made or emptied.
    pub fn open(&mut self, at: At, how: Opening, now: impl FnOnce() -> Stamp) -> Result<NodeId> {
        if how.directory && (how.create || how.exclusive || how.truncate) {
            return Err(Errno::Inval.into());
        }
        let is_new = how.create && how.exclusive;
        let found = self.walk(at, |slash| if slash { !how.create } else { how.follow && !is_new })?;
        if how.create && found.slash && found.name.is_some() {
            return Err(Errno::Isdir.into());
        }
        let Some(node) = found.node else {
            return if how.create {
                self.create(found, Content::File(Vec::new()), now())
            } else {
                Err(Errno::Noent.into())
            };
        };
        match self.kind(node) {
            _ if is_new => Err(Errno::Exist.into()),
            Filetype::Directory if how.write || how.create || how.truncate => Err(Errno::Isdir.into()),
            Filetype::Directory => Ok(node),
            Filetype::SymbolicLink => Err(Errno::Loop.into()),

            _ if how.directory || found.slash => Err(Errno::Notdir.into()),
            _ if how.truncate => self.resize(node, 0, now()).map(|()| node),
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
        if target.starts_with('/') && at.base != ROOT {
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
        let (directory, name) = self.vacancy(found)?;
        if self.is_directory(node) {
            return Err(Errno::Perm.into());
        }
        self.node_mut(node).links += 1;
        self.node_mut(node).changed = now;
        self.enter(directory, &name, node, now)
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
        self.take_out(from.directory, old, now)?;
        self.node_mut(node).changed = now;
        if moves_directory {
            self.directory(node)?.parent = to.directory;
        }
        self.enter(to.directory, new, node, now)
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
