//! Finds or makes the node that a call of `open` is for.

use super::node::{Access, Device, FileType, NodeId, Permissions, Seals, Stamp};
use super::path::At;
use super::tree::{Content, FileSystem, Place};
use super::watches::Events;
use crate::error::{Errno, Result};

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
        /// Make a file without a name in that directory. With `EXCLUSIVE` it can never get one.
        const UNNAMED = 1 << 5;
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Opening {
    pub how: OpenFlags,
    /// Empty if the descriptor only stands for the node. Then that may be a link.
    pub access: Access,
    /// For a file that is made.
    pub permissions: u16,
}

impl FileSystem {
    /// `now` is called only if the file is made or emptied, since reading the clock moves it.
    pub(crate) fn open(&mut self, at: At, opening: Opening, now: impl FnOnce() -> Stamp) -> Result<NodeId> {
        let Opening { how, mut access, permissions } = opening;
        let [follow, create, exclusive, truncate, directory] = [
            OpenFlags::FOLLOW,
            OpenFlags::CREATE,
            OpenFlags::EXCLUSIVE,
            OpenFlags::TRUNCATE,
            OpenFlags::DIRECTORY,
        ]
        .map(|flag| how.contains(flag));
        if directory && (create || (!self.is_linux() && (exclusive || truncate))) {
            return Err(Errno::Inval.into());
        }
        let is_new = create && exclusive;
        let found = self.walk(at, |slash| if slash { !create } else { follow && !is_new })?;
        if create && found.slash && found.name.is_some() {
            return Err(Errno::Isdir.into());
        }
        let Some(node) = found.node else {
            return if create {
                self.create(found, Content::File(Vec::new()), permissions, now())
                    .inspect(|node| self.report(*node, Events::OPEN))
            } else {
                Err(Errno::Noent.into())
            };
        };
        access.set(Access::WRITE, truncate || access.contains(Access::WRITE));
        let must_be_directory = directory || found.slash;
        match self.file_type(node) {
            _ if is_new => return Err(Errno::Exist.into()),
            FileType::Directory if how.contains(OpenFlags::UNNAMED) => {
                self.check_may_add(node)?;
                let place = self.path_of(node).unwrap_or_default();
                let file = self.add_unnamed(permissions, now(), |inode| format!("{place}/#{inode}"));
                self.node_mut(file).is_linkable = !exclusive;
                return Ok(file);
            }
            FileType::Directory if create || access.contains(Access::WRITE) => {
                return Err(Errno::Isdir.into());
            }
            FileType::Directory => {}
            FileType::Link if !self.is_linux() => return Err(Errno::Loop.into()),
            _ if must_be_directory => return Err(Errno::Notdir.into()),
            _ if access.is_empty() => {}
            FileType::Link => return Err(Errno::Loop.into()),
            FileType::Socket => return self.check_access(node, access).and(Err(Errno::Nxio.into())),
            _ if self.device(node) == Some(Device::Terminal) => return Err(Errno::Nxio.into()),
            _ => {}
        }
        self.check_access(node, access)?;
        let empties = truncate && self.file_type(node) != FileType::Pipe;
        if empties {
            self.resize(node, 0, now())?;
        }
        // A file with several names is known by the one that it was last opened by.
        if let (Some(name), false) = (found.name, found.is_magic) {
            self.node_mut(node).place = Place::In(found.directory, name.into());
        }
        if !access.is_empty() {
            self.report(node, Events::OPEN);
        }
        if empties {
            self.report(node, Events::MODIFY);
        }
        Ok(node)
    }

    /// The file of `memfd_create`.
    pub(crate) fn create_in_memory(&mut self, name: &str, seals: Seals, now: Stamp) -> NodeId {
        let file = self.add_unnamed(0o777, now, |_| format!("/memfd:{name}"));
        self.node_mut(file).seals = Some(seals);
        file
    }

    /// `path` is given the inode number, and says what `/proc/self/fd` shows for the file.
    fn add_unnamed(&mut self, bits: u16, now: Stamp, path: impl FnOnce(u64) -> String) -> NodeId {
        let id = self.add_new(Content::File(Vec::new()), Permissions::of_user(bits), now);
        self.created += 1;
        let node = self.node_mut(id);
        (node.links, node.place) = (0, Place::Gone(path(node.inode).into()));
        id
    }
}
