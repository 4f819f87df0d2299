//! A process's table of file descriptors. It holds none of the host's.

use super::readiness::DescriptionId;
use crate::error::Errno;
use crate::limits::Limit;

/// A file descriptor.
pub type Fd = u32;

pub(crate) struct DescriptorTable {
    slots: Vec<Option<DescriptionId>>,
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
        self.slots.push(Some(description));
        self.first_free = self.slots.len();
    }

    pub fn get(&self, fd: Fd) -> Result<DescriptionId, Errno> {
        self.slots.get(fd as usize).copied().flatten().ok_or(Errno::Badf)
    }

    /// Takes the lowest free number, as POSIX does.
    pub fn insert(&mut self, description: DescriptionId) -> Result<Fd, Limit> {
        let free = self.slots[self.first_free..].iter().position(Option::is_none);
        let index = free.map_or(self.slots.len(), |free| self.first_free + free);
        if index as u64 >= self.limit {
            return Err(Limit::Descriptors(self.limit));
        }
        if index == self.slots.len() {
            self.slots.push(None);
        }
        self.slots[index] = Some(description);
        self.first_free = index + 1;
        Ok(index as Fd)
    }

    pub fn remove(&mut self, fd: Fd) -> Result<DescriptionId, Errno> {
        let description = self.slots.get_mut(fd as usize).and_then(Option::take).ok_or(Errno::Badf)?;
        self.first_free = self.first_free.min(fd as usize);
        Ok(description)
    }

    /// Moves `from` to `to`, which must be open, and gives what `to` referred to.
    pub fn renumber(&mut self, from: Fd, to: Fd) -> Result<Option<DescriptionId>, Errno> {
        self.get(to)?;
        if from == to {
            return Ok(None);
        }
        let moved = self.remove(from)?;
        Ok(self.slots[to as usize].replace(moved))
    }
}
