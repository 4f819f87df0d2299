//! What a session tells its caller while it works. The result itself is returned, and is no event.

use crate::report::{Milestone, TestId, TestReport};
use crate::wasm::Stream;
use std::path::Path;
use std::time::Duration;

/// Something that a user may want to see at once.
pub enum SessionEvent<'a> {
    /// A module is being compiled, or read from the cache.
    ModuleLoading {
        name: &'a str,
    },
    /// Its tests are being run once each, to see which could disturb which.
    ModulePairing {
        name: &'a str,
    },
    /// From now on an interruption leaves something to report, so the caller should let the session wind up.
    Interruptible,
    /// This many tests are about to be checked, in parallel.
    TestsStarted {
        count: usize,
    },
    /// A test has its verdict. One that is ignored, or has waited for a slow test, has no timing.
    TestFinished {
        test: &'a TestReport,
        timing: Option<Timing>,
        /// Whether it has a finding that is not accepted.
        is_news: bool,
    },
    /// A worker has taken up this test.
    TurnBegan {
        test: &'a TestId,
    },
    /// The tests that are left are now expected to take this long.
    TimeLeft(Duration),
    /// This many tests are not checked again, since their stored results still hold.
    ResultsRecalled {
        count: usize,
    },
    /// The exploration of a harness has advanced.
    SequencesTried {
        harness: &'a str,
        done: u64,
        planned: u64,
        discoveries: usize,
    },
    /// `reduce` is looking for the bug in the whole input.
    ReductionStarted,
    /// A smaller input has been saved.
    InputReduced(Milestone),
    /// The checking, exploring or reducing is over.
    Finished,
    /// A guest that is run once has written these bytes. Its secrets are already masked.
    GuestOutput {
        stream: Stream,
        bytes: &'a [u8],
    },
    /// That run is over.
    GuestEnded,
    /// Worlds were added to the file of regressions.
    RegressionsSaved {
        count: usize,
        path: &'a Path,
    },
    Warning(&'a str),
}

/// The real time that a test took. It differs from call to call, so it is no part of the report.
pub struct Timing {
    pub total: Duration,
    /// That of the worlds after the baseline, summed over all workers.
    pub sampling: Duration,
}

/// Receives events, from any worker.
pub trait EventSink: Sync {
    fn receive(&self, event: SessionEvent);
}
