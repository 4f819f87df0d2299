//! The calls that lock a file, or some of its bytes.

use crate::context::Context;
use crate::error::{Errno, Error, Result};
use crate::fd::description::Mode;
use crate::fd::locks::{ByteRange, Holder, Lock, LockKind};
use crate::fd::table::Fd;
use crate::fs::node::NodeId;
use crate::sched::wait::{Timeout, Wait, WaitReason};
use crate::trace::event::{AccessKind, Resource};

/// Who holds a lock, and so when it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockScope {
    /// `flock`: the description, until that is closed.
    WholeFile,
    /// `F_OFD_SETLK`: the same, for a range.
    Description,
    /// `F_SETLK`: the process, until it closes any descriptor of the file.
    Process,
}

#[derive(Clone, Copy, Debug)]
pub struct LockRequest {
    pub scope: LockScope,
    pub range: ByteRange,
    /// `None` unlocks.
    pub kind: Option<LockKind>,
}

/// A lock that is in the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conflict {
    pub range: ByteRange,
    pub kind: LockKind,
    /// `None` if a description holds it.
    pub process_id: Option<u32>,
}

impl Context<'_> {
    /// Gives the file and the holder. `None` for what is not in the tree, on which no lock is ever in the way.
    fn begin_lock_call(&mut self, fd: Fd, scope: LockScope) -> Result<Option<(NodeId, Holder)>> {
        self.point_before_call(Resource::AnyFile)?;
        self.check_usable(fd)?;
        let description = self.process.descriptors.get(fd)?;
        let holder = match scope {
            LockScope::WholeFile => Holder::WholeFile(description),
            LockScope::Description => Holder::Description(description),
            LockScope::Process => Holder::Process(self.process.index),
        };
        let Some(file) = self.node(fd)? else { return Ok(None) };
        self.note_node(file, AccessKind::Write);
        Ok(Some((file, holder)))
    }

    /// If another's lock is in the way, this `waits` or gives [`Errno::Again`].
    pub fn lock(
        &mut self,
        fd: Fd,
        LockRequest { scope, range, kind }: LockRequest,
        waits: bool,
    ) -> Result<()> {
        let subject = self.begin_lock_call(fd, scope)?;
        let mode = self.describe(fd)?.mode;
        let is_allowed = match (kind, scope) {
            (None, _) => true,
            (_, LockScope::WholeFile) => !mode.is_empty(),
            (Some(LockKind::Shared), _) => mode.contains(Mode::READ),
            (Some(LockKind::Exclusive), _) => mode.contains(Mode::WRITE),
        };
        if !is_allowed {
            return Err(Errno::Badf.into());
        }
        let Some((file, holder)) = subject else { return Ok(()) };
        match kind.map(|kind| Lock { file, holder, range, kind }) {
            None => self.kernel.locks.remove(file, holder, range)?,
            Some(lock) if self.kernel.locks.conflict(lock).is_none() => self.kernel.locks.add(lock)?,
            Some(_) => {
                // As on Linux, `flock` gives up the old lock first. So two that both want more do not deadlock.
                if scope == LockScope::WholeFile {
                    self.unlock_all(file, holder);
                }
                let wait = Wait { reason: WaitReason::FileLock(file), timeout: Timeout::Never };
                return Err(if waits { Error::Blocked(wait) } else { Errno::Again.into() });
            }
        }
        self.wake_lock_waiters(file);
        Ok(())
    }

    /// What would be in the way of a lock. For a request to unlock, the caller's own lock in that range.
    pub fn test_lock(
        &mut self,
        fd: Fd,
        LockRequest { scope, range, kind }: LockRequest,
    ) -> Result<Option<Conflict>> {
        let Some((file, holder)) = self.begin_lock_call(fd, scope)? else { return Ok(None) };
        let found = match kind {
            Some(kind) => self.kernel.locks.conflict(Lock { file, holder, range, kind }),
            None => self.kernel.locks.own(file, holder, range),
        };
        Ok(found.map(|Lock { holder, range, kind, .. }| {
            let process_id = if let Holder::Process(index) = holder { Some(self.id_of(index)) } else { None };
            Conflict { range, kind, process_id }
        }))
    }

    pub(crate) fn unlock_all(&mut self, file: NodeId, holder: Holder) {
        if self.kernel.locks.remove_all(file, holder) {
            self.wake_lock_waiters(file);
        }
    }

    /// Each tries again, so the schedule decides who gets the lock.
    fn wake_lock_waiters(&mut self, file: NodeId) {
        let waiters =
            self.kernel.scheduler.blocked().filter(|(_, reason)| **reason == WaitReason::FileLock(file));
        for thread in Vec::from_iter(waiters.map(|(thread, _)| thread)) {
            self.kernel.scheduler.wake(thread);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calls::files::open::OpenOptions;
    use crate::fs::open::OpenFlags;
    use crate::personality::Personality;
    use crate::testing::{block_on, boot_as, finish, relative};

    #[test]
    fn a_lock_is_waited_for_until_the_last_duplicate_is_closed() {
        let mut system = boot_as(Personality::Linux);
        let other = system.spawn_thread(0, 0).unwrap();
        let mut os = system.context(0);
        let [holder, waiter] = [(); 2]
            .map(|()| os.open(relative("/tmp/lock"), OpenOptions::reading(OpenFlags::CREATE)).unwrap());
        let duplicate = os.duplicate(holder, 0).unwrap();
        let request = LockRequest {
            scope: LockScope::WholeFile,
            range: ByteRange::ALL,
            kind: Some(LockKind::Exclusive),
        };
        os.lock(holder, request, true).unwrap();
        assert!(matches!(os.lock(waiter, request, false), Err(Error::Errno(Errno::Again))));
        block_on(&mut system, 0, |os| os.lock(waiter, request, true));
        system.context(other).close(holder).unwrap();
        assert!(matches!(system.kernel.scheduler.blocked().next(), Some((0, WaitReason::FileLock(_)))));
        system.context(other).close(duplicate).unwrap();
        system.context(other).exit_thread();
        assert_eq!(system.kernel.scheduler.current(), Some(0));
        finish(&mut system, 0, |os| os.lock(waiter, request, true)).unwrap();
    }
}
