//! Remembers where each async task was spawned, and which one each thread is polling.

use ndwasm_kernel::ThreadId;
use ndwasm_kernel::trace::event::CodeAddress;
use std::collections::BTreeMap;

/// These bound the memory, and the time for backtraces, in a test that spawns without end.
const MOST_TASKS: usize = 4_096;
const MOST_CALLERS: usize = 64;

/// A task is known by its address.
#[derive(Default)]
pub struct Tasks {
    /// It keeps nothing in a run whose stacks nobody reads.
    is_wanted: bool,
    /// The task that the call under way has made.
    new: Option<u64>,
    spawned_at: BTreeMap<u64, Vec<CodeAddress>>,
    /// Innermost last.
    polled: BTreeMap<ThreadId, Vec<u64>>,
}

impl Tasks {
    pub fn new(is_wanted: bool) -> Tasks {
        Tasks { is_wanted, ..Tasks::default() }
    }

    pub fn note_new(&mut self, task: u64) {
        self.spawned_at.remove(&task);
        self.new = (self.is_wanted && self.spawned_at.len() < MOST_TASKS).then_some(task);
    }

    /// The task for which [`Tasks::note_spawn`] is due.
    #[inline]
    pub fn take_new(&mut self) -> Option<u64> {
        self.new.take()
    }

    pub fn note_spawn(&mut self, task: u64, mut stack: Vec<CodeAddress>) {
        stack.truncate(MOST_CALLERS);
        self.spawned_at.insert(task, stack);
    }

    pub fn enter(&mut self, thread: ThreadId, task: u64) {
        if self.is_wanted {
            let polled = self.polled.entry(thread).or_default();
            polled.truncate(MOST_CALLERS);
            polled.push(task);
        }
    }

    pub fn leave(&mut self, thread: ThreadId) {
        self.polled.get_mut(&thread).and_then(Vec::pop);
    }

    /// Where the task was spawned that `thread` is polling.
    pub fn spawn_of(&self, thread: ThreadId) -> Option<&[CodeAddress]> {
        self.spawned_at.get(self.polled.get(&thread)?.last()?).map(Vec::as_slice)
    }
}
