//! The file's side of a mapping. The kernel cannot reach the guest's memory, so an ABI adapter moves the bytes.
//!
//! These are loads and stores, not reads and writes, so no world makes one short or interrupts it.

use crate::context::Context;
use crate::error::{Errno, Result};
use crate::fd::description::Mode;
use crate::fd::table::Fd;
use crate::fs::node::{Device, FileType, NodeId, Seals, Stamp};
use std::borrow::Cow;

/// A file that can be mapped. It stays valid while its descriptor is open, or while it is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MappedFile(NodeId);

impl Context<'_> {
    /// `None` for what is not a regular file, or `/dev/zero`.
    pub fn mappable(&mut self, fd: Fd) -> Result<Option<MappedFile>> {
        let node = self.node(fd)?;
        let fs = &self.kernel.fs;
        let is_mappable = |node: &NodeId| {
            (fs.file_type(*node) == FileType::File && fs.special(*node).is_none())
                || fs.device(*node) == Some(Device::Zero)
        };
        Ok(node.filter(is_mappable).map(MappedFile))
    }

    /// Checks that stores to a shared mapping could go to the file of this descriptor.
    pub fn check_may_store(&mut self, fd: Fd, file: MappedFile) -> Result<()> {
        if !self.describe(fd)?.mode.contains(Mode::WRITE) {
            return Err(Errno::Acces.into());
        }
        self.kernel.fs.check_unsealed(file.0, Seals::WRITE)
    }

    pub fn hold_mapped(&mut self, file: MappedFile) {
        self.kernel.fs.hold(file.0);
    }

    pub fn release_mapped(&mut self, file: MappedFile) {
        self.kernel.fs.release(file.0);
    }

    /// A number that changes whenever the file's bytes may have.
    pub fn mapped_version(&self, file: MappedFile) -> u64 {
        self.kernel.fs.version(file.0)
    }

    /// Up to `len` bytes from `offset`.
    pub fn load_mapped(&self, file: MappedFile, offset: u64, len: usize) -> Result<Cow<'_, [u8]>> {
        self.kernel.fs.read(file.0, offset, len)
    }

    /// When a store reaches the file is an accident of the calls round it, so that does not move the clock.
    pub fn store_mapped(&mut self, file: MappedFile, offset: u64, bytes: &[u8]) -> Result<()> {
        self.kernel.fs.write(file.0, offset, bytes, Stamp::Elapsed(self.kernel.clock.elapsed()))
    }
}
