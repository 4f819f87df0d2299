//! The nodes that one run has looked up or made. The files beside this one have the operations on them.

use super::base::BaseNode;
use super::name;
use super::node::{
    Device, DirectoryEntry, FileType, NodeId, Permissions, ROOT, Seals, Special, Stamp, Status,
};
use super::watches::Watches;
use crate::error::{Errno, Result};
use crate::limits::Limits;
use crate::personality::Personality;
use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) struct Node {
    pub(super) content: Content,
    pub(super) inode: u64,
    pub(super) permissions: Permissions,
    pub(super) place: Place,
    pub(super) links: u64,
    /// The descriptions, mappings and working directories that use it. They keep it alive after its last name is gone.
    pub(super) opens: u64,
    pub(super) accessed: Stamp,
    pub(super) modified: Stamp,
    pub(super) changed: Stamp,
    pub(super) created: Stamp,
    /// How often its bytes have been changed.
    pub(super) version: u64,
    /// Whether it may get a name though it has none.
    pub(super) is_linkable: bool,
    /// Whether it is rewritten at each look, as the links of `/proc/self/fd` are. It can get no name.
    pub(super) is_magic: bool,
    /// `None` unless `memfd_create` made it.
    pub(super) seals: Option<Seals>,
}

/// Where a node is, for the calls that turn a node into a path.
pub(super) enum Place {
    Unknown,
    /// Its directory, and its name there.
    In(NodeId, Arc<str>),
    /// The path that it had when it was removed.
    Gone(Arc<str>),
}

pub(super) enum Content {
    /// A mounted file that has not been written to.
    Mounted(Arc<BaseNode>),
    File(Vec<u8>),
    Directory(Directory),
    Link(Arc<str>),
    /// A named pipe. Its bytes are not in the file system.
    Fifo,
    /// Where a Unix socket is or was bound.
    Socket,
    /// Stands for what this descriptor refers to, which is not in the tree. Only `/proc/self/fd` leads to it.
    Descriptor(u32),
    /// The slot is free.
    Gone,
}

pub(super) struct Directory {
    pub(super) parent: NodeId,
    pub(super) base: Option<Arc<BaseNode>>,
    /// Names that have been looked up or changed. `None` hides a name of the base directory.
    pub(super) entries: BTreeMap<Arc<str>, Option<Entry>>,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) node: NodeId,
    /// As in [`DirectoryEntry`].
    pub(super) born: u64,
}

/// Nodes live in one list and refer to each other by index, so a deep tree is freed without recursion.
pub struct FileSystem {
    personality: Personality,
    pub(super) nodes: Vec<Node>,
    pub(super) free: Vec<NodeId>,
    /// How many names the guest has ever made. It orders them by age, and numbers new inodes.
    pub(super) created: u64,
    /// The names and the bytes of the guest's that exist now, which the limits bound.
    pub(super) files: u64,
    pub(super) bytes: u64,
    pub(super) max_files: u64,
    pub(super) max_bytes: u64,
    pub(crate) watches: Watches,
    /// The last name that a path has lacked after it left a mount by `..`, with the directory that lacked it. The host may
    /// have that. It is forgotten if the guest makes it.
    pub(crate) missed_outside: Option<(NodeId, String)>,
}

impl Node {
    pub(super) fn new(content: Content, inode: u64, permissions: Permissions, stamp: Stamp) -> Node {
        Node {
            content,
            inode,
            permissions,
            place: Place::Unknown,
            links: 1,
            opens: 0,
            accessed: stamp,
            modified: stamp,
            changed: stamp,
            created: stamp,
            version: 0,
            is_linkable: false,
            is_magic: false,
            seals: None,
        }
    }

    fn of_base(base: &Arc<BaseNode>, parent: NodeId) -> Node {
        let content = match (base.file_type(), base.target()) {
            (FileType::Directory, _) => Content::Directory(Directory {
                parent,
                base: Some(Arc::clone(base)),
                entries: BTreeMap::new(),
            }),
            (_, Some(target)) => Content::Link(target),
            _ => Content::Mounted(Arc::clone(base)),
        };
        Node::new(content, base.inode, base.permissions, Stamp::BeforeRun)
    }

    fn file_type(&self) -> FileType {
        match &self.content {
            Content::Mounted(base) => base.file_type(),
            Content::File(_) | Content::Gone => FileType::File,
            Content::Directory(_) => FileType::Directory,
            Content::Link(_) => FileType::Link,
            Content::Fifo | Content::Descriptor(_) => FileType::Pipe,
            Content::Socket => FileType::Socket,
        }
    }
}

impl FileSystem {
    pub fn new(root: &Arc<BaseNode>, limits: &Limits, personality: Personality) -> FileSystem {
        FileSystem {
            personality,
            nodes: vec![Node::of_base(root, ROOT)],
            free: Vec::new(),
            created: 0,
            files: 0,
            bytes: 0,
            max_files: limits.files,
            max_bytes: limits.disk,
            watches: Watches::default(),
            missed_outside: None,
        }
    }

    pub(crate) fn is_linux(&self) -> bool {
        self.personality == Personality::Linux
    }

    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }

    pub(super) fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0]
    }

    pub(super) fn directory(&mut self, id: NodeId) -> Result<&mut Directory> {
        match &mut self.node_mut(id).content {
            Content::Directory(directory) => Ok(directory),
            _ => Err(Errno::Notdir.into()),
        }
    }

    pub(super) fn add(&mut self, node: Node) -> NodeId {
        let Some(id) = self.free.pop() else {
            self.nodes.push(node);
            return NodeId(self.nodes.len() - 1);
        };
        *self.node_mut(id) = node;
        id
    }

    /// The node with this name in a directory. A mounted one joins the tree now.
    pub(super) fn child(&mut self, id: NodeId, name: &str) -> Result<Option<NodeId>> {
        let directory = self.directory(id)?;
        if let Some(known) = directory.entries.get(name) {
            return Ok(known.map(|entry| entry.node));
        }
        let Some(base) = directory.base.as_ref().map(|it| it.child(name)).transpose()?.flatten() else {
            return Ok(None);
        };
        let node = self.add(Node::of_base(&base, id));
        let name = Arc::<str>::from(name);
        self.node_mut(node).place = Place::In(id, Arc::clone(&name));
        self.directory(id)?.entries.insert(name, Some(Entry { node, born: 0 }));
        Ok(Some(node))
    }

    /// Whether a directory shows one of the host's. `None` for one that the guest has made.
    pub(super) fn is_mounted(&self, id: NodeId) -> Option<bool> {
        let Content::Directory(Directory { base, .. }) = &self.node(id).content else { return None };
        base.as_ref().map(|base| base.is_mounted())
    }

    pub fn file_type(&self, id: NodeId) -> FileType {
        self.node(id).file_type()
    }

    pub fn status(&self, id: NodeId) -> Status {
        // One block, as on ext4.
        const DIRECTORY_SIZE: u64 = 4_096;
        let node = self.node(id);
        let size = match &node.content {
            Content::Mounted(base) => base.size(),
            Content::File(bytes) => bytes.len() as u64,
            Content::Link(target) => name::to_bytes(target).len() as u64,
            Content::Fifo | Content::Socket | Content::Descriptor(_) => 0,
            Content::Directory(_) | Content::Gone => DIRECTORY_SIZE,
        };
        let Node { inode, permissions, links, accessed, modified, changed, created, .. } = *node;
        Status {
            file_type: node.file_type(),
            inode,
            permissions,
            links,
            size,
            accessed,
            modified,
            changed,
            created,
        }
    }

    pub fn parent(&mut self, id: NodeId) -> Result<NodeId> {
        Ok(self.directory(id)?.parent)
    }

    /// What a node was before the run, if it was there and is no link.
    pub fn base(&self, id: NodeId) -> Option<&BaseNode> {
        match &self.node(id).content {
            Content::Mounted(base) => Some(base),
            Content::Directory(directory) => directory.base.as_deref(),
            _ => None,
        }
    }

    pub fn device(&self, id: NodeId) -> Option<Device> {
        if let Content::Mounted(base) = &self.node(id).content { base.device() } else { None }
    }

    pub(crate) fn special(&self, id: NodeId) -> Option<Special> {
        self.base(id)?.special
    }

    /// The descriptor that a node stands for, if it is not a node of its own.
    pub(crate) fn descriptor(&self, id: NodeId) -> Option<u32> {
        if let Content::Descriptor(fd) = self.node(id).content { Some(fd) } else { None }
    }

    pub fn link_target(&self, id: NodeId) -> Option<Arc<str>> {
        if let Content::Link(target) = &self.node(id).content { Some(Arc::clone(target)) } else { None }
    }

    /// A directory's entries, sorted by name, without `.` and `..`.
    pub fn list(&self, id: NodeId) -> Result<Vec<DirectoryEntry>> {
        let Content::Directory(directory) = &self.node(id).content else { return Err(Errno::Notdir.into()) };
        let below = directory.base.as_ref().map(|base| base.list()).transpose()?.unwrap_or_default();
        let is_untouched =
            |name: &str| directory.entries.get(name).is_none_or(|it| it.is_some_and(|it| it.born == 0));
        let mut listed: Vec<_> = below.iter().filter(|it| is_untouched(&it.name)).cloned().collect();
        for (name, entry) in &directory.entries {
            if let Some(Entry { node, born: born @ 1.. }) = *entry {
                let node = self.node(node);
                listed.push(DirectoryEntry {
                    name: Arc::clone(name),
                    file_type: node.file_type(),
                    inode: node.inode,
                    born,
                });
            }
        }
        listed.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(listed)
    }

    pub fn set_times(&mut self, id: NodeId, accessed: Option<Stamp>, modified: Option<Stamp>, now: Stamp) {
        let node = self.node_mut(id);
        node.accessed = accessed.unwrap_or(node.accessed);
        node.modified = modified.unwrap_or(node.modified);
        node.changed = now;
    }

    /// Notes that a node is in use.
    pub fn hold(&mut self, id: NodeId) {
        self.node_mut(id).opens += 1;
    }

    pub fn release(&mut self, id: NodeId) {
        self.node_mut(id).opens -= 1;
        self.collect(id);
    }

    /// Frees a node that has no name and no use left. A removed directory may have been the last use of its parent.
    pub(super) fn collect(&mut self, mut id: NodeId) {
        while let Node { links: 0, opens: 0, content, created, .. } = &mut self.nodes[id.0] {
            self.free.push(id);
            self.watches.node_is_gone(id);
            match std::mem::replace(content, Content::Gone) {
                Content::File(bytes) => self.bytes -= bytes.len() as u64,
                Content::Link(target) if *created != Stamp::BeforeRun => self.bytes -= target.len() as u64,
                Content::Directory(Directory { parent, .. }) if parent != id => {
                    self.node_mut(parent).opens -= 1;
                    self.files -= 1;
                    id = parent;
                    continue;
                }
                _ => {}
            }
            return;
        }
    }
}
