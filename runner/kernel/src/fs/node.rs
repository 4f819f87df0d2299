//! What the file system says of a file, a directory or a link.

use std::sync::Arc;

/// Names a node of one run's tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

/// A device that every Unix has. What is written to one is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Null,
    Zero,
    Random,
}

/// A time on a file. What date that is depends on the world, so it is worked out only when the guest reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stamp {
    BeforeRun,
    /// This many nanoseconds after the run's start.
    Elapsed(u64),
    /// The guest set it, in nanoseconds since 1970.
    Exact(u64),
}

/// A node's metadata, before the world has changed its inode number and turned its stamps into dates.
#[derive(Clone, Copy, Debug)]
pub struct Status {
    pub file_type: FileType,
    pub inode: u64,
    pub links: u64,
    pub size: u64,
    pub accessed: Stamp,
    pub modified: Stamp,
    pub changed: Stamp,
}

/// One entry of a directory's listing.
#[derive(Clone, Debug)]
pub struct DirectoryEntry {
    pub name: Arc<str>,
    pub file_type: FileType,
    pub inode: u64,
    /// Larger for an entry that was made later, since some file systems list by age. Zero if it was there before the run.
    pub born: u64,
}

/// Up to `len` of `bytes`, from `offset`.
pub(super) fn window(bytes: &[u8], offset: u64, len: usize) -> &[u8] {
    let rest = usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..)).unwrap_or_default();
    &rest[..len.min(rest.len())]
}
