//! The calls that open files, and list open directories.

use super::paths::GuestPath;
use crate::context::Context;
use crate::error::{Errno, Result};
use crate::fd::description::{Mode, StatusFlags};
use crate::fd::directory::Directory;
use crate::fd::file::File;
use crate::fd::generated::GeneratedFile;
use crate::fd::object::Object;
use crate::fd::table::Fd;
use crate::fs::node::{Access, DirectoryEntry, FileType, Seals, Special};
use crate::fs::open::{OpenFlags, Opening};
use crate::fs::watches::Events;
use crate::trace::event::{AccessKind, AccessResult, Event};

#[derive(Clone, Copy)]
pub struct OpenOptions {
    pub how: OpenFlags,
    pub mode: Mode,
    pub flags: StatusFlags,
    /// For a file that is made, before the umask.
    pub permissions: u16,
}

impl OpenOptions {
    pub fn reading(how: OpenFlags) -> OpenOptions {
        OpenOptions { how, mode: Mode::READ, flags: StatusFlags::empty(), permissions: 0o666 }
    }

    /// To open a file for neither reading nor writing, as one does for `ioctl`, takes the permission for both.
    fn access(self) -> Access {
        match self.mode {
            _ if self.flags.contains(StatusFlags::PATH) => Access::empty(),
            Mode::READ => Access::READ,
            Mode::WRITE => Access::WRITE,
            _ => Access::READ | Access::WRITE,
        }
    }
}

impl Context<'_> {
    pub fn open(&mut self, path: GuestPath, options: OpenOptions) -> Result<Fd> {
        let (OpenOptions { how, mode, flags, permissions }, access) = (options, options.access());
        if let Some(end) = self.awaited_description() {
            return self.finish_opening_fifo(end);
        }
        self.begin_path_call()?;
        if let (Some(fd), false) = (path.directory, self.kernel.fs.is_linux())
            && self.describe(fd)?.file_type == Some(FileType::File)
        {
            return Err(Errno::Notdir.into());
        }
        let creates = how.intersects(OpenFlags::CREATE | OpenFlags::UNNAMED);
        let opening =
            Opening { how, access, permissions: if creates { self.masked(permissions) } else { 0 } };
        let changes =
            access.contains(Access::WRITE) || how.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE);
        let kind =
            if changes && !how.contains(OpenFlags::UNNAMED) { AccessKind::Write } else { AccessKind::Read };
        let node = self.on_paths([path], kind, |fs, [at], now| fs.open(at, opening, now))?;
        if how.contains(OpenFlags::TRUNCATE) {
            self.emit(Event::AccessResult(AccessResult::Truncated));
        }
        let fs = &self.kernel.fs;
        let object: Box<dyn Object> = match (fs.descriptor(node), fs.special(node), fs.file_type(node)) {
            (Some(fd), ..) => {
                let is_socket = self.file_type(fd)? == FileType::Socket;
                return if is_socket { Err(Errno::Nxio.into()) } else { self.reopen(fd, mode, flags) };
            }
            (.., FileType::Pipe) if !flags.contains(StatusFlags::PATH) => {
                return self.open_fifo(node, mode, flags);
            }
            (_, Some(Special::Generated(file)), _) => {
                let text = self.generate(file);
                Box::new(GeneratedFile::open(&mut self.services(), node, text))
            }
            (.., FileType::Directory)
                if fs.is_linux() && how.contains(OpenFlags::DIRECTORY) && access.contains(Access::READ) =>
            {
                let services = &mut self.services();
                Box::new(Directory::open(services, node).list_early(services))
            }
            (.., FileType::Directory) => Box::new(Directory::open(&mut self.services(), node)),
            _ => Box::new(File::open(&mut self.services(), node)),
        };
        self.install(object, mode, flags)
    }

    /// Opens a new file that is in no directory. `name` is only for people to read.
    pub fn create_memory_file(&mut self, name: &[u8], may_be_sealed: bool) -> Result<Fd> {
        let name = self.text(name)?;
        let mut services = self.services();
        let (seals, now) = (if may_be_sealed { Seals::empty() } else { Seals::SEAL }, services.stamp());
        let node = services.fs.create_in_memory(&name, seals, now);
        let file = File::open(&mut services, node);
        self.install(Box::new(file), Mode::all(), StatusFlags::empty())
    }

    /// The entries of a directory, from the one at `position` on. The first two are `.` and `..`.
    pub fn read_directory(&mut self, fd: Fd, position: u64) -> Result<&[DirectoryEntry]> {
        let node = self.object::<Directory>(fd)?.1.known_node();
        let lists_descriptors =
            node.is_some_and(|node| self.kernel.fs.special(node) == Some(Special::Descriptors));
        let more = if lists_descriptors && position == 0 { self.descriptor_entries() } else { Vec::new() };
        let (mut services, directory) = self.object::<Directory>(fd)?;
        directory.entries(&mut services, position, more)
    }

    /// Goes on from the description's position. `take` is given that and the entries from there on, and says how many
    /// it has used.
    pub fn read_directory_on(
        &mut self,
        fd: Fd,
        take: impl FnOnce(u64, &[DirectoryEntry]) -> Result<usize>,
    ) -> Result<()> {
        self.check_usable(fd)?;
        let directory = self.node(fd)?.map(|node| self.kernel.fs.status(node));
        match directory.filter(|status| status.file_type == FileType::Directory) {
            None => return Err(Errno::Notdir.into()),
            Some(status) if status.links == 0 => return Err(Errno::Noent.into()),
            Some(_) => {}
        }
        let position = self.object::<Directory>(fd)?.1.position;
        let taken = take(position, self.read_directory(fd, position)?)?;
        self.object::<Directory>(fd)?.1.position += taken as u64;
        self.node(fd)?.into_iter().for_each(|node| self.kernel.fs.report(node, Events::ACCESS));
        Ok(())
    }

    /// The name of a directory that was open from the start.
    pub fn preopen_name(&mut self, fd: Fd) -> Result<&str> {
        let (services, directory) = self.object::<Directory>(fd)?;
        let index = directory.preopen.ok_or(Errno::Badf)?;
        Ok(if services.fs.is_linux() { "/" } else { &services.config.preopens[index].name })
    }
}
