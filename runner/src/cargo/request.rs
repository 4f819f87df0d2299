//! What the user asks to build, and how a Cargo target is named.

use crate::report::{Kind, TestId};
use cargo_metadata::TargetKind;
use std::path::PathBuf;

/// The target that tests are built for. A build with threads also serves tests that spawn none.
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
    /// Keep every function of the user's, unoptimised, and keep relocations, which say what the data
    /// points to.
    pub is_for_audit: bool,
}

impl Request {
    /// Names the kind of build. Each kind needs a directory of its own, since Cargo does not see the
    /// wrapper's flags and would take one kind's output for another's.
    pub(super) fn kind(&self) -> &'static str {
        match (self.is_for_audit, self.unwind) {
            (true, _) => "audit",
            (false, true) => "unwind",
            (false, false) => "wasm",
        }
    }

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

/// One Cargo target of one package.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TargetId {
    pub package: String,
    pub name: String,
    pub kind: Kind,
}

impl TargetId {
    pub(super) fn new(package: &str, target: &cargo_metadata::Target) -> TargetId {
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
