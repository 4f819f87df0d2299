//! The result of one run, from `replay` or `run`.

use super::cause::Turn;
use super::frame::Frame;
use crate::report::Factor;
use serde::{Deserialize, Serialize};

/// What happened in one world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RunReport {
    /// Always [`FORMAT`](crate::report::FORMAT).
    pub format: u32,
    /// How the run ended.
    pub outcome: Outcome,
    /// The end of its chain of step digests, in hex.
    pub digest: String,
    /// The Cargo target's name, or the file's stem.
    pub module: String,
    /// The test's name.
    pub name: String,
    /// The code with which the guest exited, if it did.
    #[serde(rename = "exit_code", default, skip_serializing_if = "Option::is_none")]
    pub guest_exit_code: Option<i32>,
    /// The failure, the limit, or what is unsupported.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Where the guest was when it trapped or was stopped, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Frame>,
    /// In a deadlock or a hang, where each thread and task waits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked: Vec<Turn>,
    /// The deviations that answered a choice, in words.
    pub deviations: Vec<String>,
    /// The deviations of the token that answered none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unreached: Vec<String>,
    /// With `--trace`: the choices, in order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<Vec<TracedChoice>>,
    /// With `--strace`: the first 10,000 system calls and the last 10,000, in order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strace: Option<Vec<SystemCall>>,
    /// From `replay`: the first 1,000 values that it observed. A harness's pool is there only when it has changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub observed: Vec<ObservedValue>,
    /// With `--verify`: at how many steps a second run had the same memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verified: Option<usize>,
    /// Bytes that are not UTF-8 are written as `\xNN`.
    pub stdout: String,
    /// As `stdout`.
    pub stderr: String,
    /// Warnings, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// It passed.
    Pass,
    /// It failed.
    Fail,
    /// It hit a limit.
    Limit,
    /// It needs something that the sandbox lacks.
    Unsupported,
}

/// One choice of a traced run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TracedChoice {
    /// The factor that it belongs to.
    pub factor: Factor,
    /// The answer, in words.
    pub answer: String,
    /// Whether that is not the baseline's answer.
    pub deviates: bool,
    /// The innermost frame in the user's own code.
    #[serde(flatten)]
    pub frame: Frame,
    /// The user's frames that have led there, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<Frame>,
}

/// One line of `--strace`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SystemCall {
    /// The virtual time since the run began, in nanoseconds.
    pub time_ns: u64,
    /// The child process that made it, unless that is the test's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub process: Option<String>,
    /// The thread of that process.
    pub thread: String,
    /// Its name and arguments in words, which may change between versions. For a handler, the signal.
    pub call: String,
    /// How far it has come.
    pub state: CallState,
    /// Its result or its error in words, once it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    /// How many lines were left out before this one.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub left_out: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// How far a system call has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CallState {
    /// It has ended without a wait.
    Returned,
    /// It has begun to wait.
    Blocked,
    /// It has ended after a wait.
    Resumed,
    /// It is no call: the thread begins a signal's handler.
    Handler,
}

/// One value that a run observed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ObservedValue {
    /// How many steps come before it. For a harness these are its own steps.
    pub step: usize,
    /// The name that the test gave it or, for a harness, that of the action or the slot.
    pub name: String,
    /// The value in words.
    pub value: String,
}

impl ObservedValue {
    pub(crate) const MOST: usize = 1_000;
}
