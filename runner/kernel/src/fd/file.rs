//! An open file, or a device such as `/dev/null`.

use super::object::{Object, ReadBuffer, Services, Whence, WriteAt, WriteBuffer};
use super::readiness::Polled;
use crate::error::{Errno, Result};
use crate::fs::node::{Device, FileType, NodeId, Stamp};
use crate::fs::watches::Events;
use ndwasm_model::factors::fs::Transfer;

/// Linux gives no more in one read of `/dev/urandom`.
const MOST_FROM_DEVICE: usize = 32 << 20;
/// A large mounted file is read from the host in pieces of this size, so that only the guest holds all of it.
const PIECE: usize = 1 << 20;

pub(crate) struct File {
    node: NodeId,
    position: u64,
}

impl File {
    /// The file stays in existence until this is closed, even if its last name is removed.
    pub fn open(services: &mut Services, node: NodeId) -> File {
        services.fs.hold(node);
        File { node, position: 0 }
    }

    fn size(&self, services: &Services) -> u64 {
        services.fs.status(self.node).size
    }

    fn transfer(&self, services: &mut Services, kind: Transfer, len: usize) -> Result<usize> {
        if services.fs.is_system(self.node) { Ok(len) } else { services.transfer(kind, len) }
    }
}

impl Object for File {
    fn file_type(&self) -> Option<FileType> {
        Some(FileType::File)
    }

    fn read(
        &mut self,
        services: &mut Services,
        buffer: &mut dyn ReadBuffer,
        offset: Option<u64>,
    ) -> Result<usize> {
        if let Some(device @ (Device::Zero | Device::Full | Device::Random)) = services.fs.device(self.node) {
            let mut bytes = vec![0; buffer.capacity().min(MOST_FROM_DEVICE)];
            if device == Device::Random {
                services.random(&mut bytes);
            }
            buffer.fill(&bytes);
            return Ok(bytes.len());
        }
        let start = offset.unwrap_or(self.position);
        let available = self.size(services).saturating_sub(start).min(buffer.capacity() as u64);
        let (wanted, mut len) = (self.transfer(services, Transfer::FileRead, available as usize)?, 0);
        loop {
            let bytes = services.fs.read(self.node, start + len as u64, PIECE.min(wanted - len))?;
            buffer.fill_after(len, &bytes);
            len += bytes.len();
            if bytes.len() < PIECE {
                break;
            }
        }
        if offset.is_none() {
            self.position = start + len as u64;
        }
        if len > 0 {
            services.fs.report(self.node, Events::ACCESS);
        }
        Ok(len)
    }

    fn write(&mut self, services: &mut Services, bytes: WriteBuffer, at: WriteAt) -> Result<usize> {
        // As on Linux, appending goes to the end whatever the offset.
        let mut position = if at.appends { self.size(services) } else { at.offset.unwrap_or(self.position) };
        if services.fs.device(self.node) == Some(Device::Full) {
            return Err(Errno::Nospc.into());
        }
        let len = self.transfer(services, Transfer::FileWrite, bytes.size())?;
        if len == 0 || services.fs.device(self.node).is_some() {
            return Ok(len);
        }
        // Only the write that finishes the job moves the clock. Or else a short write, which is the `fs` factor's doing,
        // would change what the `clock` factor answers.
        let now =
            if len == bytes.size() { services.stamp() } else { Stamp::Elapsed(services.clock.elapsed()) };
        for piece in bytes.first(len) {
            services.fs.write(self.node, position, piece, now)?;
            position += piece.len() as u64;
        }
        services.fs.report(self.node, Events::MODIFY);
        if at.offset.is_none() {
            self.position = position;
        }
        Ok(len)
    }

    fn poll(&self, services: &Services) -> Result<Polled> {
        Ok(Polled::always(self.size(services).saturating_sub(self.position)))
    }

    fn seek(&mut self, services: &mut Services, from: Whence, delta: i64) -> Result<u64> {
        if services.fs.is_linux() && services.fs.device(self.node).is_some() {
            return Ok(0);
        }
        self.position = from.apply(delta, self.position, self.size(services))?;
        Ok(self.position)
    }

    fn known_node(&self) -> Option<NodeId> {
        Some(self.node)
    }

    fn close(&mut self, services: &mut Services) {
        services.fs.release(self.node);
    }
}
