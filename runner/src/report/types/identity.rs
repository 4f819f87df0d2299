//! What tells one test from every other, and the names by which users know it.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A kind of Cargo target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// A benchmark, under `benches`.
    Bench,
    /// The unit tests of a binary.
    Bin,
    /// The doctests of the library.
    Doc,
    /// The unit tests of an example.
    Example,
    /// The unit tests of the library.
    Lib,
    /// An integration test, under `tests`.
    Test,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kind::Bench => "bench",
            Kind::Bin => "bin",
            Kind::Doc => "doc",
            Kind::Example => "example",
            Kind::Lib => "lib",
            Kind::Test => "test",
        })
    }
}

/// The identity of a test.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TestId {
    /// The Cargo package, if it is of one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// The kind of its Cargo target.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// The Cargo target's name, or the file's stem.
    pub module: String,
    /// Its name in the module.
    pub name: String,
}

impl TestId {
    /// The names of its module, from `it` to `shop::test/it`. Only the last is no other module's.
    pub(crate) fn module_names(&self) -> Vec<String> {
        let (module, package) = (&self.module, self.package.as_ref());
        let in_package = package.map(|package| format!("{package}::{module}"));
        let in_full = package.zip(self.kind).map(|(package, kind)| format!("{package}::{kind}/{module}"));
        [module.clone()].into_iter().chain(in_package).chain(in_full).collect()
    }

    /// The name that no other test has.
    pub(crate) fn in_full(&self) -> String {
        format!("{}::{}", self.module_names().pop().unwrap_or_default(), self.name)
    }

    /// The name of its module among JUnit's suites, as nextest has it.
    pub(crate) fn suite(&self) -> String {
        match (&self.package, self.kind) {
            (Some(package), Some(Kind::Lib)) => package.clone(),
            (Some(package), Some(Kind::Test)) => format!("{package}::{}", self.module),
            _ => self.module_names().pop().unwrap_or_default(),
        }
    }
}
