//! Reads and writes the bytes of files. The first write to a mounted file copies it into memory.

use super::node::{NodeId, Seals, Stamp, window};
use super::tree::{Content, FileSystem};
use crate::error::{Errno, Result};
use crate::limits::Limit;
use std::borrow::Cow;
use std::ops::Range;

impl FileSystem {
    /// Up to `len` bytes from `offset`.
    pub fn read(&self, id: NodeId, offset: u64, len: usize) -> Result<Cow<'_, [u8]>> {
        match &self.node(id).content {
            Content::Mounted(base) if base.device().is_some() => Ok(Cow::default()),
            Content::Mounted(base) => base.read(offset, len),
            Content::File(bytes) => Ok(window(bytes, offset, len).into()),
            _ => Err(Errno::Isdir.into()),
        }
    }

    pub fn write(&mut self, id: NodeId, offset: u64, bytes: &[u8], now: Stamp) -> Result<()> {
        let end = offset.saturating_add(bytes.len() as u64);
        let size = end.max(self.status(id).size);
        self.check_unsealed(id, Seals::WRITE)?;
        self.make_writable(id, size, now)?[offset as usize..end as usize].copy_from_slice(bytes);
        Ok(())
    }

    pub fn resize(&mut self, id: NodeId, size: u64, now: Stamp) -> Result<()> {
        if self.device(id).is_some() { Ok(()) } else { self.make_writable(id, size, now).map(drop) }
    }

    /// How many more bytes, and how many more files, the limits allow.
    pub(crate) fn room(&self) -> (u64, u64) {
        (self.max_bytes.saturating_sub(self.bytes), self.max_files.saturating_sub(self.files))
    }

    /// Zeroes those of these bytes that the file has, and gives how many that is.
    pub(crate) fn zero(&mut self, id: NodeId, range: Range<u64>, now: Stamp) -> Result<u64> {
        self.check_unsealed(id, Seals::WRITE)?;
        let size = self.status(id).size;
        let [start, end] = [range.start, range.end].map(|at| at.min(size) as usize);
        self.make_writable(id, size, now)?[start..end].fill(0);
        Ok((end - start) as u64)
    }

    /// A number that changes whenever the file's bytes may have.
    pub(crate) fn version(&self, id: NodeId) -> u64 {
        self.node(id).version
    }

    /// `None` for a file that cannot be sealed.
    pub(crate) fn seals(&mut self, id: NodeId) -> Option<&mut Seals> {
        self.node_mut(id).seals.as_mut()
    }

    pub(crate) fn check_unsealed(&self, id: NodeId, seal: Seals) -> Result<()> {
        if self.node(id).seals.is_some_and(|seals| seals.contains(seal)) {
            Err(Errno::Perm.into())
        } else {
            Ok(())
        }
    }

    /// Notes that something of `old` bytes now has `new`, unless that passes the limit.
    pub(super) fn account(&mut self, old: u64, new: u64) -> Result<()> {
        let total = (self.bytes - old).saturating_add(new);
        if total > self.max_bytes {
            return Err(Limit::Disk(self.max_bytes).into());
        }
        self.bytes = total;
        Ok(())
    }

    /// The file's bytes in memory, at the length `size`. The limit is checked before any are allocated.
    fn make_writable(&mut self, id: NodeId, size: u64, now: Stamp) -> Result<&mut Vec<u8>> {
        let owned = if let Content::File(bytes) = &self.node(id).content { Some(bytes.len()) } else { None };
        if let Some(old) = owned.map(|old| old as u64).filter(|old| *old != size) {
            self.check_unsealed(id, if size > old { Seals::GROW } else { Seals::SHRINK })?;
        }
        self.account(owned.unwrap_or(0) as u64, size)?;
        let size = usize::try_from(size).map_err(|_| Errno::Fbig)?;
        if owned.is_none() {
            let copy = self.read(id, 0, size).map(Cow::into_owned);
            if copy.is_err() {
                self.bytes -= size as u64;
            }
            self.node_mut(id).content = Content::File(copy?);
        }
        self.set_times(id, None, Some(now), now);
        self.drop_privileges(id);
        self.node_mut(id).version += 1;
        let Content::File(bytes) = &mut self.node_mut(id).content else { return Err(Errno::Isdir.into()) };
        bytes.resize(size, 0);
        if size < bytes.capacity() / 4 {
            bytes.shrink_to_fit();
        }
        Ok(bytes)
    }
}
