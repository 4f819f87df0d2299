//! An open file of `/proc` or `/sys`, with the text that it had when it was opened.

use super::object::{Object, ReadBuffer, Services, Whence};
use super::readiness::Polled;
use crate::error::Result;
use crate::fs::node::{FileType, NodeId, window};

pub(crate) struct GeneratedFile {
    node: NodeId,
    text: String,
    position: u64,
}

impl GeneratedFile {
    pub fn open(services: &mut Services, node: NodeId, text: String) -> GeneratedFile {
        services.fs.hold(node);
        GeneratedFile { node, text, position: 0 }
    }
}

impl Object for GeneratedFile {
    fn file_type(&self) -> Option<FileType> {
        Some(FileType::File)
    }

    fn read(&mut self, _: &mut Services, buffer: &mut dyn ReadBuffer, offset: Option<u64>) -> Result<usize> {
        let bytes = window(self.text.as_bytes(), offset.unwrap_or(self.position), buffer.capacity());
        buffer.fill(bytes);
        if offset.is_none() {
            self.position += bytes.len() as u64;
        }
        Ok(bytes.len())
    }

    fn poll(&self, _: &Services) -> Result<Polled> {
        Ok(Polled::always(0))
    }

    fn seek(&mut self, _: &mut Services, from: Whence, delta: i64) -> Result<u64> {
        self.position = from.apply(delta, self.position, 0)?;
        Ok(self.position)
    }

    fn known_node(&self) -> Option<NodeId> {
        Some(self.node)
    }

    fn close(&mut self, services: &mut Services) {
        services.fs.release(self.node);
    }
}
