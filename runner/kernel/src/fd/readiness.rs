//! Whether a descriptor can be used without waiting. Every call that waits for descriptors uses these types.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Readiness: u8 {
        const READABLE = 1;
        const WRITABLE = 1 << 1;
        /// The other end is closed.
        const HANGUP = 1 << 2;
    }
}

/// What an object says when it is polled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Polled {
    pub readiness: Readiness,
    /// How many bytes are known to be there to read, or to fit.
    pub bytes: u64,
}

impl Polled {
    /// A file never makes anyone wait.
    pub fn always(bytes: u64) -> Polled {
        Polled { readiness: Readiness::READABLE | Readiness::WRITABLE, bytes }
    }

    /// Whether a wait for `wanted` is over. As on Linux, a hang-up ends every wait.
    pub fn satisfies(self, wanted: Readiness) -> bool {
        self.readiness.intersects(wanted | Readiness::HANGUP)
    }
}

/// Names an open file description. A thread waits on this and not on a descriptor, which another thread may close.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DescriptionId(pub(super) usize);

impl DescriptionId {
    /// The inode number of an object that is not in the tree.
    pub(crate) fn inode(self) -> u64 {
        self.0 as u64 + 1
    }
}

/// What a blocked thread waits for on one description.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interest {
    pub description: DescriptionId,
    pub wanted: Readiness,
}
