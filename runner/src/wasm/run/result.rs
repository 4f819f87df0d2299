//! What a run yields, and how it can be watched.

use super::refusal::Refusal;
use crate::wasm::kernel::console::Stream;
use crate::wasm::kernel::fs::changes::Change;
use crate::wasm::kernel::limits::Limit;
use crate::wasm::kernel::trace::access_log::Access;
use crate::wasm::kernel::trace::access_set::AccessSet;
use crate::wasm::kernel::trace::coverage::BlockCoverage;
use crate::wasm::module::symbols::CodeAddress;
use crate::wasm::runtimes::sdk::values::{HarnessRun, Observed, Values};
use ndwasm_model::{Asked, Deviation, Profile, Trace, World};
use std::fmt;
use std::sync::mpsc::SyncSender;

/// What to report of a run besides its result. Watching never changes the run.
#[derive(Clone, Default)]
pub struct Recorders {
    pub trace: Trace,
    /// Digest the guest's memory after each write to a stream, and at the end.
    pub memory: bool,
    /// Fill [`Run::access_set`], and [`Run::access_log`].
    pub access_set: bool,
    pub access_log: bool,
    pub values: Values,
    /// The one exception: the real clock and the mounted directories answer, and add to the world.
    pub is_real: bool,
    /// Gets the guest's output as it is written.
    pub echo: Option<LiveOutput>,
}

/// Where output goes while the run is under way.
pub type LiveOutput = SyncSender<(Stream, Vec<u8>)>;

/// A traced choice, and the calls that led to it.
#[derive(Clone, Debug)]
pub struct Traced {
    pub asked: Asked,
    pub stack: Vec<CodeAddress>,
    /// The step of a harness in which it was made.
    pub step: Option<usize>,
}

/// The result of running one test in one world.
#[derive(Clone, Debug)]
pub struct Run {
    pub outcome: Outcome,
    /// The first thing that the sandbox could not give it. The run may have gone on, and even passed.
    pub refusal: Option<Refusal>,
    /// The time that it takes an ordinary core, as its own counts give it.
    pub work: std::time::Duration,
    /// The code with which it passed or failed, if it exited with one.
    pub exit_code: Option<i32>,
    /// The deviations that answered a choice, in the order in which they first did.
    pub consumed: World,
    pub profile: Profile,
    pub observed: Vec<Observed>,
    pub played: HarnessRun,
    pub coverage: BlockCoverage,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// What the guest changed under its mounts, sorted by path.
    pub changes: Vec<(String, Change)>,
    /// Where the guest was when it trapped or was stopped.
    pub stack: Vec<CodeAddress>,
    /// Whether a spawned thread panicked, and was left as it was for want of unwinding.
    pub lost_thread: bool,
    /// The outcome is then that thread's panic. This is how the test's own thread failed after it, if it did.
    pub own_failure: Option<Failure>,
    /// In a deadlock, each thread and where it is blocked.
    pub blocked: Vec<(usize, Vec<CodeAddress>)>,
    /// The switches that a schedule by priorities made, as deviations of their own.
    pub explicit_switches: Vec<Deviation>,
    pub access_set: AccessSet,
    pub access_log: Vec<Access>,
    pub traced: Vec<Traced>,
    pub memory_digests: Vec<blake3::Hash>,
    /// Set if secrets were masked in it.
    pub unmasked_digest: Option<blake3::Hash>,
    /// The real time that it waited for its code for threads.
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

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Pass,
    Fail(Failure),
    Limit(Limit),
    /// A refusal left open whether it passes or fails.
    Unsupported(Refusal),
    /// It skipped itself, for this reason or for none.
    Skipped(String),
}

impl Outcome {
    /// Where it panics.
    pub fn location(&self) -> Option<&str> {
        if let Outcome::Fail(failure) = self { failure.location() } else { None }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Outcome::Pass => f.write_str("it passes"),
            Outcome::Fail(failure) => failure.fmt(f),
            Outcome::Limit(limit) => limit.fmt(f),
            Outcome::Unsupported(refusal) => refusal.fmt(f),
            Outcome::Skipped(reason) if reason.is_empty() => f.write_str("it skips itself"),
            Outcome::Skipped(reason) => write!(f, "it skips itself: {reason}"),
        }
    }
}

/// How a run failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Panic {
        location: String,
        message: String,
    },
    /// A `#[should_panic]` test panicked with another message.
    OtherPanic {
        location: String,
        message: String,
        expected: String,
    },
    /// A `#[should_panic]` test returned.
    NoPanic,
    /// A test returned an `Err` or a failing exit code, and printed this.
    Returned(String),
    Exit(i32),
    /// With the last line that it printed, which often says why.
    Abort(String),
    Trap(String),
    Deadlock,
}

impl Failure {
    /// Whether both are one kind of failure at one place. Their messages may differ.
    pub fn is_like(&self, other: &Failure) -> bool {
        use Failure::{Abort, OtherPanic, Panic, Returned};
        match (self, other) {
            (Panic { location: one, .. }, Panic { location: other, .. })
            | (OtherPanic { location: one, .. }, OtherPanic { location: other, .. }) => one == other,
            (Returned(_), Returned(_)) | (Abort(_), Abort(_)) => true,
            _ => self == other,
        }
    }

    /// Where the guest says that it panicked, as `file:line:column`.
    pub fn location(&self) -> Option<&str> {
        match self {
            Failure::Panic { location, .. } | Failure::OtherPanic { location, .. } => {
                Some(location.as_str()).filter(|location| !location.is_empty())
            }
            _ => None,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::Panic { message, .. } => f.write_str(message),
            Failure::OtherPanic { message, expected, .. } => {
                write!(f, "the panic's message lacks {expected:?}: {message}")
            }
            Failure::NoPanic => f.write_str("it should panic, and did not"),
            Failure::Returned(text) if text.is_empty() => f.write_str("it returned a failure"),
            Failure::Returned(text) | Failure::Trap(text) => f.write_str(text),
            Failure::Deadlock => f.write_str("deadlock: every thread is blocked"),
            Failure::Exit(code) => write!(f, "exit code {code}"),
            Failure::Abort(text) if text.is_empty() => f.write_str("it aborted"),
            Failure::Abort(text) => write!(f, "it aborted: {text}"),
        }
    }
}

/// A fault of the host during a run. It says nothing about the test.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "ndwasm could not finish a run, through no fault of the test: {0}\nhelp: free some memory or lower `--jobs`, and try again"
)]
pub struct HostError(pub String);

impl HostError {
    pub fn interrupted() -> HostError {
        HostError("it was interrupted".to_owned())
    }

    pub fn two_results() -> HostError {
        HostError("a world gave two results; did a mounted file change?".to_owned())
    }
}
