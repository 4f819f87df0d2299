//! Every exit code, in one place.

use super::{Outcome, Report, RunReport, Verdict};

/// What ndwasm tells the shell. `run` passes on the guest's own code where it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExitCode {
    /// Nothing is wrong, or the replayed run passes.
    Success = 0,
    /// A test is flaky, the replayed run fails, `reduce` found no input that meets `--probability`, or a
    /// function that must be deterministic is not.
    Flaky = 1,
    /// Bad usage, a bad file, a failed build, or a fault of the host.
    Error = 2,
    /// A test fails in every world, or a run hit a limit.
    Fails = 3,
    /// Nothing could be checked, or the run needs something that the sandbox lacks.
    NothingChecked = 4,
    /// Under `runner`, a test is flaky, fails or hit a limit. It is libtest's code for a failure.
    TestsFailed = 101,
    /// Ctrl-C or `SIGTERM` ended the work early. A shell gives this for `SIGINT`.
    Interrupted = 130,
    /// Under `run`, the guest panicked, aborted or trapped. A shell gives this for `SIGABRT`.
    Aborted = 134,
}

impl Report {
    /// The exit code of `check` and `attribute`.
    pub fn exit_code(&self) -> ExitCode {
        if self.interrupted {
            return ExitCode::Interrupted;
        }
        match self
            .tests
            .iter()
            .map(|test| if test.accepted.is_some() || test.known { Verdict::Stable } else { test.verdict })
            .min()
        {
            Some(Verdict::Flaky) => ExitCode::Flaky,
            Some(Verdict::Fails | Verdict::Limit) => ExitCode::Fails,
            Some(Verdict::Stable | Verdict::Deterministic) => ExitCode::Success,
            // Whether anything could be checked is for `merge` to say.
            _ if self.shard.as_ref().is_some_and(|shard| shard.tests > 0) => ExitCode::Success,
            Some(Verdict::Unsupported | Verdict::Ignored) | None => ExitCode::NothingChecked,
        }
    }
}

impl RunReport {
    /// The exit code of `run` and `record`.
    pub(crate) fn own_exit_code(&self) -> u8 {
        match (self.guest_exit_code, self.outcome) {
            // A shell keeps one byte, and a failure must not turn into zero.
            (Some(code), Outcome::Fail) => (code as u8).max(1),
            (None, Outcome::Fail) => ExitCode::Aborted as u8,
            _ => self.exit_code() as u8,
        }
    }

    /// The exit code of `replay`.
    pub fn exit_code(&self) -> ExitCode {
        match self.outcome {
            Outcome::Pass => ExitCode::Success,
            Outcome::Fail => ExitCode::Flaky,
            Outcome::Limit => ExitCode::Fails,
            Outcome::Unsupported => ExitCode::NothingChecked,
        }
    }
}
