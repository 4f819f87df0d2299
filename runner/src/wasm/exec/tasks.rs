//! Remembers where each async task was spawned and what it awaits, and which one each thread is polling.

use crate::wasm::run::result::{Await, Awaiter};
use ndwasm_kernel::ThreadId;
use ndwasm_kernel::trace::event::CodeAddress;
use std::collections::BTreeMap;

/// These bound the memory, and the time for backtraces, in a test that spawns without end.
const MOST_TASKS: usize = 4_096;
const MOST_CALLERS: usize = 64;

/// What the stack of the call under way is wanted for.
#[derive(Clone, Copy)]
pub enum Wanted {
    Spawn(u64),
    /// With the offset at which the future's `poll` starts.
    Await(u32),
}

/// A task is known by its address.
#[derive(Default)]
pub struct Tasks {
    /// It keeps nothing in a run whose stacks nobody reads.
    is_wanted: bool,
    wants_awaits: bool,
    wanted: Option<Wanted>,
    spawned_at: BTreeMap<u64, Vec<CodeAddress>>,
    /// Innermost last.
    polled: BTreeMap<ThreadId, Vec<u64>>,
    /// The future that each task polled last, and that each thread did outside any task.
    awaits_of_tasks: BTreeMap<u64, Await>,
    awaits_of_threads: BTreeMap<ThreadId, Await>,
}

impl Tasks {
    pub fn new(is_wanted: bool, wants_awaits: bool) -> Tasks {
        Tasks { is_wanted: is_wanted || wants_awaits, wants_awaits, ..Tasks::default() }
    }

    pub fn note_new(&mut self, task: u64) {
        self.spawned_at.remove(&task);
        self.wanted = (self.is_wanted && self.spawned_at.len() < MOST_TASKS).then_some(Wanted::Spawn(task));
    }

    /// The last future that a task polls before it stops is the one that it waits for.
    pub fn note_poll(&mut self, start: u32) {
        self.wanted = self.wants_awaits.then_some(Wanted::Await(start));
    }

    pub fn note_end(&mut self, task: u64) {
        self.awaits_of_tasks.remove(&task);
    }

    /// What [`Tasks::give_stack`] is due for.
    #[inline]
    pub fn take_wanted(&mut self) -> Option<Wanted> {
        self.wanted.take()
    }

    pub fn give_stack(&mut self, wanted: Wanted, thread: ThreadId, mut stack: Vec<CodeAddress>) {
        stack.truncate(MOST_CALLERS);
        // That function has not begun yet, so the stack ends at its caller.
        if let (Wanted::Await(offset), Some(&caller)) = (wanted, stack.first()) {
            stack.insert(0, CodeAddress { offset, ..caller });
        }
        match (wanted, self.task_of(thread)) {
            (Wanted::Spawn(task), _) => _ = self.spawned_at.insert(task, stack),
            (Wanted::Await(_), None) => {
                self.awaits_of_threads.insert(thread, Await { awaiter: Awaiter::Thread, thread, stack });
            }
            (Wanted::Await(_), Some(task)) => {
                let Some(spawn) = self.spawned_at.get(&task) else { return };
                stack.extend([CodeAddress::TASK].iter().chain(spawn));
                self.awaits_of_tasks.insert(task, Await { awaiter: Awaiter::Task, thread, stack });
            }
        }
    }

    /// At the end of a run. A task that is being polled is left out, since its thread's stack shows where it is.
    pub fn into_awaits(mut self) -> Vec<Await> {
        self.polled.values().flatten().for_each(|task| _ = self.awaits_of_tasks.remove(task));
        self.awaits_of_threads.into_values().chain(self.awaits_of_tasks.into_values()).collect()
    }

    pub fn enter(&mut self, thread: ThreadId, task: u64) {
        if self.is_wanted {
            let polled = self.polled.entry(thread).or_default();
            polled.truncate(MOST_CALLERS);
            polled.push(task);
            self.awaits_of_tasks.remove(&task);
        }
    }

    pub fn leave(&mut self, thread: ThreadId) {
        self.polled.get_mut(&thread).and_then(Vec::pop);
    }

    /// Where the task was spawned that `thread` is polling.
    pub fn spawn_of(&self, thread: ThreadId) -> Option<&[CodeAddress]> {
        self.spawned_at.get(&self.task_of(thread)?).map(Vec::as_slice)
    }

    fn task_of(&self, thread: ThreadId) -> Option<u64> {
        self.polled.get(&thread)?.last().copied()
    }
}
