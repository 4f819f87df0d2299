//! A process's table of file descriptors. It holds none of the host's.

use super::readiness::DescriptionId;
use crate::error::Errno;
use crate::limits::Limit;

/// A file descriptor.
pub type Fd = u32;

/// Linux's `fs.nr_open`. Whatever the limit, a guest cannot name a larger number and so have a huge table made.
const MOST_NAMED: u64 = 1 << 20;

#[derive(Clone, Copy)]
struct Slot {
    description: DescriptionId,
    closes_on_exec: bool,
}

impl From<DescriptionId> for Slot {
    fn from(description: DescriptionId) -> Slot {
        Slot { description, closes_on_exec: false }
    }
}

#[derive(Clone)]
pub(crate) struct DescriptorTable {
    slots: Vec<Option<Slot>>,
    /// No slot below this one is free, so that opening many files takes linear time.
    first_free: usize,
    limit: u64,
}

impl DescriptorTable {
    pub fn new(limit: u64) -> DescriptorTable {
        DescriptorTable { slots: Vec::with_capacity(4), first_free: 0, limit }
    }

    /// Adds a descriptor that the process starts with, whatever its limit.
    pub fn inherit(&mut self, description: DescriptionId) {
        self.slots.push(Some(description.into()));
        self.first_free = self.slots.len();
    }

    pub fn get(&self, fd: Fd) -> Result<DescriptionId, Errno> {
        Ok(self.slots.get(fd as usize).copied().flatten().ok_or(Errno::Badf)?.description)
    }

    pub fn closes_on_exec(&mut self, fd: Fd) -> Result<&mut bool, Errno> {
        Ok(&mut self.slots.get_mut(fd as usize).and_then(Option::as_mut).ok_or(Errno::Badf)?.closes_on_exec)
    }

    /// Those that are open, in order.
    pub fn all(&self) -> impl Iterator<Item = Fd> {
        self.slots.iter().zip(0..).filter_map(|(slot, fd)| slot.map(|_| fd))
    }

    /// What each open descriptor refers to.
    pub fn descriptions(&self) -> impl Iterator<Item = DescriptionId> {
        self.slots.iter().flatten().map(|slot| slot.description)
    }

    /// Whether the guest may ask for this very number.
    pub fn can_name(&self, fd: Fd) -> bool {
        u64::from(fd) < self.limit.min(MOST_NAMED)
    }

    /// Takes the lowest free number from `least` on, as POSIX does.
    pub fn insert(&mut self, description: DescriptionId, least: Fd) -> Result<Fd, Limit> {
        let start = self.first_free.max(least as usize);
        let index = start + self.slots.iter().skip(start).take_while(|slot| slot.is_some()).count();
        if index as u64 >= self.limit {
            return Err(Limit::Descriptors(self.limit));
        }
        if start == self.first_free {
            self.first_free = index + 1;
        }
        self.replace(index as Fd, description);
        Ok(index as Fd)
    }

    /// Makes `fd` refer to a description, and gives what it referred to.
    pub fn replace(&mut self, fd: Fd, description: DescriptionId) -> Option<DescriptionId> {
        self.slots.resize(self.slots.len().max(fd as usize + 1), None);
        self.slots[fd as usize].replace(description.into()).map(|slot| slot.description)
    }

    pub fn remove(&mut self, fd: Fd) -> Result<DescriptionId, Errno> {
        let slot = self.slots.get_mut(fd as usize).and_then(Option::take).ok_or(Errno::Badf)?;
        self.first_free = self.first_free.min(fd as usize);
        Ok(slot.description)
    }

    /// Moves `from` to `to`, which must be open, and gives what `to` referred to.
    pub fn renumber(&mut self, from: Fd, to: Fd) -> Result<Option<DescriptionId>, Errno> {
        self.get(to)?;
        if from == to {
            return Ok(None);
        }
        let moved = self.remove(from)?;
        Ok(self.replace(to, moved))
    }
}
