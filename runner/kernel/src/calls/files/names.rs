//! The calls that make, move and remove names, and read links.

use super::paths::{GuestPath, Subject};
use crate::context::Context;
use crate::error::{Errno, Result};
use crate::fd::table::Fd;
use crate::fs::node::Stamp;
use crate::fs::path::At;
use crate::fs::tree::FileSystem;
use crate::fs::{RenameMode, name};
use crate::trace::event::AccessKind;

impl Context<'_> {
    /// A whole call that changes these paths. `act` is given the time of the change.
    fn change<const N: usize>(
        &mut self,
        paths: [GuestPath; N],
        act: impl FnOnce(&mut FileSystem, [At; N], Stamp) -> Result<()>,
    ) -> Result<()> {
        self.begin_path_call()?;
        self.on_paths(paths, AccessKind::Write, |fs, at, now| act(fs, at, now()))
    }

    pub fn make_directory(&mut self, path: GuestPath, permissions: u16) -> Result<()> {
        self.begin_path_call()?;
        let bits = self.masked(permissions);
        self.on_paths([path], AccessKind::Write, |fs, [at], now| fs.make_directory(at, bits, now()))
    }

    /// Makes a named pipe or an empty file.
    pub fn make_node(&mut self, path: GuestPath, is_fifo: bool, permissions: u16) -> Result<()> {
        self.begin_path_call()?;
        let bits = self.masked(permissions);
        self.on_paths([path], AccessKind::Write, |fs, [at], now| fs.make_node(at, is_fifo, bits, now()))
    }

    pub fn remove_directory(&mut self, path: GuestPath) -> Result<()> {
        self.change([path], |fs, [at], now| fs.remove_directory(at, now))
    }

    pub fn remove_file(&mut self, path: GuestPath) -> Result<()> {
        self.change([path], |fs, [at], now| fs.remove_file(at, now))
    }

    pub fn rename(&mut self, from: GuestPath, to: GuestPath, mode: RenameMode) -> Result<()> {
        self.change([from, to], |fs, [from, to], now| fs.rename(from, to, mode, now))
    }

    pub fn hard_link(&mut self, from: Subject, to: GuestPath) -> Result<()> {
        if let Subject::Path { path, follow } = from {
            return self.change([path, to], |fs, [from, to], now| fs.hard_link(from, follow, to, now));
        }
        let node = self.find(from, AccessKind::Read)?.ok_or(Errno::Xdev)?;
        self.change([to], |fs, [to], now| fs.link_node(node, to, now))
    }

    pub fn symlink(&mut self, target: &[u8], path: GuestPath) -> Result<()> {
        let target = self.text(target);
        if let (Ok(target), true) = (&target, self.kernel.fs.is_linux()) {
            self.kernel.fs.check_length(target)?;
        }
        self.change([path], |fs, [at], now| fs.symlink(&target?, at, now))
    }

    pub fn read_link(&mut self, path: GuestPath) -> Result<Vec<u8>> {
        self.link_text(Subject::Path { path, follow: false })?.ok_or(Errno::Inval.into())
    }

    /// Reads a link that a descriptor stands for.
    pub fn read_open_link(&mut self, fd: Fd) -> Result<Vec<u8>> {
        self.link_text(Subject::Descriptor(fd))?.ok_or(Errno::Noent.into())
    }

    fn link_text(&mut self, link: Subject) -> Result<Option<Vec<u8>>> {
        let target = self.find(link, AccessKind::Read)?.and_then(|node| self.kernel.fs.link_target(node));
        Ok(target.map(|target| name::to_bytes(&target).into_owned()))
    }
}
