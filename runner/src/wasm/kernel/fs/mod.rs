//! The file system of one run: a tree in memory, laid over directories that are read as needed.
//!
//! Nothing here writes to the host. Links are followed in this tree and never by the host, so
//! none leads out of a mount.

pub mod base;
pub mod changes;
pub mod content;
pub mod edit;
pub mod host;
pub mod path;
pub mod snapshot;

use base::{BaseNode, Device};

use super::limits::{Limit, Limits};
use crate::wasm::run::result::HostError;
use std::collections::BTreeMap;
use std::sync::Arc;
use wasmtime_wasi::p1::types::{Errno, Filetype};

/// Why a file call did not happen.
#[derive(Debug, thiserror::Error)]
pub enum FsError {
    /// The guest's to handle.
    #[error(transparent)]
    Errno(#[from] Errno),
    #[error(transparent)]
    Limit(#[from] Limit),
    #[error(transparent)]
    Host(#[from] HostError),
    #[error("it reads {0}, which the recorded run did not; mount its directory with `--dir HOST::GUEST`")]
    Unsaved(String),
}

type Result<T> = std::result::Result<T, FsError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(usize);

pub const ROOT: NodeId = NodeId(0);

/// A time on a file. What it says depends on the world, so it is worked out when it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stamp {
    /// The file was there before the run.
    Mounted,
    /// This long after the run's start.
    Elapsed(u64),
    /// The guest set it, in nanoseconds since 1970.
    Exact(u64),
}

/// What `stat` says, before a world has its say.
#[derive(Clone, Copy, Debug)]
pub struct Status {
    pub kind: Filetype,
    pub number: u64,
    pub links: u64,
    pub size: u64,
    pub accessed: Stamp,
    pub modified: Stamp,
    pub changed: Stamp,
}

/// One entry of a listing.
#[derive(Clone, Debug)]
pub struct Listed {
    pub name: Arc<str>,
    pub kind: Filetype,
    pub number: u64,
    /// Larger for an entry that was made later. Zero for one that was there before the run.
    pub born: u64,
}

struct Node {
    content: Content,
    number: u64,
    links: u64,
    /// Descriptors that are open on it. They keep it alive after its last name is gone.
    opens: u64,
    accessed: Stamp,
    modified: Stamp,
    changed: Stamp,
    /// Whether the guest made it, so that it counts towards the limit on files.
    is_new: bool,
}

enum Content {
    /// A mounted file that has not been written to.
    Mounted(Arc<BaseNode>),
    File(Vec<u8>),
    Directory(Directory),
    Link(Arc<str>),
    /// The slot is free.
    Gone,
}

struct Directory {
    parent: NodeId,
    base: Option<Arc<BaseNode>>,
    /// Names that have been looked up or changed. `None` hides a name of the base directory.
    entries: BTreeMap<Arc<str>, Option<Entry>>,
}

#[derive(Clone, Copy)]
struct Entry {
    node: NodeId,
    born: u64,
}

/// Nodes live in one list and refer to each other by index, so a deep tree is freed without recursion.
pub struct FileSystem {
    nodes: Vec<Node>,
    free: Vec<NodeId>,
    /// Counts the names and nodes that the guest has made.
    births: u64,
    files: u64,
    bytes: u64,
    max_files: u64,
    max_bytes: u64,
}

impl Node {
    fn new(content: Content, number: u64, stamp: Stamp) -> Node {
        let is_new = stamp != Stamp::Mounted;
        Node { content, number, links: 1, opens: 0, accessed: stamp, modified: stamp, changed: stamp, is_new }
    }

    fn of_lower(base: &Arc<BaseNode>, parent: NodeId) -> Node {
        let content = match (base.kind(), base.target()) {
            (Filetype::Directory, _) => Content::Directory(Directory {
                parent,
                base: Some(Arc::clone(base)),
                entries: BTreeMap::new(),
            }),
            (_, Some(target)) => Content::Link(target),
            _ => Content::Mounted(Arc::clone(base)),
        };
        Node::new(content, base.number, Stamp::Mounted)
    }

    fn kind(&self) -> Filetype {
        match &self.content {
            Content::Mounted(base) => base.kind(),
            Content::File(_) => Filetype::RegularFile,
            Content::Directory(_) => Filetype::Directory,
            Content::Link(_) => Filetype::SymbolicLink,
            Content::Gone => Filetype::Unknown,
        }
    }
}

impl FileSystem {
    pub fn new(root: &Arc<BaseNode>, limits: &Limits) -> FileSystem {
        FileSystem {
            nodes: vec![Node::of_lower(root, ROOT)],
            free: Vec::new(),
            births: 0,
            files: 0,
            bytes: 0,
            max_files: limits.files,
            max_bytes: limits.disk,
        }
    }

    fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }

    fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0]
    }

    fn directory(&mut self, id: NodeId) -> Result<&mut Directory> {
        match &mut self.node_mut(id).content {
            Content::Directory(directory) => Ok(directory),
            _ => Err(Errno::Notdir.into()),
        }
    }

    fn add(&mut self, node: Node) -> NodeId {
        let Some(id) = self.free.pop() else {
            self.nodes.push(node);
            return NodeId(self.nodes.len() - 1);
        };
        *self.node_mut(id) = node;
        id
    }

    /// The node with this name in a directory. A mounted one joins the tree now.
    fn child(&mut self, id: NodeId, name: &str) -> Result<Option<NodeId>> {
        let directory = self.directory(id)?;
        if let Some(known) = directory.entries.get(name) {
            return Ok(known.map(|entry| entry.node));
        }
        let Some(base) = directory.base.as_ref().map(|it| it.child(name)).transpose()?.flatten() else {
            return Ok(None);
        };
        let node = self.add(Node::of_lower(&base, id));
        self.directory(id)?.entries.insert(name.into(), Some(Entry { node, born: 0 }));
        Ok(Some(node))
    }

    pub fn kind(&self, id: NodeId) -> Filetype {
        self.node(id).kind()
    }

    pub fn status(&self, id: NodeId) -> Status {
        const DIRECTORY_SIZE: u64 = 4_096;
        let node = self.node(id);
        let size = match &node.content {
            Content::Mounted(base) => base.size(),
            Content::File(bytes) => bytes.len() as u64,
            Content::Link(target) => target.len() as u64,
            Content::Directory(_) | Content::Gone => DIRECTORY_SIZE,
        };
        let Node { number, links, accessed, modified, changed, .. } = *node;
        Status { kind: node.kind(), number, links, size, accessed, modified, changed }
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

    pub fn link_target(&self, id: NodeId) -> Option<Arc<str>> {
        if let Content::Link(target) = &self.node(id).content { Some(Arc::clone(target)) } else { None }
    }

    /// A directory's entries, sorted by name, without `.` and `..`.
    pub fn list(&self, id: NodeId) -> Result<Vec<Listed>> {
        let Content::Directory(directory) = &self.node(id).content else { return Err(Errno::Notdir.into()) };
        let below = directory.base.as_ref().map(|base| base.list()).transpose()?.unwrap_or_default();
        let is_untouched =
            |name: &str| directory.entries.get(name).is_none_or(|it| it.is_some_and(|it| it.born == 0));
        let mut listed: Vec<_> = below.iter().filter(|it| is_untouched(&it.name)).cloned().collect();
        for (name, entry) in &directory.entries {
            if let Some(Entry { node, born: born @ 1.. }) = *entry {
                let node = self.node(node);
                listed.push(Listed { name: Arc::clone(name), kind: node.kind(), number: node.number, born });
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

    /// Notes that a descriptor is open on a node.
    pub fn hold(&mut self, id: NodeId) {
        self.node_mut(id).opens += 1;
    }

    pub fn release(&mut self, id: NodeId) {
        self.node_mut(id).opens -= 1;
        self.collect(id);
    }

    /// Frees a node that has no name and no descriptor left.
    fn collect(&mut self, id: NodeId) {
        let node = self.node_mut(id);
        if node.links > 0 || node.opens > 0 {
            return;
        }
        let was_new = node.is_new;
        self.bytes -= match std::mem::replace(&mut node.content, Content::Gone) {
            Content::File(bytes) => bytes.len() as u64,
            Content::Link(target) if was_new => target.len() as u64,
            _ => 0,
        };
        self.free.push(id);
    }
}
