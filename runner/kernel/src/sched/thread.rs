//! The state of one thread, but for its place in the run queue.

use super::wait::{ThreadId, Timeout, WaitReason};
use ndwasm_model::{Factor, Requester};

/// Guest code can enter seeding functions without ever leaving them, so the list of those has a bound.
const DEEPEST_SEEDING: usize = 64;

/// What a library function is making when it reads the clock or the random source only to get a seed. The read is then
/// the choice of the factor that the seed is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seeding {
    For(Factor),
    /// The seed that all hash maps of one library share.
    SharedHashSeed,
    /// A seed that is the same in every world, because a hook varies what it is used for.
    Fixed,
}

/// What the call under way has last waited for.
pub(crate) struct LastWait {
    pub reason: WaitReason,
    /// Never relative.
    pub timeout: Timeout,
}

pub struct Thread {
    pub id: ThreadId,
    /// Its place in the table of processes.
    pub(crate) process: usize,
    /// Who it asks the oracle as. `Context::set_requester` changes it.
    pub(crate) requester: Requester,
    /// How many threads it has spawned. A child's name follows from this and the parent's.
    pub(crate) children: u32,
    /// What it has called itself, for reports.
    pub name: Option<String>,
    pub start_argument: u64,
    /// Whether it is in its runtime's own code for threads. That is sound, so a switch there would find nothing.
    pub skips_points: bool,
    /// Whether it is printing a panic. No world disturbs that, so that the message comes out whole.
    pub is_reporting_failure: bool,
    /// Each scheduling point takes one from this, and only the point that takes it to zero is a real one. Then it is set to
    /// the scheduler's stride again. If it is zero to begin with, the thread's system calls have no points.
    pub point_countdown: u32,
    /// What its watched accesses to plain memory have cost so far.
    pub(crate) spent_on_watching: u32,
    /// What the next random bytes are for, where a runtime is known to seed itself first thing.
    pub next_random: Option<Seeding>,
    /// The seeding functions that it is in, innermost last.
    pub(crate) seeding: Vec<Seeding>,
    /// Whether the call under way has had its scheduling point.
    pub(crate) has_passed_point: bool,
    pub(crate) last_wait: Option<LastWait>,
    /// How many bytes the call under way has moved before it had to wait.
    pub(crate) transferred: usize,
    /// The same for a call that moves a list of messages, and when that began, in nanoseconds from the start of the run.
    pub messages_moved: u64,
    pub call_began: Option<u64>,
    /// How many calls in a row have found a descriptor not ready, and have not waited for it.
    pub(crate) vain_polls: u32,
    /// In a `poll` that is blocked: which of its timers end the wait.
    pub(crate) due_timers: Vec<usize>,
}

impl Thread {
    pub(crate) fn new(id: ThreadId, process: usize, requester: Requester) -> Thread {
        Thread {
            id,
            process,
            requester,
            children: 0,
            name: None,
            start_argument: 0,
            skips_points: false,
            is_reporting_failure: false,
            point_countdown: 0,
            spent_on_watching: 0,
            next_random: None,
            seeding: Vec::new(),
            has_passed_point: false,
            last_wait: None,
            transferred: 0,
            messages_moved: 0,
            call_began: None,
            vain_polls: 0,
            due_timers: Vec::new(),
        }
    }

    /// Whether what it asks is the test's choice.
    pub fn is_test(&self) -> bool {
        self.requester.is_test
    }

    pub fn seeding(&self) -> Option<Seeding> {
        self.seeding.last().copied()
    }

    pub fn begin_seeding(&mut self, seeding: Seeding) {
        self.seeding.truncate(DEEPEST_SEEDING);
        self.seeding.push(seeding);
    }

    pub fn end_seeding(&mut self) {
        self.seeding.pop();
    }

    /// Whether it is making a seed that must not depend on the schedule. It may also be on a stack that all threads
    /// share for that, so it cannot be switched out.
    pub(crate) fn is_pinned(&self) -> bool {
        self.seeding.iter().any(|seeding| matches!(seeding, Seeding::Fixed | Seeding::SharedHashSeed))
    }

    pub(crate) fn stops_at_points(&self) -> bool {
        !(self.skips_points || self.is_reporting_failure || self.is_pinned())
    }
}
