//! What the file system says of a file, a directory or a link.

use std::borrow::Cow;
use std::sync::Arc;

/// Names a node of one run's tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeId(pub(super) usize);

pub const ROOT: NodeId = NodeId(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileType {
    File,
    Directory,
    /// A symbolic link.
    Link,
    /// A character device.
    Device,
    /// A pipe, with a name or without. The standard streams are pipes too.
    Pipe,
    Socket,
    /// An eventfd, an epoll or the like, for which Linux has no type.
    Anonymous,
}

/// Something that is open and not in the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unnamed {
    Pipe {
        inode: u64,
    },
    Socket {
        inode: u64,
    },
    /// It has the word by which `/proc/self/fd` shows it.
    Anonymous(&'static str),
}

impl Unnamed {
    pub fn file_type(self) -> FileType {
        match self {
            Unnamed::Pipe { .. } => FileType::Pipe,
            Unnamed::Socket { .. } => FileType::Socket,
            Unnamed::Anonymous(_) => FileType::Anonymous,
        }
    }

    /// As on Linux, all anonymous objects have one inode.
    pub fn inode(self) -> u64 {
        match self {
            Unnamed::Pipe { inode } | Unnamed::Socket { inode } => inode,
            Unnamed::Anonymous(_) => 1,
        }
    }

    pub fn volume(self) -> Volume {
        match self {
            Unnamed::Pipe { .. } => Volume::Pipes,
            Unnamed::Socket { .. } => Volume::Sockets,
            Unnamed::Anonymous(_) => Volume::Anonymous,
        }
    }

    /// The text of its link in `/proc/self/fd`.
    pub fn link_text(self) -> String {
        match self {
            Unnamed::Pipe { inode } => format!("pipe:[{inode}]"),
            Unnamed::Socket { inode } => format!("socket:[{inode}]"),
            Unnamed::Anonymous(word) => format!("anon_inode:{word}"),
        }
    }
}

/// A device that every Unix has. What is written to one is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Null,
    Zero,
    Random,
    /// Like `Zero`, but a write finds the disk full.
    Full,
    /// The process has none, so it cannot be opened.
    Terminal,
}

/// Which file system something is on, as far as the guest can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Volume {
    /// All that the guest can make or change, so that any file can be renamed to any place.
    Disk,
    Pipes,
    Dev,
    Proc,
    Sys,
    Anonymous,
    Sockets,
}

/// A node of `/proc` or `/sys` that depends on the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    Generated(Generated),
    /// `/proc/self`, which has a link to the working directory.
    Process,
    /// `/proc/self/fd`, which has a link for each descriptor.
    Descriptors,
}

/// A file whose text is written when it is opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generated {
    CommandLine,
    CpuInfo,
    CpuRange,
    MemoryInfo,
    ProcessMemory,
    ProcessStat,
    ProcessStatus,
}

/// The machine has two users, each with a group of their own. The guest is not root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Root,
    User,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permissions {
    pub owner: Owner,
    /// As `chmod` takes them.
    pub bits: u16,
}

impl Permissions {
    pub const ALL: u16 = 0o7777;
    pub const SET_USER: u16 = 0o4000;
    pub const SET_GROUP: u16 = 0o2000;
    pub const STICKY: u16 = 0o1000;

    pub fn of_user(bits: u16) -> Permissions {
        Permissions { owner: Owner::User, bits: bits & Permissions::ALL }
    }

    /// What the guest may do.
    pub fn granted(self) -> Access {
        Access::from_bits_truncate(if self.owner == Owner::User { self.bits >> 6 } else { self.bits } as u8)
    }
}

bitflags::bitflags! {
    /// The values are those of one digit of a mode.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Access: u8 {
        /// For a directory, to look up a name in it.
        const EXECUTE = 1;
        const WRITE = 2;
        const READ = 4;
    }

    /// What can never again be done to a file from `memfd_create`. The values are Linux's.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Seals: u8 {
        const SEAL = 1;
        const SHRINK = 1 << 1;
        const GROW = 1 << 2;
        const WRITE = 1 << 3;
    }
}

/// A time on a file. What date that is depends on the world, so it is worked out only when the guest reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stamp {
    BeforeRun,
    /// This many nanoseconds after the run's start.
    Elapsed(u64),
    /// The guest set it, in nanoseconds since 1970.
    Exact(i128),
}

/// A node's metadata, before the world has changed its inode number and turned its stamps into dates.
#[derive(Clone, Copy, Debug)]
pub struct Status {
    pub file_type: FileType,
    pub inode: u64,
    pub permissions: Permissions,
    pub links: u64,
    pub size: u64,
    pub accessed: Stamp,
    pub modified: Stamp,
    pub changed: Stamp,
    pub created: Stamp,
}

/// One entry of a directory's listing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DirectoryEntry {
    pub name: Arc<str>,
    pub file_type: FileType,
    pub inode: u64,
    /// Larger for an entry that was made later, since some file systems list by age. Zero if it was there before the run.
    pub born: u64,
}

impl DirectoryEntry {
    /// The name as the guest sees it.
    pub fn name_bytes(&self) -> Cow<'_, [u8]> {
        super::name::to_bytes(&self.name)
    }
}

/// Up to `len` of `bytes`, from `offset`.
pub(crate) fn window(bytes: &[u8], offset: u64, len: usize) -> &[u8] {
    let rest = usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..)).unwrap_or_default();
    &rest[..len.min(rest.len())]
}
