//! An open directory, and the order in which it lists its entries.

use super::object::{Object, ReadBuffer, Services, Whence};
use super::readiness::Polled;
use crate::error::{Errno, Result};
use crate::fs::name;
use crate::fs::node::{DirectoryEntry, FileType, NodeId, ROOT};
use crate::fs::path::At;
use ndwasm_model::factors::fs;

pub(crate) struct Directory {
    /// Which of the configuration's preopened directories it is, if it is one.
    pub preopen: Option<usize>,
    /// A preopened directory is looked up when it is first used, so that a run that uses no file pays for none.
    node: Option<NodeId>,
    /// The entries as they were when the guest began to read them. Later changes do not show, which POSIX allows.
    listing: Option<Vec<DirectoryEntry>>,
    /// A listing from [`Directory::list_early`], with the entries as the tree had them then.
    early: Option<(Vec<DirectoryEntry>, Vec<DirectoryEntry>)>,
    /// How many entries have been read. Under WASI the guest keeps count itself.
    pub position: u64,
}

impl Directory {
    pub fn open(services: &mut Services, node: NodeId) -> Directory {
        services.fs.hold(node);
        Directory { preopen: None, node: Some(node), listing: None, early: None, position: 0 }
    }

    /// Takes the first listing now, so that the choice of its order has the line that opens the directory, and not one
    /// that happens to read on. If the directory changes before it is read, it is listed again, as Linux would show that.
    pub fn list_early(mut self, services: &mut Services) -> Directory {
        let listed = |node| Some((list(services, node).ok()?, services.fs.list(node).ok()?));
        self.early = self.node.and_then(listed);
        self
    }

    pub fn preopened(index: usize) -> Directory {
        Directory { preopen: Some(index), node: None, listing: None, early: None, position: 0 }
    }

    /// The root, as a WASI program gets it on the Linux machine, whose configuration has no such directories.
    pub(crate) fn preopened_root(services: &mut Services) -> Directory {
        Directory { preopen: Some(0), ..Directory::open(services, ROOT) }
    }

    pub fn look_up(&mut self, services: &mut Services) -> Result<NodeId> {
        if let Some(node) = self.node {
            return Ok(node);
        }
        let path = self.preopen.map_or(".", |index| &services.config.preopens[index].path);
        let node = services.fs.find(At::configured(path), true)?;
        services.fs.hold(node);
        Ok(*self.node.insert(node))
    }

    /// The entries from the one at `position` on. Reading from the start takes a new listing, which has
    /// `more` besides the entries in the tree.
    pub fn entries(
        &mut self,
        services: &mut Services,
        position: u64,
        more: Vec<DirectoryEntry>,
    ) -> Result<&[DirectoryEntry]> {
        let node = self.look_up(services)?;
        let listing = match self.listing.take() {
            Some(listing) if position > 0 => listing,
            _ => {
                let mut listing = match self.early.take() {
                    Some((listing, then)) if services.fs.list(node)? == then => listing,
                    _ => list(services, node)?,
                };
                listing.extend(more);
                listing
            }
        };
        let listing = self.listing.insert(listing);
        Ok(usize::try_from(position).ok().and_then(|position| listing.get(position..)).unwrap_or_default())
    }
}

/// The entries in this world's order and with its inode numbers, after `.` and `..`.
fn list(services: &mut Services, node: NodeId) -> Result<Vec<DirectoryEntry>> {
    let Services { oracle, clock, fs: files, .. } = services;
    let mut listing = files.list(node)?;
    let dots = [(".", node), ("..", files.parent(node)?)].map(|(name, node)| DirectoryEntry {
        name: name.into(),
        file_type: FileType::Directory,
        inode: files.status(node).inode,
        born: 0,
    });
    if files.is_system(node) {
        listing.splice(..0, dots);
        return Ok(listing);
    }
    let inode_in_world = fs::inode_numbers(oracle);
    fs::order_listing(oracle, &mut listing, |entry| (&entry.name, entry.born));
    if let Some(base) = files.base(node).filter(|_| listing.len() > 1) {
        let path = name::shown(&base.path);
        if clock.is_real()
            && !oracle.knows(fs::ENTRIES, &path)
            && let Some(names) = base.real_order()
        {
            oracle.learn(fs::Answer::Entries { directory: path.to_string(), names });
        }
        fs::order_entries(oracle, &path, &mut listing, |entry| &entry.name);
    }
    listing.splice(..0, dots);
    listing.iter_mut().for_each(|entry| entry.inode = inode_in_world(entry.inode));
    Ok(listing)
}

impl Object for Directory {
    fn file_type(&self) -> Option<FileType> {
        Some(FileType::Directory)
    }

    fn read(&mut self, _: &mut Services, _: &mut dyn ReadBuffer, _: Option<u64>) -> Result<usize> {
        Err(Errno::Isdir.into())
    }

    fn poll(&self, services: &Services) -> Result<Polled> {
        if services.fs.is_linux() { Ok(Polled::always(0)) } else { Err(Errno::Badf.into()) }
    }

    fn seek(&mut self, services: &mut Services, from: Whence, delta: i64) -> Result<u64> {
        self.position = match from {
            _ if !services.fs.is_linux() => return Err(Errno::Badf.into()),
            Whence::End => return Err(Errno::Inval.into()),
            Whence::Start | Whence::Current => from.apply(delta, self.position, 0)?,
        };
        Ok(self.position)
    }

    fn known_node(&self) -> Option<NodeId> {
        self.node
    }

    fn node(&mut self, services: &mut Services) -> Result<Option<NodeId>> {
        self.look_up(services).map(Some)
    }

    fn close(&mut self, services: &mut Services) {
        if let Some(node) = self.node {
            services.fs.release(node);
        }
    }
}
