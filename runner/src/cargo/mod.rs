//! From a Cargo package to guests.
//!
//! Cargo never builds the user's own manifests. It builds a shadow of the workspace, in which we may
//! change dependencies and the lock file, with ndwasm between it and rustc.

mod build;
mod census;
mod invocation;
mod manifest;
pub mod native;
mod native_only;
mod shadow;
mod test_environment;
pub mod toolchain;
mod workaround;
mod workspace;
pub mod wrapper;

pub use build::build;
pub use native_only::native_only;
pub use workspace::Workspace;

use crate::report::{Kind, TestId, Unbuilt};
use crate::wasm::{Ownership, Package};
use cargo_metadata::TargetKind;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

/// A build for threads serves the tests that spawn none as well.
pub const TARGET: &str = "wasm32-wasip1-threads";

/// Which tests to build, in Cargo's own terms.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub manifest_path: Option<PathBuf>,
    pub workspace: bool,
    pub packages: Vec<String>,
    pub excluded: Vec<String>,
    /// The options that select targets.
    pub targets: Vec<String>,
    /// The options that change what is built: features, the profile and the like.
    pub settings: Vec<String>,
    /// The name of the profile.
    pub profile: String,
    /// Rebuild std so that panics unwind.
    pub unwind: bool,
    /// Keep every function of the user's, unoptimised, and say what the data points to.
    pub is_for_audit: bool,
}

impl Request {
    /// Each kind of build has a directory of its own, since Cargo does not know of our flags.
    fn kind(&self) -> &'static str {
        match (self.is_for_audit, self.unwind) {
            (true, _) => "audit",
            (false, true) => "unwind",
            (false, false) => "wasm",
        }
    }
}

/// One Cargo target of one package.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TargetId {
    pub package: String,
    pub name: String,
    pub kind: Kind,
}

/// One test binary.
#[derive(Clone, Debug)]
pub struct Artifact {
    pub target: TargetId,
    pub path: PathBuf,
    pub world: Arc<Package>,
    pub features: Vec<String>,
}

/// What a build for WebAssembly gave.
#[derive(Debug)]
pub struct Built {
    pub artifacts: Vec<Artifact>,
    /// The targets that were selected and did not build, each with its first error.
    pub unbuilt: Vec<Unbuilt>,
    /// What was worked round, in words.
    pub notes: Vec<String>,
    pub ownership: Ownership,
}

#[derive(Debug, thiserror::Error)]
pub enum CargoError {
    #[error("cannot run `{0}`: {1}\nhelp: install Rust through rustup, or name a .wasm file")]
    Missing(&'static str, #[source] io::Error),
    #[error(
        "cannot read the Cargo package: {0}\nhelp: run this in a package's directory, pass `--manifest-path`, or name a .wasm file"
    )]
    Package(String),
    #[error(
        "{0} is not installed, and rustup could not add it\nhelp: run `rustup {1}`, or install it as you installed Rust"
    )]
    Toolchain(String, String),
    #[error("cannot set up the build in {}: {cause}\nhelp: point `CARGO_TARGET_DIR` at a directory that can be written", path.display())]
    Shadow { path: PathBuf, cause: io::Error },
    #[error(
        "Cargo could not build the tests: {0}\nhelp: check that `cargo test` works with the same options"
    )]
    Cargo(String),
    #[error(
        "{0}, which says nothing about your code\nhelp: run this again; if memory ran out, set `CARGO_BUILD_JOBS=1`"
    )]
    Killed(String),
    #[error(
        "no test target builds for WebAssembly:\n{0}\nhelp: mend that, or put what cannot build behind `cfg(not(target_family = \"wasm\"))`"
    )]
    NothingBuilt(String),
}

impl Request {
    /// The options that select packages.
    pub fn package_words(&self) -> Vec<String> {
        let pairs = (self.packages.iter().map(|it| ["-p", it]))
            .chain(self.excluded.iter().map(|it| ["--exclude", it]));
        self.workspace
            .then_some("--workspace")
            .into_iter()
            .chain(pairs.flatten())
            .map(str::to_owned)
            .collect()
    }
}

impl TargetId {
    fn new(package: &str, target: &cargo_metadata::Target) -> TargetId {
        let kind = match target.kind.first() {
            Some(TargetKind::Test) => Kind::Test,
            Some(TargetKind::Bin) => Kind::Bin,
            Some(TargetKind::Example) => Kind::Example,
            Some(TargetKind::Bench) => Kind::Bench,
            _ => Kind::Lib,
        };
        TargetId { package: package.to_owned(), name: target.name.clone(), kind }
    }

    pub fn test(&self, name: &str) -> TestId {
        TestId {
            package: Some(self.package.clone()),
            kind: Some(self.kind),
            module: self.name.clone(),
            name: name.to_owned(),
        }
    }

    /// The options that select this target among those of its package.
    pub fn words(&self) -> Vec<String> {
        [format!("--{}", self.kind)]
            .into_iter()
            .chain((self.kind != Kind::Lib).then(|| self.name.clone()))
            .collect()
    }
}
