//! A package's tests as nextest builds and lists them for the host.

use crate::list::Package;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::process::Command;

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

fn nextest(subcommand: &str, package: &Package, directory: &Path) -> Command {
    let mut command = Command::new("cargo");
    command.args(["nextest", subcommand, package.targets]).args(package.features).current_dir(directory);
    command.env("CARGO_TARGET_DIR", directory.with_file_name("native"));
    command.env("CARGO_PROFILE_DEV_DEBUG", "0").env("CARGO_INCREMENTAL", "0");
    command
}

/// Those that are not ignored.
pub fn tests(package: &Package, directory: &Path) -> io::Result<Vec<NativeTest>> {
    let output = nextest("list", package, directory).arg("--message-format=json").output()?;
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
    pub fn passes(&self, package: &Package, directory: &Path) -> io::Result<bool> {
        let filter = format!("binary_id(={}) & test(={})", self.binary_id, self.name);
        Ok(nextest("run", package, directory).args(["-E", &filter]).output()?.status.success())
    }
}
