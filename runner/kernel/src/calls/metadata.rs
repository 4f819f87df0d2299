//! The calls on a file's size, times and inode number.

use super::paths::GuestPath;
use crate::context::Context;
use crate::error::{Errno, Result};
use crate::fd::description::Mode;
use crate::fd::object::Whence;
use crate::fd::table::Fd;
use crate::fs::base::BaseNode;
use crate::fs::node::{FileType, NodeId, Stamp};
use crate::time::real_clock::since_1970;
use ndwasm_model::factors::fs;
use std::time::SystemTime;

/// What `stat` says in this world. Times are in nanoseconds since 1970.
#[derive(Clone, Copy, Debug)]
pub struct Metadata {
    pub file_type: FileType,
    pub inode: u64,
    pub links: u64,
    pub size: u64,
    pub accessed: u64,
    pub modified: u64,
    pub changed: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum NewTime {
    Unchanged,
    Now,
    /// In nanoseconds since 1970.
    At(u64),
}

#[derive(Clone, Copy, Debug)]
pub struct NewTimes {
    pub accessed: NewTime,
    pub modified: NewTime,
}

impl Context<'_> {
    fn node(&mut self, fd: Fd) -> Result<Option<NodeId>> {
        let (mut services, description) = self.description(fd)?;
        description.object.node(&mut services)
    }

    /// `None` for what is not in the file system.
    pub fn metadata(&mut self, fd: Fd) -> Result<Option<Metadata>> {
        Ok(self.node(fd)?.map(|node| self.metadata_of(node)))
    }

    pub fn path_metadata(&mut self, path: GuestPath, follow: bool) -> Result<Metadata> {
        let node = self.find(path, follow)?;
        Ok(self.metadata_of(node))
    }

    pub fn set_times(&mut self, fd: Fd, times: NewTimes) -> Result<()> {
        let node = self.node(fd)?.ok_or(Errno::Badf)?;
        self.set_times_of(node, times);
        Ok(())
    }

    pub fn set_path_times(&mut self, path: GuestPath, follow: bool, times: NewTimes) -> Result<()> {
        let node = self.find(path, follow)?;
        self.set_times_of(node, times);
        Ok(())
    }

    pub fn set_size(&mut self, fd: Fd, size: u64) -> Result<()> {
        let node = self.resizable(fd, size)?;
        let now = self.services().stamp();
        self.kernel.fs.resize(node, size, now)
    }

    /// Makes a file at least `size` bytes long.
    pub fn allocate(&mut self, fd: Fd, size: u64) -> Result<()> {
        let node = self.resizable(fd, size)?;
        if size > self.kernel.fs.status(node).size { self.set_size(fd, size) } else { Ok(()) }
    }

    fn resizable(&mut self, fd: Fd, size: u64) -> Result<NodeId> {
        // Only what has positions has a size, and what has none fails here as it does for a seek.
        self.seek(fd, Whence::Current, 0)?;
        let is_allowed = self.describe(fd)?.mode.contains(Mode::WRITE) && i64::try_from(size).is_ok();
        Ok(self.node(fd)?.filter(|_| is_allowed).ok_or(Errno::Inval)?)
    }

    fn set_times_of(&mut self, node: NodeId, times: NewTimes) {
        let now = self.services().stamp();
        let stamp = |time| match time {
            NewTime::Unchanged => None,
            NewTime::Now => Some(now),
            NewTime::At(time) => Some(Stamp::Exact(time)),
        };
        self.kernel.fs.set_times(node, stamp(times.accessed), stamp(times.modified), now);
    }

    /// Only the questions that the file's stamps need are asked, so a test makes no choice that it cannot see.
    fn metadata_of(&mut self, node: NodeId) -> Metadata {
        let status = self.kernel.fs.status(node);
        let stamps = [status.modified, status.changed, status.accessed];
        let inode = fs::inode_numbers(&mut self.kernel.oracle)(status.inode);
        let before_run = stamps.contains(&Stamp::BeforeRun).then(|| self.time_before_run(node));
        self.kernel.oracle.tell(|| format!("the status of inode {inode}"));
        let elapsed = stamps
            .iter()
            .find_map(|stamp| if let Stamp::Elapsed(nanos) = stamp { Some(*nanos) } else { None });
        let wall_time = elapsed.map(|nanos| self.kernel.clock.file_times(&mut self.kernel.oracle, nanos));
        let [modified, changed, accessed] = stamps.map(|stamp| match stamp {
            Stamp::BeforeRun => before_run.unwrap_or(0),
            Stamp::Elapsed(nanos) => wall_time.as_ref().map_or(0, |wall_time| wall_time(nanos)),
            Stamp::Exact(time) => time,
        });
        Metadata {
            file_type: status.file_type,
            inode,
            links: status.links,
            size: status.size,
            accessed,
            modified,
            changed,
        }
    }

    /// When a file that was there before the run was last changed.
    fn time_before_run(&mut self, node: NodeId) -> u64 {
        let kernel = &mut *self.kernel;
        let age = fs::mounted_age(&mut kernel.oracle, kernel.fs.status(node).inode);
        let base = kernel.fs.base(node);
        let path = base.map_or("", |base| &base.path);
        if kernel.clock.is_real() && !kernel.oracle.knows(fs::MODIFIED, path) {
            let time = since_1970(base.and_then(BaseNode::modified).unwrap_or_else(SystemTime::now));
            kernel.oracle.learn(fs::Answer::Modified { path: path.to_owned(), time });
        }
        fs::modified(&mut kernel.oracle, path).unwrap_or(kernel.config.now.saturating_sub(age))
    }
}
