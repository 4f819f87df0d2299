//! What the guest, an ordinary user, may do with a node, and the calls that change that. Under WASI it may do anything.

use super::node::{Access, FileType, NodeId, Owner, Permissions, ROOT, Stamp, Volume};
use super::tree::FileSystem;
use crate::error::{Errno, Result};
use crate::personality::ROOTS_HOME;

impl FileSystem {
    pub fn check_access(&self, id: NodeId, wanted: Access) -> Result<()> {
        let is_allowed = !self.is_linux() || self.node(id).permissions.granted().contains(wanted);
        if is_allowed { Ok(()) } else { Err(Errno::Acces.into()) }
    }

    pub fn check_owner(&self, id: NodeId) -> Result<()> {
        if self.node(id).permissions.owner == Owner::User { Ok(()) } else { Err(Errno::Perm.into()) }
    }

    pub(super) fn check_may_add(&self, directory: NodeId) -> Result<()> {
        if self.node(directory).links == 0 {
            return Err(Errno::Noent.into());
        }
        self.check_access(directory, Access::WRITE | Access::EXECUTE)
    }

    /// From a sticky directory such as `/tmp`, only the owner of a name's node, or of the directory, may remove it.
    pub(super) fn check_may_remove(&self, directory: NodeId, id: NodeId) -> Result<()> {
        self.check_access(directory, Access::WRITE | Access::EXECUTE)?;
        let is_sticky = self.node(directory).permissions.bits & Permissions::STICKY != 0;
        if is_sticky { self.check_owner(directory).or_else(|_| self.check_owner(id)) } else { Ok(()) }
    }

    /// Whether a node is a part of Linux itself, such as `/etc/passwd`. Those are the same in every world, so that the
    /// `fs` factor spends no worlds on what std and other libraries read for themselves.
    pub fn is_system(&self, id: NodeId) -> bool {
        let Permissions { owner, bits } = self.node(id).permissions;
        owner == Owner::Root && bits & Permissions::STICKY == 0
    }

    pub fn volume(&self, id: NodeId) -> Volume {
        match self.base(id).filter(|_| self.is_system(id)).and_then(|base| base.path.split('/').nth(1)) {
            Some("dev") => Volume::Dev,
            Some("proc") => Volume::Proc,
            Some("sys") => Volume::Sys,
            _ => Volume::Disk,
        }
    }

    pub fn set_permissions(&mut self, id: NodeId, bits: u16, now: Stamp) -> Result<()> {
        if self.file_type(id) == FileType::Link {
            return Err(Errno::Notsup.into());
        }
        self.check_owner(id)?;
        let node = self.node_mut(id);
        (node.permissions.bits, node.changed) = (bits & Permissions::ALL, now);
        Ok(())
    }

    /// Makes the home of root the user's.
    pub(crate) fn take_over_roots_home(&mut self) {
        if let Ok(Some(home)) = self.child(ROOT, ROOTS_HOME.trim_start_matches('/')) {
            self.node_mut(home).permissions.owner = Owner::User;
        }
    }

    /// As on Linux, a program no longer runs as its owner once it is written to or given away.
    pub(crate) fn drop_privileges(&mut self, id: NodeId) {
        const GROUP_EXECUTES: u16 = 0o010;
        if self.node(id).permissions.bits & (Permissions::SET_USER | Permissions::SET_GROUP) != 0
            && self.file_type(id) != FileType::Directory
        {
            let bits = &mut self.node_mut(id).permissions.bits;
            *bits &= !(Permissions::SET_USER
                | if *bits & GROUP_EXECUTES == 0 { 0 } else { Permissions::SET_GROUP });
        }
    }
}
