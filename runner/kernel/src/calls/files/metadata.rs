//! The calls that read or change what a node has besides its bytes: permissions, owner, times and inode number.

use super::paths::Subject;
use crate::context::Context;
use crate::error::{Capability, Errno, Result};
use crate::fd::table::Fd;
use crate::fs::base::BaseNode;
use crate::fs::name;
use crate::fs::node::{Access, Device, FileType, NodeId, Permissions, Stamp, Unnamed, Volume};
use crate::fs::watches::Events;
use crate::personality::USER_ID;
use crate::time::real_clock::since_1970;
use crate::trace::event::AccessKind;
use ndwasm_model::factors::fs;
use ndwasm_model::units;
use std::time::SystemTime;

/// How long before the baseline's start the system's own files were installed.
const SYSTEM_AGE: u64 = 30 * units::DAY;

/// What the system takes of the disk, which is never empty on a real machine.
const SYSTEM_BYTES: u64 = 64 << 20;
const SYSTEM_FILES: u64 = 1_000;

/// What `stat` says in this world. Times are in nanoseconds since 1970.
#[derive(Clone, Copy, Debug)]
pub struct Metadata {
    pub file_type: FileType,
    pub device: Option<Device>,
    pub volume: Volume,
    pub inode: u64,
    pub permissions: Permissions,
    pub links: u64,
    pub size: u64,
    pub accessed: i128,
    pub modified: i128,
    pub changed: i128,
    pub created: i128,
}

/// What `statfs` says. The guest's limits are the room on its disk.
#[derive(Clone, Copy, Debug)]
pub struct DiskUsage {
    pub volume: Volume,
    pub bytes: u64,
    pub free_bytes: u64,
    pub files: u64,
    pub free_files: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum NewTime {
    Unchanged,
    Now,
    /// In nanoseconds since 1970.
    At(i128),
}

#[derive(Clone, Copy, Debug)]
pub struct NewTimes {
    pub accessed: NewTime,
    pub modified: NewTime,
}

impl Context<'_> {
    pub(crate) fn node(&mut self, fd: Fd) -> Result<Option<NodeId>> {
        let (mut services, description) = self.description(fd)?;
        description.object.node(&mut services)
    }

    /// Unlike [`Context::metadata`], this makes no choice.
    pub fn file_type(&mut self, fd: Fd) -> Result<FileType> {
        match self.node(fd)? {
            Some(node) => Ok(self.kernel.fs.file_type(node)),
            None => Ok(self.unnamed(fd)?.file_type()),
        }
    }

    fn unnamed(&mut self, fd: Fd) -> Result<Unnamed> {
        let id = self.process.descriptors.get(fd)?;
        Ok(self.kernel.descriptions.get(id).object.unnamed(id))
    }

    /// The permission bits of what is not in the tree. A Unix socket passes them on to the node that it is bound to.
    pub(crate) fn unnamed_permissions(&mut self, fd: Fd) -> Result<u16> {
        let first = if self.unnamed(fd)?.file_type() == FileType::Socket { 0o777 } else { 0o600 };
        Ok(self.description(fd)?.1.permissions.unwrap_or(first))
    }

    /// The size of a regular file, without a choice either.
    pub fn file_size(&mut self, fd: Fd) -> Result<Option<u64>> {
        let status = self.node(fd)?.map(|node| self.kernel.fs.status(node));
        Ok(status.filter(|status| status.file_type == FileType::File).map(|status| status.size))
    }

    pub fn metadata(&mut self, subject: Subject) -> Result<Metadata> {
        let fd = match (self.find(subject, AccessKind::Read)?, subject) {
            (Some(node), _) => match self.kernel.fs.descriptor(node) {
                Some(fd) => fd,
                None => return Ok(self.metadata_of(node)),
            },
            (None, Subject::Descriptor(fd)) => fd,
            (None, _) => return Err(Errno::Noent.into()),
        };
        let unnamed = self.unnamed(fd)?;
        let time = self.kernel.config.now.into();
        Ok(Metadata {
            file_type: unnamed.file_type(),
            device: None,
            volume: unnamed.volume(),
            inode: unnamed.inode(),
            permissions: Permissions::of_user(self.unnamed_permissions(fd)?),
            links: 1,
            size: 0,
            accessed: time,
            modified: time,
            changed: time,
            created: time,
        })
    }

    /// Checks that the subject exists, and that the guest may do this with it.
    pub fn check_access(&mut self, subject: Subject, wanted: Access) -> Result<()> {
        self.find(subject, AccessKind::Read)?.map_or(Ok(()), |node| self.kernel.fs.check_access(node, wanted))
    }

    pub fn disk_usage(&mut self, subject: Subject) -> Result<DiskUsage> {
        let volume = match (self.find(subject, AccessKind::Read)?, subject) {
            (Some(node), _) => self.kernel.fs.volume(node),
            (None, Subject::Descriptor(fd)) => self.unnamed(fd)?.volume(),
            (None, _) => return Err(Errno::Noent.into()),
        };
        let ((free_bytes, free_files), limits) = (self.kernel.fs.room(), self.kernel.config.limits);
        let (bytes, files) =
            (limits.disk.saturating_add(SYSTEM_BYTES), limits.files.saturating_add(SYSTEM_FILES));
        Ok(DiskUsage { volume, bytes, free_bytes, files, free_files })
    }

    /// Begins a call that changes a node's metadata, and gives the node and the time of the change.
    fn begin_update(&mut self, subject: Subject) -> Result<(NodeId, Stamp)> {
        // Under WASI only times can change, which no other test is likely to depend on.
        let kind = if self.kernel.fs.is_linux() { AccessKind::Write } else { AccessKind::Read };
        let Some(node) = self.find(subject, kind)? else {
            if self.kernel.fs.is_linux() {
                self.kernel.refuse(Capability::Feature("an owner or times for a pipe or a socket"));
            }
            return Err(Errno::Badf.into());
        };
        Ok((node, self.services().stamp()))
    }

    pub fn set_permissions(&mut self, subject: Subject, bits: u16) -> Result<()> {
        if let Subject::Descriptor(fd) = subject
            && self.node(fd)?.is_none()
        {
            if self.file_type(fd)? == FileType::Anonymous {
                return Err(Errno::Notsup.into());
            }
            self.description(fd)?.1.permissions = Some(bits & Permissions::ALL);
            return Ok(());
        }
        let (node, now) = self.begin_update(subject)?;
        self.kernel.fs.set_permissions(node, bits, now)?;
        self.kernel.fs.report(node, Events::ATTRIB);
        Ok(())
    }

    /// `None` leaves an id as it is. An ordinary user can give nothing away, so this changes no owner.
    pub fn set_owner(&mut self, subject: Subject, user: Option<u32>, group: Option<u32>) -> Result<()> {
        let (node, now) = self.begin_update(subject)?;
        for id in user.into_iter().chain(group) {
            self.kernel.fs.check_owner(node)?;
            if id != USER_ID {
                return Err(Errno::Perm.into());
            }
        }
        self.kernel.fs.drop_privileges(node);
        self.kernel.fs.set_times(node, None, None, now);
        if user.or(group).is_some() {
            self.kernel.fs.report(node, Events::ATTRIB);
        }
        Ok(())
    }

    pub fn set_times(&mut self, subject: Subject, times: NewTimes) -> Result<()> {
        let (node, now) = self.begin_update(subject)?;
        let files = &mut self.kernel.fs;
        match (times.accessed, times.modified) {
            (NewTime::Now, NewTime::Now) => {
                files.check_owner(node).or_else(|_| files.check_access(node, Access::WRITE))?;
            }
            _ => files.check_owner(node)?,
        }
        let stamp = |time| match time {
            NewTime::Unchanged => None,
            NewTime::Now => Some(now),
            NewTime::At(time) => Some(Stamp::Exact(time)),
        };
        files.set_times(node, stamp(times.accessed), stamp(times.modified), now);
        match (times.accessed, times.modified) {
            (NewTime::Unchanged, NewTime::Unchanged) => {}
            (NewTime::Unchanged, _) => files.report(node, Events::MODIFY),
            (_, NewTime::Unchanged) => files.report(node, Events::ACCESS),
            _ => files.report(node, Events::ATTRIB),
        }
        Ok(())
    }

    /// Only the questions that the file's stamps need are asked, so a test makes no choice that it cannot see.
    fn metadata_of(&mut self, node: NodeId) -> Metadata {
        let (status, is_system) = (self.kernel.fs.status(node), self.kernel.fs.is_system(node));
        // WASI has no time of creation.
        let created = if self.kernel.fs.is_linux() { status.created } else { status.changed };
        let stamps = [status.modified, status.changed, status.accessed, created];
        let (inode, before_run) = if is_system {
            (status.inode, Some(self.kernel.config.now.saturating_sub(SYSTEM_AGE)))
        } else {
            let inode = fs::inode_numbers(&mut self.kernel.oracle)(status.inode);
            let before_run = stamps.contains(&Stamp::BeforeRun).then(|| self.time_before_run(node));
            self.kernel.oracle.tell(|| format!("the status of inode {inode}"));
            (inode, before_run)
        };
        let elapsed = stamps
            .iter()
            .find_map(|stamp| if let Stamp::Elapsed(nanos) = stamp { Some(*nanos) } else { None });
        let wall_time = elapsed.map(|nanos| self.kernel.clock.file_times(&mut self.kernel.oracle, nanos));
        let [modified, changed, accessed, created] = stamps.map(|stamp| match stamp {
            Stamp::BeforeRun => before_run.unwrap_or(0).into(),
            Stamp::Elapsed(nanos) => wall_time.as_ref().map_or(0, |wall_time| wall_time(nanos)).into(),
            Stamp::Exact(time) => time,
        });
        Metadata {
            file_type: status.file_type,
            device: self.kernel.fs.device(node),
            volume: self.kernel.fs.volume(node),
            inode,
            permissions: status.permissions,
            links: status.links,
            size: status.size,
            accessed,
            modified,
            changed,
            created,
        }
    }

    /// When a file that was there before the run was last changed.
    fn time_before_run(&mut self, node: NodeId) -> u64 {
        let kernel = &mut *self.kernel;
        let age = fs::mounted_age(&mut kernel.oracle, kernel.fs.status(node).inode);
        let base = kernel.fs.base(node);
        let path = &*name::shown(base.map_or("", |base| &base.path));
        if kernel.clock.is_real() && !kernel.oracle.knows(fs::MODIFIED, path) {
            let time = since_1970(base.and_then(BaseNode::modified).unwrap_or_else(SystemTime::now));
            kernel.oracle.learn(fs::Answer::Modified { path: path.to_owned(), time });
        }
        fs::modified(&mut kernel.oracle, path).unwrap_or(kernel.config.now.saturating_sub(age))
    }
}
