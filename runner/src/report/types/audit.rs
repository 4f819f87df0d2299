//! The report of `audit`.

use super::frame::Frame;
use super::suite::Unbuilt;
use crate::report::{ExitCode, Factor};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What `audit` found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Audit {
    /// Always [`FORMAT`](crate::report::FORMAT).
    pub format: u32,
    /// The user's own functions, tests included, by name.
    pub functions: Vec<AuditedFunction>,
    /// Each use of `assume_deterministic!`.
    pub assumptions: Vec<Assumption>,
    /// The selected Cargo targets that do not build for WebAssembly.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unbuilt: Vec<Unbuilt>,
    /// What ndwasm could not see, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// One of the user's functions, with all its closures and generic copies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AuditedFunction {
    /// Its path, which starts with its crate.
    pub name: String,
    /// Where it starts.
    pub file: Option<String>,
    /// Counted from one.
    pub line: Option<u32>,
    /// The factors that it can reach.
    pub reaches: Vec<Factor>,
    /// A shortest path to each of them.
    pub paths: BTreeMap<Factor, Route>,
    /// Whether it must be deterministic, by its attribute or by a pattern.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deterministic: bool,
    /// If so, a path to each factor that it reaches past the qualifier types and the declared inputs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub violations: BTreeMap<Factor, Route>,
}

/// A way from a function to a source of nondeterminism.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Route {
    /// A line in each of the user's functions on the way, outermost first.
    pub lines: Vec<Hop>,
    /// The function of std or of a dependency that they come to.
    pub source: String,
}

/// One line of a [`Route`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Hop {
    /// Where it is.
    #[serde(flatten)]
    pub frame: Frame,
    /// Whether it calls what it was handed, and the next function is only one that would fit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub assumed: bool,
}

/// A use of `assume_deterministic!`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Assumption {
    /// As the compiler was given it.
    pub file: String,
    /// Counted from one.
    pub line: u32,
    /// What its author wrote.
    pub reason: String,
}

impl Route {
    /// The better of two routes has no assumed hop, or else is shorter.
    pub(crate) fn cost(&self) -> (bool, usize) {
        (self.is_assumed(), self.lines.len())
    }

    pub(crate) fn is_assumed(&self) -> bool {
        self.lines.iter().any(|hop| hop.assumed)
    }
}
impl Audit {
    /// The exit code of `audit`.
    pub fn exit_code(&self) -> ExitCode {
        match &self.functions[..] {
            [] => ExitCode::NothingChecked,
            all if all.iter().any(|function| !function.violations.is_empty()) => ExitCode::Flaky,
            _ if self.unbuilt.iter().any(Unbuilt::is_fatal) => ExitCode::NothingChecked,
            _ => ExitCode::Success,
        }
    }
}
