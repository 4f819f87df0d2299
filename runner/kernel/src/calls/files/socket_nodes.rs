//! The nodes by which Unix sockets are found in the file system. These are steps of calls that have begun.

use super::paths::GuestPath;
use crate::context::Context;
use crate::error::{Errno, Error, Result};
use crate::fs::node::{Access, NodeId};
use crate::fs::path::Confinement;
use crate::trace::event::AccessKind;

fn from_working_directory(bytes: &[u8]) -> GuestPath<'_> {
    GuestPath { directory: None, bytes, confinement: Confinement::None }
}

impl Context<'_> {
    /// As on Linux, a socket that `is_bound` already is told so only if the path is free.
    pub(crate) fn make_socket_node(
        &mut self,
        path: &[u8],
        permissions: u16,
        is_bound: bool,
    ) -> Result<NodeId> {
        let bits = self.masked(permissions);
        let made = self.on_paths([from_working_directory(path)], AccessKind::Write, |fs, [at], now| {
            let now = now();
            let node = fs.make_socket(at, bits, now)?;
            if is_bound { fs.remove_file(at, now).and(Err(Errno::Inval.into())) } else { Ok(node) }
        });
        made.map_err(
            |error| if let Error::Errno(Errno::Exist) = error { Errno::Addrinuse.into() } else { error },
        )
    }

    /// To reach a socket takes the permission to write to its node.
    pub(crate) fn find_socket_node(&mut self, path: &[u8]) -> Result<NodeId> {
        self.on_paths([from_working_directory(path)], AccessKind::Read, |fs, [at], _| {
            let node = fs.find(at, true)?;
            fs.check_access(node, Access::WRITE).map(|()| node)
        })
    }
}
