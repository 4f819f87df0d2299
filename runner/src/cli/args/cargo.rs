//! Cargo's own options, for a command that is given no WASM.

use super::choices;
use crate::engine::session::config::file::Config;
use crate::engine::session::config::layer::Layer;
use crate::engine::session::config::settings::CargoSettings;
use clap::Args;
use ndwasm_model::Triple;
use ndwasm_model::token::Token;
use std::path::PathBuf;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Cargo")]
pub struct CargoArgs {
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
    /// Use all targets, but for doctests
    #[arg(long)]
    all_targets: bool,
    /// Use only the library's doctests
    #[arg(long, conflicts_with_all = ["lib", "bin", "bins", "example", "examples", "test", "tests", "bench", "benches", "all_targets"])]
    doc: bool,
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
    /// Build for this target [default: wasm64-unknown-linux-musl, or that of the token]
    #[arg(long, value_name = "TRIPLE", value_parser = choices::triple())]
    target: Option<Triple>,
    /// On WASI, rebuild std so that panics unwind, for tests that catch them
    #[arg(long)]
    unwind: bool,
    /// Give a WASM that Cargo built the directory, files and variables of the package in this directory
    #[arg(long, value_name = "DIR", help_heading = "Declared inputs")]
    pub in_package: Option<PathBuf>,
}

impl CargoArgs {
    /// These options over the file's. The file's say nothing about `modules` that are already built.
    pub fn over_file(&self, config: &Config, modules: &[PathBuf]) -> CargoSettings {
        let for_built =
            CargoSettings { in_package: config.cargo.in_package.clone(), ..CargoSettings::default() };
        let typed = self.settings();
        let settings = typed.over(if modules.is_empty() { &config.cargo } else { &for_built });
        // Doctests go with no other target, so a typed one wins over the file's `doc`.
        CargoSettings {
            doc: settings.doc && (typed.doc || typed.request(None).targets.is_empty()),
            ..settings
        }
    }

    /// The same for a call with a token, whose target wins over the file's.
    pub fn for_token(&self, config: &Config, modules: &[PathBuf], token: Option<&Token>) -> CargoSettings {
        let settings = self.over_file(config, modules);
        let of_token = token.filter(|_| modules.is_empty()).map(|token| token.origin.triple);
        CargoSettings { target: self.target.or(of_token).or(settings.target), ..settings }
    }

    fn settings(&self) -> CargoSettings {
        let CargoArgs {
            manifest_path,
            package,
            workspace,
            exclude,
            lib,
            bin,
            bins,
            example,
            examples,
            test,
            tests,
            bench,
            benches,
            all_targets,
            doc,
            features,
            all_features,
            no_default_features,
            release,
            profile,
            locked,
            offline,
            frozen,
            target,
            unwind,
            in_package,
        } = self.clone();
        CargoSettings {
            manifest_path,
            package,
            workspace,
            exclude,
            lib,
            bin,
            bins,
            example,
            examples,
            test,
            tests,
            bench,
            benches,
            all_targets,
            doc,
            features,
            all_features,
            no_default_features,
            release,
            profile,
            locked,
            offline,
            frozen,
            target,
            unwind,
            in_package,
        }
    }
}
