//! Lists and runs doctests for the host. rustdoc keeps no binary of them, so each question is a call of Cargo.

use crate::cargo::native::listed::NativeTest;
use crate::cargo::toolchain::Toolchain;
use crate::cargo::workspace::{Workspace, directory_of};
use crate::cargo::{CargoError, Request, TargetId};
use crate::report::Kind;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Enough to compile and link one doctest on a busy machine.
const LEAST_TIME_TO_BUILD: Duration = Duration::from_secs(60);

/// What libtest may print after a doctest's name.
const MODES: [&str; 4] = ["", " - should panic", " - compile", " - compile fail"];

/// The doctests of all selected packages. They are asked for together, since that decides their features.
pub struct NativeDoctests {
    toolchain: Toolchain,
    directory: PathBuf,
    words: Vec<OsString>,
    /// Each name, with whether it is ignored.
    all: BTreeMap<String, bool>,
    /// What a call may spend on compiling, before its doctest begins.
    pub time_to_build: Duration,
}

/// The doctests of one library.
pub struct NativeLibrary {
    pub doctests: Arc<NativeDoctests>,
    pub tests: Vec<NativeTest>,
}

/// Builds the selected libraries in `directory`, and lists their doctests.
pub fn list(
    workspace: &Workspace,
    request: &Request,
    toolchain: Toolchain,
    directory: PathBuf,
) -> Result<BTreeMap<TargetId, NativeLibrary>, CargoError> {
    let mut doctests = NativeDoctests {
        toolchain,
        directory,
        words: request.cargo_words(),
        all: BTreeMap::new(),
        time_to_build: LEAST_TIME_TO_BUILD,
    };
    let start = Instant::now();
    let (all, ignored) = (doctests.names(&[])?, doctests.names(&["--ignored"])?);
    // Listing compiles the merged doctests, and so does each later call.
    doctests.time_to_build += start.elapsed();
    doctests.all = all.into_iter().map(|name| (name.clone(), ignored.contains(&name))).collect();

    // A name begins with its file's path from the workspace, which leads through its package's directory.
    let (doctests, mut libraries) = (Arc::new(doctests), BTreeMap::new());
    for (name, is_ignored) in &doctests.all {
        let file = workspace.root().join(name.split(" - ").next().unwrap_or_default());
        let holders = workspace.members().iter().filter(|member| file.starts_with(directory_of(member)));
        let Some(member) = holders.max_by_key(|member| directory_of(member)) else { continue };
        let mut targets = workspace.targets().map(|(target, _)| target);
        if let Some(target) = targets.find(|it| it.kind == Kind::Doc && member.name == it.package) {
            let empty = || NativeLibrary { doctests: Arc::clone(&doctests), tests: Vec::new() };
            libraries
                .entry(target)
                .or_insert_with(empty)
                .tests
                .push(NativeTest { name: name.clone(), is_ignored: *is_ignored });
        }
    }
    Ok(libraries)
}

impl NativeDoctests {
    fn cargo(&self) -> Command {
        let mut cargo = self.toolchain.cargo();
        cargo.args(&self.words).args([
            "--target",
            self.toolchain.host(),
            "--no-fail-fast",
            "--color=never",
            "--",
        ]);
        cargo.env("CARGO_TARGET_DIR", &self.directory).env("CARGO_BUILD_BUILD_DIR", &self.directory);
        cargo.stdin(Stdio::null());
        cargo
    }

    fn names(&self, options: &[&str]) -> Result<BTreeSet<String>, CargoError> {
        let output = self.cargo().arg("--list").args(options).output();
        let output = output.map_err(|error| CargoError::Missing("cargo", error))?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            let error = said.lines().find(|line| line.starts_with("error")).unwrap_or("Cargo failed");
            return Err(CargoError::Cargo(format!("natively, {error}")));
        }
        let listing = String::from_utf8_lossy(&output.stdout);
        Ok(listing.lines().filter_map(|line| line.strip_suffix(": test")).map(str::to_owned).collect())
    }

    /// The command that runs one doctest. `None` if the host lacks that.
    pub fn command(&self, name: &str) -> Option<Command> {
        self.all.get(name)?;
        let mut cargo = self.cargo();
        cargo.args(selecting(name, self.all.keys())).arg("--format=pretty").stderr(Stdio::null());
        Some(cargo)
    }
}

/// The arguments that select `name` among `all`. rustdoc splits each at white space, so no filter can hold a whole name.
/// Its last word is the filter, and each other test that has that too is skipped by a word of its own.
fn selecting<'a>(name: &'a str, all: impl Iterator<Item = &'a String>) -> Vec<String> {
    let filter = name.split_whitespace().next_back().unwrap_or_default();
    let others = all.filter(|other| other.contains(filter));
    let skipped = others.filter_map(|other| other.split_whitespace().find(|word| !name.contains(word)));
    let skipped = BTreeSet::from_iter(skipped).into_iter().map(|word| format!("--skip={word}"));
    skipped.chain([filter.to_owned()]).collect()
}

/// Whether the output of [`NativeDoctests::command`] says that this doctest has passed.
pub fn has_passed(output: &str, name: &str) -> bool {
    output.lines().any(|line| MODES.iter().any(|mode| line == format!("test {name}{mode} ... ok")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_doctest_is_selected_by_single_words() {
        let all = ["a.rs - f (line 12)", "a.rs - g (line 112)", "b.rs - f (line 12)", "a.rs - f (line 3)"];
        let all = all.map(str::to_owned);
        assert_eq!(selecting(&all[0], all.iter()), ["--skip=b.rs", "--skip=g", "12)"]);
    }
}
