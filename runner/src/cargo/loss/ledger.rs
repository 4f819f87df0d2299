//! The files through which the wrapper of a build script and the C tools that the script starts talk to each other.
//!
//! The compiler notes each call that fails. The wrapper excuses some, and in the script's next attempt those succeed.

use super::Cause;
use ndwasm_model::Triple;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Names the ledger's directory while a build script runs.
pub(super) const VARIABLE: &str = "NDWASM_LEDGER";
const FAILED: &str = "failed";
pub(super) const EXCUSED: &str = "excused";
/// Has a file for the options of each library that has been excused in part, and is not yet archived.
const OPEN: &str = "open";

/// A call of the C compiler that failed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailedCall {
    pub source: PathBuf,
    /// A digest of its options, which all files of one library share.
    pub options: String,
    /// Whether it was to make an object, as opposed to a program or an answer.
    pub compiles: bool,
    pub cause: Cause,
    pub was_excused: bool,
}

/// The `OUT_DIR` of the build script that is to run, if it runs for the Linux target.
pub fn output_directory() -> Option<PathBuf> {
    let is_for_linux = std::env::var("TARGET").is_ok_and(|it| it == Triple::Linux.name());
    std::env::var_os("OUT_DIR").map(PathBuf::from).filter(|_| is_for_linux)
}

pub struct Ledger {
    pub(super) directory: PathBuf,
}

impl Ledger {
    /// The one of the build script that has this `OUT_DIR`.
    pub(super) fn beside(output: &Path) -> Ledger {
        Ledger { directory: output.with_file_name("ndwasm-ledger") }
    }

    /// The one of the build script that started this process.
    pub fn inherited() -> Option<Ledger> {
        Some(Ledger { directory: std::env::var_os(VARIABLE)?.into() })
    }

    /// Forgets the calls of the last attempt, and gives the ledger to the next.
    pub(super) fn begin_attempt(&self, script: &mut Command) -> io::Result<()> {
        script.env(VARIABLE, &self.directory);
        self.end_library();
        fs::create_dir_all(&self.directory).and_then(|()| fs::write(self.directory.join(FAILED), ""))
    }

    /// Compilers run side by side, so each line is added in one write.
    fn append(&self, name: &str, call: &FailedCall) -> io::Result<()> {
        let line = serde_json::to_string(call)? + "\n";
        File::options().append(true).create(true).open(self.directory.join(name))?.write_all(line.as_bytes())
    }

    fn read(&self, name: &str) -> Vec<FailedCall> {
        let lines = fs::read_to_string(self.directory.join(name)).unwrap_or_default();
        lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub(super) fn failed(&self) -> Vec<FailedCall> {
        self.read(FAILED)
    }

    pub(super) fn excuse(&self, call: &FailedCall) -> io::Result<()> {
        self.append(EXCUSED, call)
    }

    /// Notes a call that failed, and says whether it is excused.
    ///
    /// The excuse for one file covers the rest of its library, or the script would need an attempt for each. A probe has
    /// other options or comes after the library is archived, and so still fails.
    pub fn report(&self, mut call: FailedCall) -> io::Result<bool> {
        let open = self.directory.join(OPEN).join(&call.options);
        let is_same = |it: &FailedCall| it.source == call.source && it.options == call.options;
        call.was_excused = (call.compiles && open.exists()) || self.read(EXCUSED).iter().any(is_same);
        if call.was_excused && call.compiles {
            fs::create_dir_all(self.directory.join(OPEN)).and_then(|()| fs::write(open, ""))?;
        }
        self.append(FAILED, &call).map(|()| call.was_excused)
    }

    /// Notes that the script has archived its objects.
    pub fn end_library(&self) {
        _ = fs::remove_dir_all(self.directory.join(OPEN));
    }
}
