//! An open end of a pipe, named or not. A named pipe can also be open for both reading and writing.

use super::pipes::{Pipe, Side};
use crate::error::{Errno, Result};
use crate::fd::buffer::{ReadBuffer, WriteBuffer};
use crate::fd::description::Mode;
use crate::fd::object::{Object, Services, WriteAt};
use crate::fd::readiness::{DescriptionId, Polled, Readiness};
use crate::fs::node::{FileType, NodeId, Unnamed};
use crate::trace::event::Resource;

/// The inode numbers of pipes lie above those of the standard streams.
const FIRST_INODE: u64 = 1 << 24;

pub(crate) struct PipeEnd {
    pub pipe: u64,
    mode: Mode,
    node: Option<NodeId>,
    own: Option<DescriptionId>,
    /// If nobody had the other side open when this was opened: how often that had been opened before. A named pipe does not
    /// hang up on a reader before a writer has come.
    lonely_since: Option<u64>,
}

/// Tells the descriptions on one side of a pipe.
pub(crate) fn notify_side(services: &mut Services, pipe: u64, side: Mode, readiness: Readiness) {
    let Services { pipes, requests, .. } = services;
    let pipe = pipes.entry(pipe);
    for (mode, ends) in [(Mode::READ, &pipe.readers), (Mode::WRITE, &pipe.writers)] {
        ends.open.iter().filter(|_| side.contains(mode)).for_each(|end| requests.notify(*end, readiness));
    }
}

/// Takes `len` bytes out of a pipe. Writers learn of it only if the pipe was full, so only then is it an edge.
pub(crate) fn drain(services: &mut Services, number: u64, len: usize) {
    let pipe = services.pipes.entry(number);
    let was_full = pipe.room() == 0;
    pipe.take(services.buffers, len);
    if was_full && pipe.room() > 0 {
        notify_side(services, number, Mode::WRITE, Readiness::WRITABLE);
    }
}

impl PipeEnd {
    /// `node` is that of a named pipe.
    pub fn new(pipe: u64, mode: Mode, node: Option<NodeId>) -> PipeEnd {
        PipeEnd { pipe, mode, node, own: None, lonely_since: None }
    }

    fn other_side<'p>(&self, pipe: &'p Pipe) -> &'p Side {
        if self.mode == Mode::READ { &pipe.writers } else { &pipe.readers }
    }

    /// Whether the other side has been open at any time since this was opened.
    pub fn has_met_partner(&self, services: &Services) -> bool {
        services
            .pipes
            .get(self.pipe)
            .is_some_and(|pipe| self.lonely_since != Some(self.other_side(pipe).opened))
    }

    fn sides<'p>(&self, pipe: &'p mut Pipe) -> impl Iterator<Item = &'p mut Side> {
        let sides = [(Mode::READ, &mut pipe.readers), (Mode::WRITE, &mut pipe.writers)];
        sides.into_iter().filter(|(mode, _)| self.mode.contains(*mode)).map(|(_, side)| side)
    }
}

impl Object for PipeEnd {
    fn installed(&mut self, services: &mut Services, own: DescriptionId) {
        self.own = Some(own);
        self.node.into_iter().for_each(|node| services.fs.hold(node));
        let pipe = services.pipes.entry(self.pipe);
        let is_first = self.sides(pipe).any(|side| side.open.is_empty());
        if is_first && self.node.is_some() {
            // Those who wait in `open` wait for this.
            notify_side(services, self.pipe, Mode::all(), Readiness::READABLE);
        }
        let pipe = services.pipes.entry(self.pipe);
        for side in self.sides(pipe) {
            side.open.push(own);
            side.opened += 1;
        }
        self.lonely_since =
            Some(self.other_side(pipe)).filter(|side| side.open.is_empty()).map(|side| side.opened);
    }

    fn resource(&self) -> Option<Resource<'static>> {
        Some(Resource::Channel(self.pipe))
    }

    fn describe(&self, services: &Services) -> String {
        let path = self.node.and_then(|node| services.fs.path_of(node).ok());
        let pipe = path.map_or(format!("pipe {}", self.pipe), |path| {
            format!("the named pipe {}", crate::fs::name::shown(&path))
        });
        match self.mode {
            Mode::READ => format!("the read end of {pipe}"),
            Mode::WRITE => format!("the write end of {pipe}"),
            _ => pipe,
        }
    }

    fn file_type(&self) -> Option<FileType> {
        self.node.map(|_| FileType::Pipe)
    }

    fn unnamed(&self, _: DescriptionId) -> Unnamed {
        Unnamed::Pipe { inode: FIRST_INODE + self.pipe }
    }

    fn known_node(&self) -> Option<NodeId> {
        self.node
    }

    fn read(
        &mut self,
        services: &mut Services,
        buffer: &mut dyn ReadBuffer,
        _: Option<u64>,
    ) -> Result<usize> {
        let pipe = services.pipes.entry(self.pipe);
        let (len, taken) = pipe.extent_of_read(buffer.capacity());
        if len == 0 && buffer.capacity() > 0 && !pipe.writers.open.is_empty() {
            return Err(Errno::Again.into());
        }
        buffer.fill(&pipe.unread()[..len]);
        drain(services, self.pipe, taken);
        Ok(len)
    }

    fn write(&mut self, services: &mut Services, bytes: WriteBuffer, at: WriteAt) -> Result<usize> {
        let pipe = services.pipes.entry(self.pipe);
        if bytes.size() == 0 {
            return Ok(0);
        }
        if pipe.readers.open.is_empty() {
            return Err(Errno::Pipe.into());
        }
        match pipe.put(services.buffers, bytes, at.is_direct)? {
            0 => Err(Errno::Again.into()),
            len => {
                notify_side(services, self.pipe, Mode::READ, Readiness::READABLE);
                Ok(len)
            }
        }
    }

    fn poll(&self, services: &Services) -> Result<Polled> {
        let pipe = services.pipes.get(self.pipe).ok_or(Errno::Badf)?;
        let mut readiness = Readiness::empty();
        if self.mode.contains(Mode::READ) {
            readiness.set(Readiness::READABLE, !pipe.unread().is_empty());
            readiness.set(Readiness::HANGUP, pipe.writers.open.is_empty() && self.has_met_partner(services));
        }
        if self.mode.contains(Mode::WRITE) {
            readiness.set(Readiness::WRITABLE, pipe.room() > 0);
            readiness.set(Readiness::ERROR, pipe.readers.open.is_empty());
        }
        Ok(Polled { readiness, bytes: pipe.unread().len() as u64 })
    }

    fn close(&mut self, services: &mut Services) {
        let pipe = services.pipes.entry(self.pipe);
        self.sides(pipe).for_each(|side| side.open.retain(|end| Some(*end) != self.own));
        match (pipe.readers.open.is_empty(), pipe.writers.open.is_empty()) {
            (false, false) => {}
            (true, true) => {
                services.pipes.remove(services.buffers, self.pipe);
                self.node.into_iter().for_each(|node| _ = services.pipes.named.remove(&node));
            }
            _ => notify_side(services, self.pipe, Mode::all(), Readiness::all()),
        }
        self.node.into_iter().for_each(|node| services.fs.release(node));
    }
}
