//! Why a test is flaky, and where.

use super::frame::Frame;
use super::likelihood::Likelihood;
use super::run_diff::{Shrinking, Side};
use crate::report::Factor;
use serde::{Deserialize, Serialize};

/// A smallest set of deviations that changes the baseline's result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Cause {
    /// The factors that deviate.
    pub factors: Vec<Factor>,
    /// What happens, in one line.
    pub summary: String,
    /// One for each deviation and, for a race, one for its other side. Of more than six switches between threads only
    /// the last are here, after the line that fails.
    pub sites: Vec<Site>,
    /// The other tests that it needs.
    pub tests: Vec<String>,
    /// The token of the world that fails or, where both pass, of the one that deviates.
    pub failing: String,
    /// The token of the world that passes or, where both do, of the baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passing: Option<String>,
    /// Whether the baseline is the world that fails.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub baseline_fails: bool,
    /// Where the result tips over: "fails once paused for 100 ms".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub margin: Option<String>,
    /// If it fails because a thread or some traffic is held up: the longest such delay, in nanoseconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delay_ns: Option<u64>,
    /// How the failing world fails.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// Where it panics or traps, as `file:line:column`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// What the sandbox refused the failing world on the way. Natively it would not have been.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refused: Option<String>,
    /// Where both worlds pass: the first step that differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<Step>,
    /// For a race or another test: who did what, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub timeline: Vec<Turn>,
    /// In a deadlock or a hang, where each thread is.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked: Vec<Turn>,
    /// From `explore`: the reduced sequence, one string a step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<String>,
    /// The action of that sequence which is to blame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    /// The sequence as a `#[test]` in Rust.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// With `--probability`: how often the sequence shows its bug.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probability: Option<Likelihood>,
    /// A rough guess, to rank causes by: real runs meet it about once in ten to the power of this.
    #[serde(default)]
    pub rarity: u32,
    /// The baseline's run and the deviating one, from where they part.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sides: Vec<Side>,
    /// How it was reduced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shrinking: Option<Shrinking>,
    /// What to try.
    pub advice: String,
    /// The command that runs the `failing` world again.
    pub replay: String,
}

/// Where a deviation enters the user's code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Site {
    /// The deviation's factor.
    pub factor: Factor,
    /// The innermost frame in the user's own code, but for helpers and wrappers.
    #[serde(flatten)]
    pub frame: Frame,
    /// What happens there.
    pub label: String,
    /// The text of the line, if the file could be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Where the async task that it is in was spawned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spawned_at: Option<Frame>,
    /// All frames, innermost first.
    pub stack: Vec<Frame>,
}

/// One act of one thread.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Turn {
    /// Its process, as `child N (program)` in the order of starting, unless that is the test's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub process: Option<String>,
    /// `test`, a program's `main`, `thread N` in its process's order of spawning, or the other test's name. In a
    /// deadlock, an async task is `a task`.
    pub thread: String,
    /// The first 15 bytes of the name that a spawned thread was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thread_name: Option<String>,
    /// What it did, in words.
    pub action: String,
    /// In a deadlock, the pipe, socket, file lock, child or signal that it waits for, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waits_for: Option<String>,
    /// The innermost frame in the user's own code.
    #[serde(flatten)]
    pub frame: Frame,
}

/// The first step at which two passing worlds differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Step {
    /// How many steps come before it.
    pub index: usize,
    /// An observed value's name, `stdout`, `stderr`, or a file's path.
    pub name: String,
    /// For an observed value, the way from its name to the first part that differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// For a stream, the line, counted from one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// How the two differ.
    pub qualifier: Qualifier,
    /// From the baseline's value to the deviating world's, as the lines of a unified diff.
    pub diff: Vec<String>,
}

/// How two values differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Qualifier {
    /// Only in order.
    #[serde(rename = "order-nondet")]
    OrderNonDet,
    /// In value.
    #[serde(rename = "nondet")]
    NonDet,
}

impl Turn {
    /// The thread in words, with its process and its name.
    pub(crate) fn who(&self) -> String {
        let name = self.thread_name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        match &self.process {
            Some(process) if self.thread == "main" => process.clone(),
            Some(process) => format!("{} of {process}", self.thread.clone() + &name),
            None => self.thread.clone() + &name,
        }
    }
}

impl Cause {
    /// The file and line of each site.
    pub(crate) fn places(&self) -> Vec<(Option<String>, Option<u32>)> {
        self.sites.iter().map(|site| (site.frame.file.clone(), site.frame.line)).collect()
    }
}
