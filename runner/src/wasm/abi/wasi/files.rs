//! Opening, listing and describing files.

use super::Result;
use crate::wasm::exec::state::Machine;
use crate::wasm::kernel::fd::table::{Descriptor, OpenDirectory, OpenFile};
use crate::wasm::kernel::fs::base::BaseNode;
use crate::wasm::kernel::fs::edit::Opening;
use crate::wasm::kernel::fs::path::At;
use crate::wasm::kernel::fs::{Listed, NodeId, ROOT, Stamp};
use crate::wasm::kernel::time::real;
use ndwasm_model::factors::fs;
use std::time::SystemTime;
use wasmtime_wasi::p1::types::{
    Errno, Fd, Fdflags, Fdstat, Filestat, Filetype, Fstflags, Lookupflags, Oflags, Rights,
};
use wiggle::{GuestMemory, GuestPtr};

const DEVICE: u64 = 1;
/// A path is refused at a quarter of this, so no more need be copied.
const MOST_PATH_BYTES: u32 = 1 << 14;

/// A path that the guest passed, and the directory that it starts from.
pub struct GuestPath {
    base: NodeId,
    path: String,
}

impl GuestPath {
    pub fn at(&self) -> At<'_> {
        At { base: self.base, path: &self.path }
    }
}

pub fn text(memory: &GuestMemory, path: GuestPtr<str>) -> Result<String> {
    if path.len() > MOST_PATH_BYTES {
        return Err(Errno::Nametoolong.into());
    }
    Ok(memory.as_cow_str(path)?.into_owned())
}

pub fn follows(flags: Lookupflags) -> bool {
    flags.contains(Lookupflags::SYMLINK_FOLLOW)
}

/// Copies as much of `bytes` as fits, and gives how much that is.
pub fn copy_out(memory: &mut GuestMemory, bytes: &[u8], buffer: GuestPtr<[u8]>) -> Result<u32> {
    let len = bytes.len().min(buffer.len() as usize);
    memory.copy_from_slice(&bytes[..len], buffer.as_ptr().as_array(len as u32))?;
    Ok(len as u32)
}

impl Machine {
    pub fn preopen_name(&mut self, fd: Fd) -> Result<&str> {
        let Descriptor::Preopen { mount, .. } = self.descriptors.get(fd)? else {
            return Err(Errno::Badf.into());
        };
        Ok(self.setting.inputs.mounts.get(*mount).map_or("/", |mount| &mount.guest))
    }

    fn open_directory(&mut self, fd: Fd) -> Result<&mut OpenDirectory> {
        match self.descriptors.get(fd)? {
            Descriptor::Preopen { directory: Some(directory), .. } | Descriptor::Directory(directory) => {
                Ok(directory)
            }
            Descriptor::Preopen { mount, directory } => {
                let node = match self.setting.inputs.mounts.get(*mount) {
                    Some(mount) => self.fs.find(At { base: ROOT, path: &mount.path_from_root() }, true)?,
                    None => ROOT,
                };
                self.fs.hold(node);
                Ok(directory.insert(OpenDirectory { node, listing: None }))
            }
            Descriptor::File(_) | Descriptor::Stdin | Descriptor::Output(_) => Err(Errno::Badf.into()),
        }
    }

    pub fn path(&mut self, memory: &GuestMemory, fd: Fd, path: GuestPtr<str>) -> Result<GuestPath> {
        let path = text(memory, path)?;
        self.note_path(&path, false);
        Ok(GuestPath { base: self.open_directory(fd)?.node, path })
    }

    pub fn path_to_change(&mut self, memory: &GuestMemory, fd: Fd, path: GuestPtr<str>) -> Result<GuestPath> {
        let path = text(memory, path)?;
        self.note_path(&path, true);
        Ok(GuestPath { base: self.open_directory(fd)?.node, path })
    }

    /// The node behind a descriptor. A standard stream has none.
    pub fn node(&mut self, fd: Fd) -> Result<Option<NodeId>> {
        match self.descriptors.get(fd)? {
            Descriptor::Preopen { .. } => Ok(Some(self.open_directory(fd)?.node)),
            descriptor => Ok(descriptor.node()),
        }
    }

    pub fn open(&mut self, at: At, follow: bool, how: Oflags, rights: Rights, flags: Fdflags) -> Result<Fd> {
        let writable = rights.contains(Rights::FD_WRITE);
        let opening = Opening {
            follow,
            create: how.contains(Oflags::CREAT),
            exclusive: how.contains(Oflags::EXCL),
            truncate: how.contains(Oflags::TRUNC),
            directory: how.contains(Oflags::DIRECTORY),
            write: writable,
        };
        let node = self.fs.open(at, opening, || Stamp::Elapsed(self.clock.tick(&mut self.oracle)))?;
        let descriptor = match self.fs.kind(node) {
            Filetype::Directory => Descriptor::Directory(OpenDirectory { node, listing: None }),
            _ => {
                let readable = rights.contains(Rights::FD_READ) || !writable;
                Descriptor::File(OpenFile { node, position: 0, readable, writable, flags })
            }
        };
        self.fs.hold(node);
        Ok(self.descriptors.insert(descriptor)?)
    }

    pub fn close(&mut self, descriptor: Option<Descriptor>) {
        if let Some(node) = descriptor.and_then(|descriptor| descriptor.node()) {
            self.fs.release(node);
        }
    }

    /// No stream is a terminal.
    pub fn describe(&mut self, fd: Fd) -> Result<Fdstat> {
        let for_files = Rights::FD_READ | Rights::FD_WRITE | Rights::FD_SEEK | Rights::FD_TELL;
        let (fs_filetype, fs_flags, rights) = match self.descriptors.get(fd)? {
            Descriptor::Stdin => (Filetype::Unknown, Fdflags::empty(), Rights::FD_READ),
            Descriptor::Output(_) => (Filetype::Unknown, Fdflags::empty(), Rights::FD_WRITE),
            Descriptor::Preopen { .. } | Descriptor::Directory(_) => {
                let own =
                    Rights::all() - for_files - Rights::FD_FILESTAT_SET_SIZE - Rights::PATH_FILESTAT_SET_SIZE;
                return Ok(Fdstat {
                    fs_filetype: Filetype::Directory,
                    fs_flags: Fdflags::empty(),
                    fs_rights_base: own,
                    fs_rights_inheriting: Rights::all(),
                });
            }
            Descriptor::File(file) => {
                let mut rights = Rights::all() - Rights::FD_READDIR;
                rights.set(Rights::FD_READ, file.readable);
                rights.set(Rights::FD_WRITE, file.writable);
                (Filetype::RegularFile, file.flags, rights)
            }
        };
        Ok(Fdstat { fs_filetype, fs_flags, fs_rights_base: rights, fs_rights_inheriting: rights })
    }

    pub fn status(&mut self, node: Option<NodeId>) -> Filestat {
        let Some(status) = node.map(|node| self.fs.status(node)) else {
            return Filestat {
                dev: 0,
                ino: 0,
                filetype: Filetype::Unknown,
                nlink: 1,
                size: 0,
                atim: 0,
                mtim: 0,
                ctim: 0,
            };
        };
        let stamps = [status.modified, status.changed, status.accessed];
        let ino = fs::inode_numbers(&mut self.oracle)(status.number);
        let before = node.filter(|_| stamps.contains(&Stamp::Mounted)).map(|node| self.mounted_time(node));
        self.oracle.tell(|| format!("the status of inode {ino}"));
        let during =
            stamps.iter().find_map(|it| if let Stamp::Elapsed(nanos) = it { Some(*nanos) } else { None });
        let wall = during.map(|nanos| self.clock.file_times(&mut self.oracle, nanos));
        let [mtim, ctim, atim] = stamps.map(|stamp| match stamp {
            Stamp::Mounted => before.unwrap_or(0),
            Stamp::Elapsed(nanos) => wall.as_ref().map_or(0, |wall| wall(nanos)),
            Stamp::Exact(time) => time,
        });
        Filestat {
            dev: DEVICE,
            ino,
            filetype: status.kind,
            nlink: status.links,
            size: status.size,
            atim,
            mtim,
            ctim,
        }
    }

    /// When a file that was there before the run was last changed.
    fn mounted_time(&mut self, node: NodeId) -> u64 {
        let age = fs::mounted_age(&mut self.oracle, self.fs.status(node).number);
        let lower = self.fs.base(node);
        let path = lower.map_or("", |lower| &lower.path);
        if self.clock.real.is_some() && !self.oracle.knows(fs::MODIFIED, path) {
            let time = real::since_1970(lower.and_then(BaseNode::modified).unwrap_or_else(SystemTime::now));
            self.oracle.learn(fs::Answer::Modified { path: path.to_owned(), time });
        }
        fs::modified(&mut self.oracle, path).unwrap_or(self.setting.inputs.now.saturating_sub(age))
    }

    pub fn set_times(&mut self, node: NodeId, atim: u64, mtim: u64, flags: Fstflags) -> Result<()> {
        let now = self.now();
        let stamp = |time, exact, current| match (flags.contains(exact), flags.contains(current)) {
            (true, true) => Err(Errno::Inval),
            (true, false) => Ok(Some(Stamp::Exact(time))),
            (false, current) => Ok(current.then_some(now)),
        };
        let accessed = stamp(atim, Fstflags::ATIM, Fstflags::ATIM_NOW)?;
        let modified = stamp(mtim, Fstflags::MTIM, Fstflags::MTIM_NOW)?;
        self.fs.set_times(node, accessed, modified, now);
        Ok(())
    }

    fn listing(&mut self, node: NodeId) -> Result<Vec<Listed>> {
        let mut listing = self.fs.list(node)?;
        let number = fs::inode_numbers(&mut self.oracle);
        fs::order_listing(&mut self.oracle, &mut listing, |entry| (&entry.name, entry.born));
        if let Some(lower) = self.fs.base(node).filter(|_| listing.len() > 1) {
            if self.clock.real.is_some()
                && !self.oracle.knows(fs::ENTRIES, &lower.path)
                && let Some(names) = lower.real_order()
            {
                self.oracle.learn(fs::Answer::Entries { directory: lower.path.clone(), names });
            }
            fs::order_entries(&mut self.oracle, &lower.path, &mut listing, |entry| &entry.name);
        }
        let dots = [(".", node), ("..", self.fs.parent(node)?)].map(|(name, node)| Listed {
            name: name.into(),
            kind: Filetype::Directory,
            number: self.fs.status(node).number,
            born: 0,
        });
        listing.splice(..0, dots);
        listing.iter_mut().for_each(|entry| entry.number = number(entry.number));
        Ok(listing)
    }

    /// A listing is taken when it is read from its start, and later changes do not show in it.
    pub fn list(
        &mut self,
        memory: &mut GuestMemory,
        fd: Fd,
        buffer: GuestPtr<[u8]>,
        cookie: u64,
    ) -> Result<u32> {
        memory.as_slice(buffer)?;
        let directory = self.open_directory(fd)?;
        let node = directory.node;
        let listing = match directory.listing.take() {
            Some(listing) if cookie > 0 => listing,
            _ => self.listing(node)?,
        };
        let mut bytes = Vec::new();
        for (entry, next) in listing.iter().zip(1_u64..).skip(cookie.try_into().unwrap_or(usize::MAX)) {
            if bytes.len() >= buffer.len() as usize {
                break;
            }
            bytes.extend(next.to_le_bytes());
            bytes.extend(entry.number.to_le_bytes());
            bytes.extend((entry.name.len() as u32).to_le_bytes());
            bytes.extend([entry.kind.into(), 0, 0, 0]);
            bytes.extend(entry.name.as_bytes());
        }
        self.open_directory(fd)?.listing = Some(listing);
        copy_out(memory, &bytes, buffer)
    }
}
