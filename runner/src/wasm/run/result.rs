//! What a run yields, and what can be recorded of it.

use super::observed::{HarnessRun, Observed, Values};
use super::outcome::{Failure, Outcome};
use super::refusal::Refusal;
use ndwasm_kernel::ThreadId;
use ndwasm_kernel::console::LiveOutput;
use ndwasm_kernel::fs::changes::Change;
use ndwasm_kernel::trace::access_log::Access;
use ndwasm_kernel::trace::access_set::AccessSet;
use ndwasm_kernel::trace::call_log::CallLog;
use ndwasm_kernel::trace::choice_log::Traced;
use ndwasm_kernel::trace::coverage::BlockCoverage;
use ndwasm_kernel::trace::event::CodeAddress;
use ndwasm_kernel::trace::races::Races;
use ndwasm_kernel::trace::thread_info::ThreadInfo;
use ndwasm_model::{Deviation, Profile, Trace, World};

/// What to record of a run besides its result. Recording never changes the run.
#[derive(Clone, Default)]
pub struct Recorders {
    pub trace: Trace,
    /// Digest the guest's memory after each write to a stream, and at the end.
    pub memory: bool,
    /// Fill [`Run::access_set`], and [`Run::access_log`].
    pub access_set: bool,
    pub access_log: bool,
    /// Fill [`Run::awaits`].
    pub awaits: bool,
    /// Fill [`Run::calls`].
    pub calls: bool,
    /// Fill [`Run::races`], and [`Run::interleaving`].
    pub races: bool,
    pub interleaving: bool,
    pub values: Values,
    /// The one exception: the real clock and the mounted directories answer, and their answers are added to the world.
    pub is_real: bool,
    /// Gets the guest's output as it is written.
    pub live_output: Option<LiveOutput>,
}

/// How the tests fared that a world runs one after the other. Each is known by its place among them.
#[derive(Clone, Debug, Default)]
pub struct Sequence {
    /// How many of them have begun. The test that is checked comes last.
    pub begun: usize,
    /// Those before it that have failed.
    pub failed: std::collections::BTreeSet<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaiter {
    /// The future that a thread itself runs, as in `block_on`.
    Thread,
    Task,
}

/// Where async code last had to wait.
#[derive(Clone, Debug)]
pub struct Await {
    pub awaiter: Awaiter,
    /// The one that polled it.
    pub thread: ThreadId,
    pub stack: Vec<CodeAddress>,
}

/// The result of running one test in one world.
#[derive(Clone, Debug)]
pub struct Run {
    pub outcome: Outcome,
    /// The first thing that the sandbox could not give it. The run may have gone on, and even passed.
    pub refusal: Option<Refusal>,
    /// The time that it takes an ordinary core, as its own counts give it.
    pub work: std::time::Duration,
    /// The part of that which is the same whatever is recorded.
    pub own_work: std::time::Duration,
    /// The counted work that a hurried run has left out, by moving the counters of its loops.
    pub skipped_work: std::time::Duration,
    /// The time that passed on its own clock.
    pub elapsed: std::time::Duration,
    /// The code with which it passed or failed, if it exited with one.
    pub exit_code: Option<i32>,
    /// The deviations that answered a choice, in the order in which they first did.
    pub consumed: World,
    pub profile: Profile,
    pub observed: Vec<Observed>,
    pub played: HarnessRun,
    pub sequence: Sequence,
    pub coverage: BlockCoverage,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// What the guest changed under its mounts, sorted by path.
    pub changes: Vec<(String, Change)>,
    /// Where the guest was when it trapped or was stopped.
    pub stack: Vec<CodeAddress>,
    /// Whether a spawned thread panicked, and was left as it was for want of unwinding.
    pub lost_thread: bool,
    /// If the outcome is that thread's panic: how the test's own thread failed after it, if it did.
    pub own_failure: Option<Failure>,
    /// In a deadlock or a hang, each thread and where it is.
    pub blocked: Vec<(ThreadId, Vec<CodeAddress>)>,
    /// One for each task that has not ended, and for each thread that has run a future.
    pub awaits: Vec<Await>,
    /// By [`ThreadId`]: who each thread is. It is empty for a run that exits well and has no access log.
    pub threads: Vec<ThreadInfo>,
    /// How many threads it spawned, the first of each child process included, and the most that were alive at one time.
    pub spawned_threads: u64,
    pub most_threads: u64,
    /// The switches that a schedule by priorities made, as deviations of their own.
    pub explicit_switches: Vec<Deviation>,
    pub access_set: AccessSet,
    pub access_log: Vec<Access>,
    pub races: Races,
    /// A digest of the order in which its threads used what they share.
    pub interleaving: u64,
    pub traced: Vec<Traced>,
    pub calls: CallLog,
    pub memory_digests: Vec<blake3::Hash>,
    /// If secrets were masked in it, the digest that it had before.
    pub unmasked_digest: Option<blake3::Hash>,
    /// The real time that it waited while the code for threads was compiled.
    pub loading: std::time::Duration,
}

impl Run {
    /// The refusal that may be why it did not pass.
    pub fn excuse(&self) -> Option<&Refusal> {
        match &self.outcome {
            Outcome::Unsupported(refusal) => Some(refusal),
            Outcome::Fail(_) => self.refusal.as_ref(),
            Outcome::Pass | Outcome::Limit(_) | Outcome::Skipped(_) => None,
        }
    }
}
