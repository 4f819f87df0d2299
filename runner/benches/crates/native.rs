//! A package's tests as nextest builds and lists them for the host.

use crate::commands::Commands;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::io;

pub struct NativeTest {
    /// The name and the kind of its Cargo target.
    pub target: String,
    pub kind: String,
    pub name: String,
    binary_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Listing {
    rust_suites: BTreeMap<String, Suite>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Suite {
    binary_name: String,
    kind: String,
    testcases: BTreeMap<String, Case>,
}

#[derive(Deserialize)]
struct Case {
    ignored: bool,
}

/// Those that are not ignored.
pub fn tests(commands: &Commands) -> io::Result<Vec<NativeTest>> {
    let output = commands.nextest(&["list", "--message-format=json"]).output()?;
    let listing: Listing = crate::json::parse(&output)?;
    let mut tests = Vec::new();
    for (binary_id, suite) in listing.rust_suites {
        let names = suite.testcases.into_iter().filter(|(_, case)| !case.ignored);
        tests.extend(names.map(|(name, _)| NativeTest {
            target: suite.binary_name.clone(),
            kind: suite.kind.clone(),
            name,
            binary_id: binary_id.clone(),
        }));
    }
    Ok(tests)
}

impl NativeTest {
    /// Runs it outside any sandbox.
    pub fn passes(&self, commands: &Commands) -> io::Result<bool> {
        let filter = format!("binary_id(={}) & test(={})", self.binary_id, self.name);
        Ok(commands.nextest(&["run", "-E", &filter]).output()?.status.success())
    }
}
