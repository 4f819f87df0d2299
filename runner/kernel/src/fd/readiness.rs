//! Whether a descriptor can be used without waiting. Every call that waits for descriptors uses these types.

use std::collections::VecDeque;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Readiness: u8 {
        const READABLE = 1;
        const WRITABLE = 1 << 1;
        /// The other end is closed.
        const HANGUP = 1 << 2;
        /// An error is pending, or nobody is left to read what is written.
        const ERROR = 1 << 3;
        /// Nothing more will come after what is there to read.
        const READ_HANGUP = 1 << 4;
        /// Urgent data is there.
        const PRIORITY = 1 << 5;
    }
}

impl Readiness {
    /// What a wait for `self` is told of. As on Linux, a hang-up or an error ends every wait.
    pub fn or_failure(self) -> Readiness {
        self | Readiness::HANGUP | Readiness::ERROR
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

    /// Whether a wait for `wanted` is over.
    pub fn satisfies(self, wanted: Readiness) -> bool {
        self.readiness.intersects(wanted.or_failure())
    }
}

/// Names an open file description. A thread waits on this and not on a descriptor, which another thread may close.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DescriptionId {
    pub(super) slot: usize,
    /// No two descriptions of a run have the same, so the id of one that is closed never names another.
    pub(super) serial: u64,
}

impl DescriptionId {
    /// The inode number of an object that is not in the tree.
    pub(crate) fn inode(self) -> u64 {
        self.slot as u64 + 1
    }
}

/// What a blocked thread waits for on one description.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interest {
    pub description: DescriptionId,
    pub wanted: Readiness,
}

/// An epoll that watches a description, and the descriptor by which that was added to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Watcher {
    pub epoll: DescriptionId,
    pub fd: u32,
    /// Whether it is passed over once another such epoll has woken a thread.
    pub is_exclusive: bool,
}

/// What objects have asked of the kernel during a call. They cannot reach descriptions or threads themselves.
#[derive(Default)]
pub(crate) struct Requests(pub VecDeque<Request>);

impl Requests {
    pub fn notify(&mut self, description: DescriptionId, readiness: Readiness) {
        self.0.push_back(Request::Notify(description, readiness));
    }
}

pub(crate) enum Request {
    /// The description may have become ready in one of these ways.
    Notify(DescriptionId, Readiness),
    /// A reference to the description is to be dropped.
    Release(DescriptionId),
    /// The alarm of the process at this place in the table has rung.
    Alarm(usize),
}
