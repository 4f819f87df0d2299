//! Prices what a run does in the time that it takes an ordinary core.
//!
//! The price follows from the run alone, so `--budget` gives the same worlds on any machine, idle or busy. The
//! figures were fitted to one core of an AMD EPYC; `cargo bench --bench speed -- budget` shows how near they come.

use std::time::Duration;

/// Counted instructions are estimates, and the compiler folds many of them into one of the processor's.
const INSTRUCTIONS_A_NANOSECOND: u64 = 20;
/// The same for a world whose clock follows the guest's work. Its machine is slower than ours, as many in CI are.
const INSTRUCTIONS_A_GUEST_NANOSECOND: u64 = 6;
/// In nanoseconds: a run that does nothing, a call of the host, and what a call with a path adds to that.
const RUN: u64 = 20_000;
const HOST_CALL: u64 = 100;
const FILE_CALL: u64 = 1_000;
/// The first thread needs a new shared memory, and each needs an instance and a stack.
const SHARED_MEMORY: u64 = 150_000;
const THREAD: u64 = 60_000;
/// A child process needs a memory of its own, with its data in it.
const PROCESS: u64 = 200_000;
/// Suspending one fiber and resuming another.
const SWITCH: u64 = 300;
/// A trap walks the stack.
const TRAP: u64 = 20_000;
/// The host copies, draws or digests about this many bytes in a nanosecond.
const BYTES_A_NANOSECOND: u64 = 1;
/// Memory past this is taken to be touched, which costs a page fault for each 4 KiB.
const SMALL_MEMORY: u64 = 1 << 20;
const FRESH_BYTES_A_NANOSECOND: u64 = 4;

/// What a run has done so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub instructions: u64,
    pub host_calls: u64,
    /// Those of them that are system calls, which unlike the rest do not depend on what is recorded.
    pub system_calls: u64,
    pub file_calls: u64,
    pub threads: u64,
    /// The most that were alive at one time. It costs nothing.
    pub most_threads: u64,
    pub processes: u64,
    pub switches: u64,
    pub traps: u64,
    /// What the host has moved in or out of the guest's memory.
    pub bytes: u64,
    /// What the guest's own memory has grown to.
    pub memory: u64,
    /// By how many bytes the memories of child processes have grown.
    pub growth_of_children: u64,
}

impl Work {
    /// The nanoseconds that the guest's own code has taken on the guest's machine. The host's part is left out, since
    /// that changes when a run is traced.
    pub fn computing(&self) -> u64 {
        self.instructions / INSTRUCTIONS_A_GUEST_NANOSECOND
    }

    /// The part of the price that is the same whatever is recorded of the run.
    pub fn own(&self) -> Duration {
        Work { host_calls: self.system_calls, traps: 0, bytes: 0, ..*self }.so_far()
    }

    /// The price without that of memory, which is known only at the end.
    pub fn so_far(&self) -> Duration {
        let calls = self.host_calls * HOST_CALL + self.file_calls * FILE_CALL + self.traps * TRAP;
        let threads = self.threads.min(1) * SHARED_MEMORY
            + self.threads * THREAD
            + self.processes * PROCESS
            + self.switches * SWITCH;
        let code = self.instructions / INSTRUCTIONS_A_NANOSECOND;
        Duration::from_nanos(RUN + code + calls + threads + self.bytes / BYTES_A_NANOSECOND)
    }

    /// The price of a whole run, for a guest that starts with this many bytes of memory.
    pub fn in_all(&self, initial_memory: u64) -> Duration {
        let fresh = self.memory.saturating_sub(initial_memory + SMALL_MEMORY) + self.growth_of_children;
        self.so_far() + Duration::from_nanos(fresh / FRESH_BYTES_A_NANOSECOND)
    }
}
