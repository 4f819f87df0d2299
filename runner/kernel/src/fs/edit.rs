//! The calls that make, move and remove names. Where several errors apply, each gives the one that Linux gives.

use super::node::{Access, FileType, NodeId, Permissions, ROOT, Stamp};
use super::path::{At, Found};
use super::tree::{Content, Directory, Entry, FileSystem, Node, Place};
use super::watches::Events;
use crate::error::{Errno, Result};
use crate::limits::Limit;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The inode number of the first node that a guest makes. Those of mounted files are far larger.
const FIRST_INODE: u64 = 1_000;

/// What a rename does if the new name is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RenameMode {
    Replace,
    Fail,
    /// The two swap their names, so both must exist.
    Exchange,
}

impl FileSystem {
    fn is_directory(&self, id: NodeId) -> bool {
        self.file_type(id) == FileType::Directory
    }

    /// Puts a name into a directory. Each name that the guest makes counts as one file.
    fn add_name(&mut self, directory: NodeId, name: &str, node: NodeId, now: Stamp) -> Result<()> {
        self.missed_outside.take_if(|(id, missed)| (*id, missed.as_str()) == (directory, name));
        self.created += 1;
        self.files += 1;
        let (name, entry) = (Arc::<str>::from(name), Entry { node, born: self.created });
        self.directory(directory)?.entries.insert(Arc::clone(&name), Some(entry));
        if let place @ Place::Unknown = &mut self.node_mut(node).place {
            *place = Place::In(directory, name);
        }
        self.set_times(directory, None, Some(now), now);
        if self.files > self.max_files { Err(Limit::Files(self.max_files).into()) } else { Ok(()) }
    }

    fn remove_name(&mut self, id: NodeId, name: &str, node: NodeId, now: Stamp) -> Result<()> {
        let directory = self.directory(id)?;
        let hides = directory.base.as_ref().map(|base| base.child(name)).transpose()?.flatten().is_some();
        let entry =
            if hides { directory.entries.insert(name.into(), None) } else { directory.entries.remove(name) };
        self.files -= u64::from(entry.flatten().is_some_and(|entry| entry.born > 0));
        self.set_times(id, None, Some(now), now);
        let node = self.node_mut(node);
        node.changed = now;
        if matches!(&node.place, Place::In(parent, own) if *parent == id && **own == *name) {
            node.place = Place::Unknown;
        }
        Ok(())
    }

    fn unlink(&mut self, directory: NodeId, name: &str, id: NodeId, now: Stamp) -> Result<()> {
        let is_watched = self.is_linux() && self.node(id).opens > 0;
        let last_path = is_watched.then(|| self.path_of(id).unwrap_or_default());
        self.remove_name(directory, name, id, now)?;
        let node = self.node_mut(id);
        node.links -= 1;
        if let (Place::Unknown, Some(path)) = (&node.place, last_path) {
            node.place = Place::Gone(path.into());
        }
        if let Content::Directory(removed) = &mut node.content {
            // On Linux `..` still leads out of a directory that is removed while it is in use.
            let parent = if is_watched { directory } else { id };
            *removed = Directory { parent, base: None, entries: BTreeMap::new() };
            if is_watched {
                self.hold(directory);
                // It can keep a chain of removed parents in memory, so each counts as a file until it is freed.
                self.files += 1;
            }
        }
        self.collect(id);
        Ok(())
    }

    /// The directory and the name of a path that does not exist yet.
    fn free_name(&mut self, found: Found) -> Result<(NodeId, String)> {
        match (found.name, found.node) {
            (None, _) if self.is_linux() => Err(Errno::Exist.into()),
            _ if self.node(found.directory).links == 0 => Err(Errno::Noent.into()),
            (Some(name), None) => Ok((found.directory, name)),
            _ => Err(Errno::Exist.into()),
        }
    }

    pub(super) fn add_new(&mut self, content: Content, permissions: Permissions, now: Stamp) -> NodeId {
        self.add(Node::new(content, FIRST_INODE + self.created, permissions, now))
    }

    pub(super) fn create(&mut self, found: Found, content: Content, bits: u16, now: Stamp) -> Result<NodeId> {
        let (directory, name) = self.free_name(found)?;
        self.check_may_add(directory)?;
        let node = self.add_new(content, Permissions::of_user(bits), now);
        self.add_name(directory, &name, node, now)?;
        self.report_name(directory, &name, self.is_directory(node), Events::CREATE, 0);
        Ok(node)
    }

    pub(crate) fn make_directory(&mut self, at: At, bits: u16, now: Stamp) -> Result<()> {
        let found = self.resolve(at, false)?;
        let inherited = self.node(found.directory).permissions.bits & Permissions::SET_GROUP;
        let bits = bits & !(Permissions::SET_USER | Permissions::SET_GROUP) | inherited;
        let directory = Directory { parent: found.directory, base: None, entries: BTreeMap::new() };
        self.create(found, Content::Directory(directory), bits, now).map(drop)
    }

    /// Where a new name for something other than a directory would go.
    fn place_for_file(&mut self, at: At) -> Result<Found> {
        let found = self.resolve(at, false)?;
        if found.slash && found.node.is_none() { Err(Errno::Noent.into()) } else { Ok(found) }
    }

    pub(crate) fn make_socket(&mut self, at: At, bits: u16, now: Stamp) -> Result<NodeId> {
        let found = self.place_for_file(at)?;
        self.create(found, Content::Socket, bits, now)
    }

    /// Makes a named pipe or an empty file.
    pub(crate) fn make_node(&mut self, at: At, is_fifo: bool, bits: u16, now: Stamp) -> Result<()> {
        let found = self.place_for_file(at)?;
        self.create(found, if is_fifo { Content::Fifo } else { Content::File(Vec::new()) }, bits, now)
            .map(drop)
    }

    pub(crate) fn symlink(&mut self, target: &str, at: At, now: Stamp) -> Result<()> {
        if target.starts_with('/') && at.is_confined_below_root() {
            return Err(Errno::Perm.into());
        }
        let found = self.place_for_file(at)?;
        self.check_length(target)?;
        self.create(found, Content::Link(target.into()), 0o777, now)?;
        self.account(0, target.len() as u64)
    }

    pub(crate) fn hard_link(&mut self, from: At, follow: bool, to: At, now: Stamp) -> Result<()> {
        if !self.is_linux() {
            // wasmtime looks at the directories of both paths before it looks for the file.
            self.resolve(from, false)?;
            self.place_for_file(to)?;
        }
        let node = self.find(from, follow)?;
        self.link_node(node, to, now)
    }

    /// Gives a node one more name.
    pub(crate) fn link_node(&mut self, id: NodeId, to: At, now: Stamp) -> Result<()> {
        let found = self.place_for_file(to)?;
        let (directory, name) = self.free_name(found)?;
        if self.node(id).seals.is_some() || self.node(id).is_magic {
            return Err(Errno::Xdev.into());
        }
        // As with `fs.protected_hardlinks`, which distributions turn on.
        self.check_owner(id)?;
        self.check_may_add(directory)?;
        if self.is_directory(id) {
            return Err(Errno::Perm.into());
        }
        let node = self.node_mut(id);
        if node.links == 0 && !std::mem::take(&mut node.is_linkable) {
            return Err(Errno::Noent.into());
        }
        node.links += 1;
        node.changed = now;
        self.report_own(id, Events::ATTRIB);
        self.report_name(directory, &name, false, Events::CREATE, 0);
        self.add_name(directory, &name, id, now)
    }

    pub(crate) fn remove_file(&mut self, at: At, now: Stamp) -> Result<()> {
        let found = self.resolve(at, false)?;
        let node = found.node.ok_or(Errno::Noent)?;
        let name = found.name.ok_or(Errno::Isdir)?;
        if !found.slash {
            self.check_may_remove(found.directory, node)?;
        }
        match (self.is_directory(node), found.slash) {
            (true, _) => Err(Errno::Isdir.into()),
            (false, true) => Err(Errno::Notdir.into()),
            (false, false) => {
                self.report_own(node, Events::ATTRIB);
                self.unlink(found.directory, &name, node, now)?;
                self.report_name(found.directory, &name, false, Events::DELETE, 0);
                Ok(())
            }
        }
    }

    pub(crate) fn remove_directory(&mut self, at: At, now: Stamp) -> Result<()> {
        let found = self.resolve(at, false)?;
        let node = found.node.ok_or(Errno::Noent)?;
        let name = found.name.ok_or(match at.path.trim_end_matches('/').rsplit('/').next() {
            Some("..") if self.is_linux() => Errno::Notempty,
            Some("") if node == ROOT => Errno::Busy,
            _ => Errno::Inval,
        })?;
        self.check_may_remove(found.directory, node)?;
        if !self.list(node)?.is_empty() {
            return Err(Errno::Notempty.into());
        }
        self.unlink(found.directory, &name, node, now)?;
        self.report_name(found.directory, &name, true, Events::DELETE, 0);
        Ok(())
    }

    pub(crate) fn rename(&mut self, from: At, to: At, mode: RenameMode, now: Stamp) -> Result<()> {
        let (from, to) = (self.resolve(from, false)?, self.resolve(to, false)?);
        let old = from.name.as_ref().ok_or(Errno::Busy)?;
        let new =
            to.name.as_ref().ok_or(if mode == RenameMode::Fail { Errno::Exist } else { Errno::Busy })?;
        let node = from.node.filter(|_| self.node(to.directory).links > 0).ok_or(Errno::Noent)?;
        if !self.check_rename(&from, node, &to, mode)? {
            return Ok(());
        }
        let (source, target) = ((from.directory, &**old), (to.directory, &**new));
        self.report_move(source, target, node, to.node.filter(|_| mode != RenameMode::Exchange));
        match (to.node, mode) {
            (Some(other), RenameMode::Exchange) => {
                self.report_move(target, source, other, None);
                self.remove_name(to.directory, new, other, now)?;
                self.remove_name(from.directory, old, node, now)?;
                self.move_into(from.directory, old, other, now)?;
            }
            (replaced, _) => {
                replaced.map_or(Ok(()), |replaced| self.unlink(to.directory, new, replaced, now))?;
                self.remove_name(from.directory, old, node, now)?;
            }
        }
        self.move_into(to.directory, new, node, now)
    }

    fn move_into(&mut self, directory: NodeId, name: &str, node: NodeId, now: Stamp) -> Result<()> {
        if let Content::Directory(moved) = &mut self.node_mut(node).content {
            moved.parent = directory;
        }
        self.add_name(directory, name, node, now)
    }

    /// Gives whether there is anything to do, which there is not if both are names of `node`.
    fn check_rename(&mut self, from: &Found, node: NodeId, to: &Found, mode: RenameMode) -> Result<bool> {
        let (moves_directory, swaps) = (self.is_directory(node), mode == RenameMode::Exchange);
        let meets_directory = to.node.is_some_and(|other| self.is_directory(other));
        match (mode, to.node) {
            (RenameMode::Fail, Some(_)) => return Err(Errno::Exist.into()),
            (RenameMode::Exchange, None) => return Err(Errno::Noent.into()),
            _ => {}
        }
        if (from.slash && !moves_directory)
            || (to.slash && !if swaps { meets_directory } else { moves_directory })
        {
            return Err(Errno::Notdir.into());
        }
        if moves_directory && self.lies_within(to.directory, node)? {
            return Err(Errno::Inval.into());
        }
        match to.node {
            Some(other) if other == node => return Ok(false),
            Some(other) if self.lies_within(from.directory, other)? => {
                return Err(if swaps { Errno::Inval } else { Errno::Notempty }.into());
            }
            _ => self.check_may_remove(from.directory, node)?,
        }
        match to.node {
            Some(other) => self.check_may_remove(to.directory, other)?,
            None => self.check_may_add(to.directory)?,
        }
        let replaced = to.node.filter(|_| !swaps);
        if replaced.is_some() && moves_directory != meets_directory {
            return Err(if moves_directory { Errno::Notdir } else { Errno::Isdir }.into());
        }
        // A directory that gets another parent has its `..` rewritten.
        for moved in [Some(node), to.node.filter(|_| swaps)].into_iter().flatten() {
            if from.directory != to.directory && self.is_directory(moved) {
                self.check_access(moved, Access::WRITE)?;
            }
        }
        match replaced {
            Some(other) if meets_directory && !self.list(other)?.is_empty() => Err(Errno::Notempty.into()),
            _ => Ok(true),
        }
    }

    /// Whether `directory` is `ancestor`, or lies somewhere below it.
    fn lies_within(&mut self, mut directory: NodeId, ancestor: NodeId) -> Result<bool> {
        // A fixed directory that a mount does not list can outlive its parent, whose slot may then close a circle.
        for _ in 0..self.nodes.len() {
            if directory == ancestor {
                return Ok(true);
            }
            let parent = self.parent(directory)?;
            if parent == directory {
                break;
            }
            directory = parent;
        }
        Ok(false)
    }
}
