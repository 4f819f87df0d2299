//! What the user asks to build, and how a Cargo target is named.

use crate::report::{Kind, TestId};
use cargo_metadata::TargetKind;
use ndwasm_model::Triple;
use std::ffi::OsString;
use std::path::PathBuf;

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
    /// The target to build for. Without one it is Linux, or WASI if there is no sysroot to be had.
    pub triple: Option<Triple>,
    /// On WASI, rebuild std so that panics unwind.
    pub unwind: bool,
    /// ndwasm's cache directory, in which sysroots are kept.
    pub cache: Option<PathBuf>,
    /// Keep every function of the user's, unoptimised, and keep relocations, which say what the data
    /// points to.
    pub is_for_audit: bool,
}

impl Request {
    pub(super) fn is_offline(&self) -> bool {
        self.settings.iter().any(|word| word == "--offline" || word == "--frozen")
    }

    pub fn is_for_doctests(&self) -> bool {
        self.targets.iter().any(|word| word == "--doc")
    }

    /// The Cargo command that builds these tests.
    pub(super) fn cargo_words(&self) -> Vec<OsString> {
        // Cargo cannot only build doctests. It is for the rustdoc that it is given not to run them.
        if self.is_for_doctests() {
            return self.words(&["test"], &self.targets);
        }
        // Without `--tests`, Cargo would also build the examples, only to check that they compile.
        let targets = if self.targets.is_empty() { &["--tests".to_owned()][..] } else { &self.targets };
        self.words(&["test", "--no-run"], targets)
    }

    /// The Cargo command that builds the program which these options select, as `cargo test` would build it.
    pub(super) fn words_to_build(&self, program: &[String]) -> Vec<OsString> {
        let has_profile = self.settings.iter().any(|word| word == "--release" || word == "--profile");
        // With the tests selected too, it gets the features that their dependencies turn on.
        let targets = [program, &["--tests".to_owned()]].concat();
        self.words(if has_profile { &["build"] } else { &["build", "--profile=test"] }, &targets)
    }

    fn words(&self, subcommand: &[&str], targets: &[String]) -> Vec<OsString> {
        let mut words = Vec::from_iter(subcommand.iter().map(OsString::from));
        words.extend(self.manifest_path.iter().flat_map(|path| ["--manifest-path".into(), path.into()]));
        words.extend(
            [&self.package_words(), targets, &self.settings].into_iter().flatten().map(OsString::from),
        );
        words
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

    /// The doctests of this library.
    pub(super) fn doctests(&self) -> TargetId {
        TargetId { kind: Kind::Doc, ..self.clone() }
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
            .chain((!matches!(self.kind, Kind::Lib | Kind::Doc)).then(|| self.name.clone()))
            .collect()
    }
}
