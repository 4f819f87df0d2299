//! The advisory locks that are held on files.

use super::readiness::DescriptionId;
use crate::error::Errno;
use crate::fs::node::NodeId;

/// Each call goes through all locks, so their number has a bound. A database holds a handful.
const MOST_LOCKS: usize = 4_096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockKind {
    Shared,
    Exclusive,
}

/// The bytes from `first` to `last`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteRange {
    pub first: u64,
    pub last: u64,
}

impl ByteRange {
    /// However far the file grows.
    pub const END: u64 = i64::MAX as u64;
    pub const ALL: ByteRange = ByteRange { first: 0, last: ByteRange::END };

    /// Whether the two overlap, or would if one were `gap` bytes longer.
    fn meets(self, other: ByteRange, gap: u64) -> bool {
        self.first <= other.last + gap && other.first <= self.last + gap
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holder {
    /// By `flock`. As on Linux, such locks and the others do not see each other.
    WholeFile(DescriptionId),
    Description(DescriptionId),
    /// By its place in the table of processes.
    Process(usize),
}

#[derive(Clone, Copy)]
pub(crate) struct Lock {
    pub file: NodeId,
    pub holder: Holder,
    pub range: ByteRange,
    pub kind: LockKind,
}

/// No two locks of one holder overlap, and no two of one kind touch.
#[derive(Default)]
pub(crate) struct Locks(Vec<Lock>);

impl Locks {
    /// The lock nearest the file's start that is in the way of `wanted`.
    pub fn conflict(&self, wanted: Lock) -> Option<Lock> {
        let is_whole = |lock: &Lock| matches!(lock.holder, Holder::WholeFile(_));
        let rivals = self.0.iter().filter(|held| held.file == wanted.file && held.holder != wanted.holder);
        rivals
            .filter(|held| is_whole(held) == is_whole(&wanted) && held.range.meets(wanted.range, 0))
            .filter(|held| held.kind == LockKind::Exclusive || wanted.kind == LockKind::Exclusive)
            .min_by_key(|held| held.range.first)
            .copied()
    }

    /// The first lock that a holder has in a range.
    pub fn own(&self, file: NodeId, holder: Holder, range: ByteRange) -> Option<Lock> {
        let is_own = |held: &&Lock| (held.file, held.holder) == (file, holder) && held.range.meets(range, 0);
        self.0.iter().filter(is_own).min_by_key(|held| held.range.first).copied()
    }

    /// Drops all locks that a holder has on a file, and gives whether there were any.
    pub fn remove_all(&mut self, file: NodeId, holder: Holder) -> bool {
        self.0.extract_if(.., |held| (held.file, held.holder) == (file, holder)).count() > 0
    }

    /// Replaces whatever the holder has in the lock's range.
    pub fn add(&mut self, mut lock: Lock) -> Result<(), Errno> {
        if self.0.len() >= MOST_LOCKS {
            return Err(Errno::Nolck);
        }
        self.remove(lock.file, lock.holder, lock.range)?;
        let Lock { file, holder, range, kind } = lock;
        let touches = |held: &mut Lock| {
            (held.file, held.holder, held.kind) == (file, holder, kind) && held.range.meets(range, 1)
        };
        for ByteRange { first, last } in self.0.extract_if(.., touches).map(|held| held.range) {
            lock.range = ByteRange { first: first.min(lock.range.first), last: last.max(lock.range.last) };
        }
        self.0.push(lock);
        Ok(())
    }

    /// This can split a lock in two, so it can fail too.
    pub fn remove(&mut self, file: NodeId, holder: Holder, range: ByteRange) -> Result<(), Errno> {
        let is_hit =
            |held: &mut Lock| (held.file, held.holder) == (file, holder) && held.range.meets(range, 0);
        if self.0.len() >= MOST_LOCKS && range != ByteRange::ALL {
            return Err(Errno::Nolck);
        }
        for held in Vec::from_iter(self.0.extract_if(.., is_hit)) {
            if held.range.first < range.first {
                self.0.push(Lock { range: ByteRange { last: range.first - 1, ..held.range }, ..held });
            }
            if held.range.last > range.last {
                self.0.push(Lock { range: ByteRange { first: range.last + 1, ..held.range }, ..held });
            }
        }
        Ok(())
    }
}
