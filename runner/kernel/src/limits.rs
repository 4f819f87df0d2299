//! What one run may use, and what is said when it wants more.

use ndwasm_model::units;
use std::time::Duration;

/// The bounds of one run. Sizes are in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Real time, not the guest's.
    pub timeout: Duration,
    pub memory: u64,
    pub stack: u64,
    /// Both streams together.
    pub output: u64,
    pub disk: u64,
    pub files: u64,
    pub descriptors: u64,
    /// At one time, the main thread included.
    pub threads: u64,
    /// What waits in all pipes and sockets together.
    pub buffers: u64,
    /// What is written to them in the whole run. A small write counts as 1 KiB.
    pub traffic: u64,
    /// At one time, that of the test included.
    pub processes: u64,
    /// For all processes together. It is never taken to be less than `memory`.
    pub total_memory: u64,
    /// How long a child process may run, on the guest's clock.
    pub child_time: Duration,
}

/// Each is far above what a real test uses, and low enough that a runaway one is stopped within seconds. The stack is the
/// one that Linux gives a main thread.
impl Default for Limits {
    fn default() -> Self {
        Limits {
            timeout: Duration::from_secs(60),
            memory: 1 << 30,
            stack: 8 << 20,
            output: 64 << 20,
            disk: 256 << 20,
            files: 100_000,
            descriptors: 4_096,
            threads: 256,
            buffers: 256 << 20,
            traffic: 4 << 30,
            processes: 128,
            total_memory: 2 << 30,
            child_time: Duration::from_secs(3_600),
        }
    }
}

impl Limits {
    /// The stack that a thread of the host needs to run guests: the guest's, and room for the host's own calls. The
    /// engine does not check that it is there.
    pub fn thread_stack(&self) -> usize {
        self.stack as usize + (8 << 20)
    }

    /// Refuses a guest that is past the limit before it has started.
    pub fn admit(&self, initial_memory: u64) -> Result<(), Limit> {
        if initial_memory > self.memory {
            return Err(Limit::InitialMemory { limit: self.memory, wanted: initial_memory });
        }
        Ok(())
    }
}

/// A limit that stopped a run. The message names it, its value and the flag that raises it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error(
        "it ran for more than {}, while {} passed on its own clock; raise `--timeout`",
        units::time(limit.as_nanos() as u64), units::time(*elapsed)
    )]
    Timeout { limit: Duration, elapsed: u64 },
    #[error("it did more than {} of work, far more than with the input that is being reduced", units::time(.0.as_nanos() as u64))]
    Work(Duration),
    #[error("it needs {} of memory to start, more than {}; raise `--max-memory`", units::size(*wanted), units::size(*limit))]
    InitialMemory { limit: u64, wanted: u64 },
    #[error("it needs more than {} of memory; raise `--max-memory`", units::size(*.0))]
    Memory(u64),
    #[error("its calls nest deeper than {} of stack; raise `--max-stack`", units::size(*.0))]
    Stack(u64),
    #[error(
        "it overflowed the {} stack that it was linked with before it reached `--max-stack` ({}); link it \
         with `-C link-arg=-zstack-size=BYTES`", units::size(*linked), units::size(*limit) )]
    LinkedStack { linked: u64, limit: u64 },
    #[error("it overflowed its stack of {}; look for endless recursion, or move the work to a thread with a larger `stack_size`", units::size(*.0))]
    MainStack(u64),
    #[error("one of its threads overflowed its stack of {}; give that a larger `stack_size`", units::size(*.0))]
    ThreadStack(u64),
    #[error("it printed more than {}; raise `--max-output`", units::size(*.0))]
    Output(u64),
    #[error("its observed steps take more than {}, or one value a quarter of that; raise `--max-output`", units::size(*.0))]
    Observed(u64),
    #[error("its files grew past {}; raise `--max-disk`", units::size(*.0))]
    Disk(u64),
    #[error("it made more than {0} files; raise `--max-files`")]
    Files(u64),
    #[error("it had more than {0} files open; raise `--max-fds`")]
    Descriptors(u64),
    #[error("it had more than {0} threads at once; raise `--max-threads`")]
    Threads(u64),
    #[error("more than {} waited in its pipes and sockets; raise `--max-buffers`", units::size(*.0))]
    Buffers(u64),
    #[error("it wrote more than {} to pipes and sockets; raise `--max-traffic`", units::size(*.0))]
    Traffic(u64),
    #[error("it had more than {0} processes at once; raise `--max-processes`")]
    Processes(u64),
    #[error("its processes need more than {} of memory together; raise `--max-total-memory`", units::size(*.0))]
    TotalMemory(u64),
    #[error(
        "the host has too little address space for its processes and their memory; raise `ulimit -v`, or lower `--jobs`"
    )]
    AddressSpace,
    #[error(
        "a child process had not ended after {} on the test's clock; unless the test hangs, raise `--max-child-time`",
        units::time(.0.as_nanos() as u64)
    )]
    ChildTime(Duration),
}
