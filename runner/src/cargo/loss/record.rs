//! The files that say what a build script or a crate lacks. They last as long as its build, so a warm call has them too.

use super::cause::Loss;
use super::ledger::Ledger;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(Default, Serialize, Deserialize)]
pub struct ScriptRecord {
    pub losses: Vec<Loss>,
    /// What the script did without of its own accord.
    pub skipped: Option<Loss>,
    /// The error, if the package does not build even without that code.
    pub failure: Option<String>,
}

impl ScriptRecord {
    /// The file of the script that has this `OUT_DIR`.
    pub fn path(output: &Path) -> PathBuf {
        ScriptRecord::path_in(&Ledger::beside(output))
    }

    fn path_in(ledger: &Ledger) -> PathBuf {
        ledger.directory.join("record")
    }

    pub fn read(output: &Path) -> ScriptRecord {
        let json = fs::read(ScriptRecord::path(output)).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }

    pub fn write(&self, ledger: &Ledger) -> io::Result<()> {
        fs::write(ScriptRecord::path_in(ledger), serde_json::to_vec(self)?)
    }
}

/// Lies beside each crate of the Linux target.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CrateRecord {
    pub package: String,
    pub losses: Vec<Loss>,
    /// Whether it asks for the C++ standard library. The crate `cc` always does for C++, which may not need it.
    pub links_cpp: bool,
    /// The files of the crates that it depends on.
    pub dependencies: Vec<PathBuf>,
}

impl CrateRecord {
    const EXTENSION: &str = "loss";

    /// `output` is any of the crate's files.
    pub fn read(output: &Path) -> Option<CrateRecord> {
        serde_json::from_slice(&fs::read(output.with_extension(CrateRecord::EXTENSION)).ok()?).ok()
    }

    pub fn write(&self, output: &Path) -> io::Result<()> {
        fs::write(output.with_extension(CrateRecord::EXTENSION), serde_json::to_vec(self)?)
    }
}
