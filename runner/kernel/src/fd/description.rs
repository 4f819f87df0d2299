//! Open file descriptions: what one call of `open` makes, and all duplicates of its descriptor share.

use super::object::Object;
use super::readiness::{DescriptionId, Watcher};
use crate::fs::node::NodeId;

bitflags::bitflags! {
    /// What a description was opened for. It never changes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Mode: u8 {
        const READ = 1;
        const WRITE = 1 << 1;
    }

    /// The flags that `fcntl` can change. Files are in memory, so those for syncing and caching are only remembered.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct StatusFlags: u8 {
        const APPEND = 1;
        const NONBLOCK = 1 << 1;
        const SYNC = 1 << 2;
        const DSYNC = 1 << 3;
        const RSYNC = 1 << 4;
        const DIRECT = 1 << 5;
        const NOATIME = 1 << 6;
        /// It only stands for a node, as with `O_PATH`, and nothing can be done to that through it. This never changes.
        const PATH = 1 << 7;
    }
}

pub(crate) struct Description {
    pub object: Box<dyn Object>,
    pub mode: Mode,
    pub flags: StatusFlags,
    /// What `fchmod` has given an object that has no node to keep it in.
    pub permissions: Option<u16>,
    /// The epolls that watch it, in the order in which they are told of a change.
    pub watchers: Vec<Watcher>,
    /// How many descriptors and blocked threads refer to it.
    references: usize,
}

impl Description {
    pub fn new(object: Box<dyn Object>, mode: Mode, flags: StatusFlags) -> Description {
        Description { object, mode, flags, permissions: None, watchers: Vec::new(), references: 1 }
    }
}

/// The descriptions of all processes.
#[derive(Default)]
pub(crate) struct Descriptions {
    slots: Vec<Option<(DescriptionId, Description)>>,
    free: Vec<usize>,
    added: u64,
}

impl Descriptions {
    /// The caller holds the one reference to it.
    pub fn add(&mut self, description: Description) -> DescriptionId {
        let id = DescriptionId { slot: self.free.pop().unwrap_or(self.slots.len()), serial: self.added };
        self.added += 1;
        self.slots.resize_with(self.slots.len().max(id.slot + 1), || None);
        self.slots[id.slot] = Some((id, description));
        id
    }

    /// `None` if it has been closed.
    pub fn find(&mut self, id: DescriptionId) -> Option<&mut Description> {
        self.slots[id.slot].as_mut().filter(|(own, _)| *own == id).map(|(_, description)| description)
    }

    pub fn get(&mut self, id: DescriptionId) -> &mut Description {
        self.find(id).expect("the caller holds a reference")
    }

    pub fn object(&self, id: DescriptionId) -> Option<&dyn Object> {
        self.slots[id.slot]
            .as_ref()
            .filter(|(own, _)| *own == id)
            .map(|(_, description)| &*description.object)
    }

    pub fn is_open_for_writing(&self, file: NodeId) -> bool {
        self.slots
            .iter()
            .flatten()
            .any(|(_, it)| it.mode.contains(Mode::WRITE) && it.object.known_node() == Some(file))
    }

    pub fn retain(&mut self, id: DescriptionId) {
        self.get(id).references += 1;
    }

    /// Drops a reference. With the last one it gives the description, which is then to be closed.
    pub fn release(&mut self, id: DescriptionId) -> Option<Description> {
        self.get(id).references -= 1;
        let (_, description) = self.slots[id.slot].take_if(|(_, description)| description.references == 0)?;
        self.free.push(id.slot);
        Some(description)
    }
}
