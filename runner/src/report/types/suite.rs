//! The report of a set of tests, and that of each test in it.

use super::cause::{Cause, Turn};
use super::coverage::{Coverage, Since};
use super::exploration::Exploration;
use super::frame::Frame;
use super::identity::Kind;
use super::shard::Shard;
use super::verdict::Verdict;
use crate::report::text::inline;
use crate::report::{Factor, TestId};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

/// The version of the JSON.
pub const FORMAT: u32 = 1;

/// What `check`, `attribute` or `explore` found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Report {
    /// Always [`FORMAT`].
    pub format: u32,
    /// By module, then by name.
    pub tests: Vec<TestReport>,
    /// The selected Cargo targets that do not build for WebAssembly.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unbuilt: Vec<Unbuilt>,
    /// The selected tests that an interruption left without a verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unfinished: Vec<TestId>,
    /// The selected tests that the source has for the host, and that `cfg` leaves out of the WebAssembly build.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub native_only: Vec<TestId>,
    /// From `--min-checked`: the percentage of the selected tests that must have been checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_checked: Option<f64>,
    /// Whether the tests are a Cargo package's. Its doctests are checked only under `--doc`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_cargo: bool,
    /// Where the files of its sites lie in their git repository, unless that is at its top.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// With `--partition`: which part of the work this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Whether Ctrl-C ended the work early. The tests that were not finished are in `unfinished`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
    /// What ndwasm could not see or do, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// A Cargo target that was left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Unbuilt {
    /// The package that it belongs to.
    pub package: String,
    /// The kind of target. Older reports lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// The target's name.
    pub module: String,
    /// Its first source file, from the workspace's directory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// How many functions of its source are marked as tests. Macros and `cfg` can make the true number another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests_in_source: Option<u64>,
    /// Whether its tests are listed among the others, as a doctest is and as `--confirm-native` has them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub listed: bool,
    /// The reason that `ndwasm.toml` gives for living without it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<String>,
    /// Its first error, or the dependency that does not build and the chain that brings it in.
    pub reason: String,
}

/// What was found about one test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TestReport {
    /// The Cargo package, if ndwasm built the test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// The kind of its Cargo target. Package, kind, module and name together identify a test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// The Cargo target's name, or the file's stem.
    pub module: String,
    /// A command is one test named `main`.
    pub name: String,
    /// If it has a finding: where it is declared or, without that, its module's file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declared: Option<Frame>,
    /// Whether another test of the report has the same module and name.
    #[serde(skip)]
    pub(crate) has_namesake: bool,
    /// The result in one word.
    pub verdict: Verdict,
    /// The reason that `ndwasm.toml` gives for living with this flake.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<String>,
    /// Whether the report of `--baseline` has this finding too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub known: bool,
    /// The sampled worlds that were run, the baseline included, and none that was spent on explaining.
    pub runs: u64,
    /// Whether `--budget` or Ctrl-C ended the sampling.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_short: bool,
    /// What is known about each factor that was varied.
    pub factors: BTreeMap<Factor, Sensitivity>,
    /// From `attribute`: how each factor did alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rates: Option<BTreeMap<Factor, Rate>>,
    /// Empty unless it is flaky, or is a harness that fails.
    pub causes: Vec<Cause>,
    /// From `explore`: what was tried, and what it suggests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exploration: Option<Exploration>,
    /// From `--since`, if it fails or is flaky: whether a change can be to blame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Since>,
    /// From `--coverage`: how alike its worlds are in the code that they run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// The failure, the limit, what is unsupported, or why the test is ignored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What the sandbox refused a test that passes all the same. It may have skipped part of itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refused: Option<String>,
    /// The run that failed, hit the limit or was unsupported.
    #[serde(flatten)]
    pub incident: Option<Incident>,
}

/// A factor's part in a test's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Sensitivity {
    /// The test never met it.
    Untouched,
    /// The test met it, and it is in no cause.
    Stable,
    /// It is in a cause.
    Sensitive,
}

/// A share of ndwasm's worlds, which aim at rare cases. It is not a share of real runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Rate {
    /// The baseline, and the worlds in which only this factor deviated.
    pub runs: u64,
    /// How many of them disagreed with the baseline.
    pub disagreed: u64,
}

/// A run that did not pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Incident {
    /// Names the run.
    pub token: String,
    /// The command that runs it again.
    pub replay: String,
    /// The factors that deviate in it. If there are any, the baseline did not end so.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deviating: Vec<Factor>,
    /// The other tests that ran before it, or beside it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_tests: Vec<String>,
    /// Where it panicked, as `file:line:column`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// Where it was when it ended, innermost first.
    pub stack: Vec<Frame>,
    /// In a deadlock, where each thread is blocked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked: Vec<Turn>,
    /// The end of its standard output.
    pub stdout: String,
    /// The end of its standard error.
    pub stderr: String,
}

impl Report {
    pub(crate) fn of(tests: Vec<TestReport>) -> Report {
        Report {
            format: FORMAT,
            tests,
            unbuilt: Vec::new(),
            unfinished: Vec::new(),
            native_only: Vec::new(),
            min_checked: None,
            from_cargo: false,
            interrupted: false,
            folder: None,
            shard: None,
            notes: Vec::new(),
        }
    }
}

impl TestReport {
    /// The `reason` of a test that only the native build has.
    pub(crate) const REMOVED: &str = "`cfg` removes it from the WebAssembly build";

    /// Whether what was found about it fails the call.
    pub(crate) fn is_fatal(&self) -> bool {
        matches!(self.verdict, Verdict::Flaky | Verdict::Fails | Verdict::Limit)
            && self.accepted.is_none()
            && !self.known
    }

    pub(crate) fn blank(id: &TestId, verdict: Verdict) -> TestReport {
        let TestId { package, kind, module, name } = id.clone();
        TestReport {
            package,
            kind,
            module,
            name,
            declared: None,
            has_namesake: false,
            verdict,
            accepted: None,
            known: false,
            runs: 0,
            cut_short: false,
            factors: BTreeMap::new(),
            rates: None,
            causes: Vec::new(),
            exploration: None,
            since: None,
            coverage: None,
            reason: None,
            refused: None,
            incident: None,
        }
    }
}
impl TestReport {
    /// Its identity.
    pub fn id(&self) -> TestId {
        TestId {
            package: self.package.clone(),
            kind: self.kind,
            module: self.module.clone(),
            name: self.name.clone(),
        }
    }
}

impl Unbuilt {
    /// The identity that stands for all its tests, where a format needs one.
    pub(crate) fn id(&self) -> TestId {
        TestId {
            package: Some(self.package.clone()),
            kind: self.kind,
            module: self.module.clone(),
            name: "(build)".to_owned(),
        }
    }
}

impl Report {
    /// Marks the tests that need their full names.
    pub(crate) fn find_namesakes(&mut self) {
        let mut counts: HashMap<_, usize> = HashMap::new();
        let key = |test: &TestReport| (test.module.clone(), test.name.clone());
        self.tests.iter().for_each(|test| *counts.entry(key(test)).or_default() += 1);
        self.tests.iter_mut().for_each(|test| test.has_namesake = counts[&key(test)] > 1);
    }
}

impl TestReport {
    /// Its name as it is shown: with its package and kind only if another test has the same short name.
    pub(crate) fn full_name(&self) -> String {
        inline(&if self.has_namesake {
            self.id().in_full()
        } else {
            format!("{}::{}", self.module, self.name)
        })
    }
}
