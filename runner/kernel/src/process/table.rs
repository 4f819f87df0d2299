//! What processes can see of each other: their ids, their relatives, and whether they have ended.
//!
//! A system call has only its own [`Process`](super::state::Process) at hand, so this part is the kernel's.

use crate::fd::readiness::DescriptionId;
use crate::sched::wait::ThreadId;

/// Processes are numbered in the order of their start. One that has ended keeps its place.
pub type ProcessIndex = usize;

/// The process of the test. The run ends with it.
pub const FIRST_PROCESS: ProcessIndex = 0;

/// Each thread takes two ids. The second is for a thread that its libc runs inline, which the kernel does not see.
const IDS_A_THREAD: u32 = 2;

/// How a process has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    Exited(u8),
    /// By the signal with this number.
    Killed(u8),
}

/// What `wait` can say of a child.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChildEvent {
    Ended(ExitStatus),
    /// By the signal with this number.
    Stopped(u8),
    Continued,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    Running,
    /// Its descriptors are closed, and its parent cannot see yet that it has ended.
    Exiting(ExitStatus),
    /// It has ended, and its parent has not waited for it.
    Zombie(ExitStatus),
    Gone,
}

pub struct ProcessEntry {
    /// The file name of its program.
    pub name: String,
    /// `None` for the test's process and for an orphan. Their parent is outside the run.
    pub parent: Option<ProcessIndex>,
    /// The processes whose ids its group and its session have.
    pub group: ProcessIndex,
    pub session: ProcessIndex,
    pub life: Life,
    /// Those that have not ended, the oldest first.
    pub threads: Vec<ThreadId>,
    /// The thread that runs its program's `main`.
    pub main_thread: ThreadId,
    /// That it was stopped or continued, until its parent has been told.
    pub unreported: Option<ChildEvent>,
    /// Those that are not gone, the oldest first.
    pub(crate) children: Vec<ProcessIndex>,
    /// Its pidfds. Some may have been closed.
    pub(crate) handles: Vec<DescriptionId>,
    /// The thread that it started with, whose id it has.
    pub(crate) first_thread: ThreadId,
    /// In nanoseconds from the start of the run.
    pub(crate) started: u64,
}

impl ProcessEntry {
    /// A process that leads its own group and session.
    pub(crate) fn new(index: ProcessIndex, name: String, thread: ThreadId, started: u64) -> ProcessEntry {
        ProcessEntry {
            name,
            parent: None,
            group: index,
            session: index,
            life: Life::Running,
            threads: vec![thread],
            main_thread: thread,
            unreported: None,
            children: Vec::new(),
            handles: Vec::new(),
            first_thread: thread,
            started,
        }
    }
}

pub struct ProcessTable {
    entries: Vec<ProcessEntry>,
    /// By thread: its process.
    owners: Vec<ProcessIndex>,
    /// How many processes are running or exiting.
    pub(crate) running: u64,
    /// The bytes of memory that they have together.
    pub(crate) memory: u64,
}

impl ProcessTable {
    pub(crate) fn new(name: String) -> ProcessTable {
        let first = ProcessEntry::new(FIRST_PROCESS, name, 0, 0);
        ProcessTable { entries: vec![first], owners: vec![FIRST_PROCESS], running: 1, memory: 0 }
    }

    /// How many processes there have been.
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn process_of(&self, thread: ThreadId) -> ProcessIndex {
        self.owners[thread]
    }

    /// The processes that are not gone, zombies included.
    pub fn existing(&self) -> impl Iterator<Item = (ProcessIndex, &ProcessEntry)> {
        self.entries.iter().enumerate().filter(|(_, entry)| entry.life != Life::Gone)
    }

    pub fn members(&self, group: ProcessIndex) -> impl Iterator<Item = ProcessIndex> {
        self.existing().filter(move |(_, entry)| entry.group == group).map(|(index, _)| index)
    }

    /// How far the id of a process is above that of the first.
    pub(crate) fn offset_of(&self, process: ProcessIndex) -> u32 {
        self.offset_of_thread(self[process].main_thread)
    }

    pub(crate) fn offset_of_thread(&self, thread: ThreadId) -> u32 {
        let entry = &self[self.process_of(thread)];
        let numbered = if thread == entry.main_thread { entry.first_thread } else { thread };
        (numbered as u32).wrapping_mul(IDS_A_THREAD)
    }

    /// The thread that has or had the id which is this far above the first process's.
    pub(crate) fn thread_at(&self, offset: u32) -> Option<ThreadId> {
        let thread = (offset / IDS_A_THREAD) as usize;
        let entry = &self[*self.owners.get(thread)?];
        Some(if thread == entry.first_thread { entry.main_thread } else { thread })
    }

    /// `thread` is the newest of the run.
    pub(crate) fn add_thread(&mut self, process: ProcessIndex, thread: ThreadId) {
        self.owners.push(process);
        self[process].threads.push(thread);
    }

    /// The entry's one thread is the newest of the run.
    pub(crate) fn add(&mut self, entry: ProcessEntry) {
        let index = self.entries.len();
        entry.parent.into_iter().for_each(|parent| self[parent].children.push(index));
        self.owners.push(index);
        self.entries.push(entry);
        self.running += 1;
    }

    /// Forgets a process that has ended.
    pub(crate) fn reap(&mut self, process: ProcessIndex) {
        self[process].life = Life::Gone;
        if let Some(parent) = self[process].parent {
            self[parent].children.retain(|child| *child != process);
        }
    }
}

impl std::ops::Index<ProcessIndex> for ProcessTable {
    type Output = ProcessEntry;

    fn index(&self, index: ProcessIndex) -> &ProcessEntry {
        &self.entries[index]
    }
}

impl std::ops::IndexMut<ProcessIndex> for ProcessTable {
    fn index_mut(&mut self, index: ProcessIndex) -> &mut ProcessEntry {
        &mut self.entries[index]
    }
}
