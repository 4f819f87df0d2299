//! How a run ended, and how it failed.

use super::refusal::Refusal;
use ndwasm_kernel::Limit;
use std::fmt;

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
    /// It went on far longer than in a world in which it ends.
    Hang,
    /// A `compile_fail` doctest compiled.
    Compiles,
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
            Failure::Compiles => f.write_str("it is marked `compile_fail`, and compiles"),
            Failure::NoPanic => f.write_str("it should panic, and did not"),
            Failure::Returned(text) if text.is_empty() => f.write_str("it returned a failure"),
            Failure::Returned(text) | Failure::Trap(text) => f.write_str(text),
            Failure::Deadlock => f.write_str("deadlock: every thread is blocked"),
            Failure::Hang => {
                f.write_str("it hangs: threads keep running, far longer than in a world where it ends")
            }
            Failure::Exit(code) => write!(f, "exit code {code}"),
            Failure::Abort(text) if text.is_empty() => f.write_str("it aborted"),
            Failure::Abort(text) => write!(f, "it aborted: {text}"),
        }
    }
}
