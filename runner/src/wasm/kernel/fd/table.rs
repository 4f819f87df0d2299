//! The guest's table of file descriptors. It holds none of the host's.

use crate::wasm::inputs::Setting;
use crate::wasm::kernel::console::Stream;
use crate::wasm::kernel::fs::{Listed, NodeId};
use crate::wasm::kernel::limits::Limit;
use wasmtime_wasi::p1::types::{Errno, Fd, Fdflags};

pub enum Descriptor {
    Stdin,
    Output(Stream),
    /// A directory that is open from the start: the mount with this number, or else the root.
    /// It is looked up when it is first used, so that a run that uses no file pays for none.
    Preopen {
        mount: usize,
        directory: Option<OpenDirectory>,
    },
    Directory(OpenDirectory),
    File(OpenFile),
}

pub struct OpenDirectory {
    pub node: NodeId,
    /// The listing that is being read. A cookie is an index into it.
    pub listing: Option<Vec<Listed>>,
}

pub struct OpenFile {
    pub node: NodeId,
    pub position: u64,
    pub readable: bool,
    pub writable: bool,
    pub flags: Fdflags,
}

impl Descriptor {
    /// The node that this keeps alive.
    pub fn node(&self) -> Option<NodeId> {
        match self {
            Descriptor::Stdin | Descriptor::Output(_) => None,
            Descriptor::Preopen { directory, .. } => directory.as_ref().map(|directory| directory.node),
            Descriptor::Directory(directory) => Some(directory.node),
            Descriptor::File(file) => Some(file.node),
        }
    }
}

pub struct Descriptors {
    slots: Vec<Option<Descriptor>>,
    /// No slot below this one is free.
    first_free: usize,
    limit: u64,
}

impl Descriptors {
    pub fn new(setting: &Setting) -> Descriptors {
        let streams =
            [Descriptor::Stdin, Descriptor::Output(Stream::Stdout), Descriptor::Output(Stream::Stderr)];
        let count = setting.inputs.mounts.len() + usize::from(!setting.inputs.is_bare);
        let preopens = (0..count).map(|mount| Descriptor::Preopen { mount, directory: None });
        let slots: Vec<_> = streams.into_iter().chain(preopens).map(Some).collect();
        Descriptors { first_free: slots.len(), slots, limit: setting.limits.descriptors }
    }

    pub fn get(&mut self, fd: Fd) -> Result<&mut Descriptor, Errno> {
        self.slots.get_mut(u32::from(fd) as usize).and_then(Option::as_mut).ok_or(Errno::Badf)
    }

    pub fn file(&mut self, fd: Fd) -> Result<&mut OpenFile, Errno> {
        match self.get(fd)? {
            Descriptor::File(file) => Ok(file),
            Descriptor::Stdin | Descriptor::Output(_) => Err(Errno::Spipe),
            Descriptor::Preopen { .. } | Descriptor::Directory(_) => Err(Errno::Badf),
        }
    }

    /// Takes the lowest free number, as POSIX does.
    pub fn insert(&mut self, descriptor: Descriptor) -> Result<Fd, Limit> {
        let free = self.slots[self.first_free..].iter().position(Option::is_none);
        let index = free.map_or(self.slots.len(), |free| self.first_free + free);
        if index as u64 >= self.limit {
            return Err(Limit::Descriptors(self.limit));
        }
        if index == self.slots.len() {
            self.slots.push(None);
        }
        self.slots[index] = Some(descriptor);
        self.first_free = index + 1;
        Ok((index as u32).into())
    }

    pub fn remove(&mut self, fd: Fd) -> Result<Descriptor, Errno> {
        let index = u32::from(fd) as usize;
        let descriptor = self.slots.get_mut(index).and_then(Option::take).ok_or(Errno::Badf)?;
        self.first_free = self.first_free.min(index);
        Ok(descriptor)
    }

    /// Moves `from` to `to`, and gives what was there.
    pub fn renumber(&mut self, from: Fd, to: Fd) -> Result<Option<Descriptor>, Errno> {
        self.get(to)?;
        if from == to {
            return Ok(None);
        }
        let moved = self.remove(from)?;
        Ok(Some(std::mem::replace(self.get(to)?, moved)))
    }
}
