//! Every exit code, in one place.

use super::{Outcome, Report, RunReport, Unbuilt, Verdict};

/// What ndwasm tells the shell. `run` passes on the guest's own code where it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExitCode {
    /// Nothing is wrong, or the replayed run passes.
    Success = 0,
    /// A test is flaky, the replayed run fails, `reduce` found no input that meets `--probability`, or a
    /// function that must be deterministic is not.
    Flaky = 1,
    /// Bad usage, a bad file, a fault of Cargo or the compiler, or a fault of the host.
    Error = 2,
    /// A test fails in every world, or a run hit a limit.
    Fails = 3,
    /// Something selected could not be checked: a target does not build, the share is below `--min-checked`, or
    /// no test got a verdict. Or the replayed run needs something that the sandbox lacks.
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
        let has = |verdicts: &[Verdict]| {
            self.tests.iter().any(|test| test.is_fatal() && verdicts.contains(&test.verdict))
        };
        // Whether anything could be checked is for `merge` to say.
        let is_part = self.shard.as_ref().is_some_and(|shard| shard.tests > 0);
        let has_checked = is_part
            || self.tests.iter().any(|test| !matches!(test.verdict, Verdict::Unsupported | Verdict::Ignored));
        if has(&[Verdict::Flaky]) {
            ExitCode::Flaky
        } else if has(&[Verdict::Fails, Verdict::Limit]) {
            ExitCode::Fails
        } else if !has_checked || self.unbuilt.iter().any(Unbuilt::is_fatal) || self.shortfall().is_some() {
            ExitCode::NothingChecked
        } else {
            ExitCode::Success
        }
    }
}

impl Unbuilt {
    /// Whether it fails the call.
    pub(crate) fn is_fatal(&self) -> bool {
        self.accepted.is_none()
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
