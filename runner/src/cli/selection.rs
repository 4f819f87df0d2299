//! Cargo's own options, for a command that is given no WASM.

use crate::cargo::Request;
use clap::Args;
use std::path::PathBuf;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Cargo")]
pub struct Selection {
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Use this package
    #[arg(short, long, value_name = "SPEC")]
    package: Vec<String>,
    /// Use all packages of the workspace
    #[arg(long, alias = "all")]
    workspace: bool,
    /// Leave this package out
    #[arg(long, value_name = "SPEC")]
    exclude: Vec<String>,
    /// Use the library's tests
    #[arg(long)]
    lib: bool,
    /// Use this binary's tests
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    /// Use all binaries' tests
    #[arg(long)]
    bins: bool,
    /// Use this example's tests
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    /// Use all examples' tests
    #[arg(long)]
    examples: bool,
    /// Use this test target
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// Use all targets that have `test = true`
    #[arg(long)]
    tests: bool,
    /// Use this bench target
    #[arg(long, value_name = "NAME")]
    bench: Vec<String>,
    /// Use all targets that have `bench = true`
    #[arg(long)]
    benches: bool,
    /// Use all targets
    #[arg(long)]
    all_targets: bool,
    /// Features to turn on, separated by spaces or commas
    #[arg(short = 'F', long, value_name = "FEATURES")]
    features: Vec<String>,
    /// Turn on all features
    #[arg(long)]
    all_features: bool,
    /// Do not turn on the `default` feature
    #[arg(long)]
    no_default_features: bool,
    /// Build with the release profile
    #[arg(short, long)]
    release: bool,
    /// Build with this profile
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Require that Cargo.lock is up to date
    #[arg(long)]
    locked: bool,
    /// Build without the network
    #[arg(long)]
    offline: bool,
    /// Both --locked and --offline
    #[arg(long)]
    frozen: bool,
    /// Rebuild std so that panics unwind, for tests that catch them
    #[arg(long)]
    unwind: bool,
    /// Give a WASM that Cargo built the directory, files and variables of the package in this directory
    #[arg(long, value_name = "DIR", help_heading = "Declared inputs")]
    pub in_package: Option<PathBuf>,
    #[arg(skip)]
    pub is_for_audit: bool,
}

fn words(switches: &[(&str, bool)], lists: &[(&str, &[String])]) -> Vec<String> {
    let switches = switches.iter().filter(|(_, on)| *on).map(|(flag, _)| (*flag).to_owned());
    let lists = lists
        .iter()
        .flat_map(|(flag, values)| values.iter().flat_map(|value| [(*flag).to_owned(), value.clone()]));
    switches.chain(lists).collect()
}

impl Selection {
    pub fn request(&self) -> Request {
        Request {
            manifest_path: self.manifest_path.clone(),
            workspace: self.workspace,
            packages: self.package.clone(),
            excluded: self.exclude.clone(),
            profile: self
                .profile
                .clone()
                .unwrap_or_else(|| if self.release { "release" } else { "test" }.to_owned()),
            unwind: self.unwind && !self.is_for_audit,
            is_for_audit: self.is_for_audit,
            targets: words(
                &[
                    ("--lib", self.lib),
                    ("--bins", self.bins),
                    ("--examples", self.examples),
                    ("--tests", self.tests),
                    ("--benches", self.benches),
                    ("--all-targets", self.all_targets),
                ],
                &[
                    ("--bin", &self.bin),
                    ("--example", &self.example),
                    ("--test", &self.test),
                    ("--bench", &self.bench),
                ],
            ),
            settings: words(
                &[
                    ("--all-features", self.all_features),
                    ("--no-default-features", self.no_default_features),
                    ("--release", self.release),
                    ("--locked", self.locked),
                    ("--offline", self.offline),
                    ("--frozen", self.frozen),
                ],
                &[("--features", &self.features), ("--profile", self.profile.as_slice())],
            ),
        }
    }
}
