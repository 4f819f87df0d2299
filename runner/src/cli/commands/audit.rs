//! `audit`: without running, which functions can reach a source of nondeterminism.

use crate::cli::args::cargo::CargoArgs;
use crate::cli::args::report::ReportArgs;
use crate::cli::call::Call;
use crate::cli::ci::detect::cache_directory;
use crate::cli::protect::{InputRole, Product, Protected};
use crate::engine::session::error::Error;
use crate::engine::session::tasks::audit::{AuditOptions, audit_modules, modules_to_audit};
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub struct Args {
    /// Test binaries or commands [default: the tests of this Cargo package]
    #[arg(value_name = "WASM")]
    files: Vec<PathBuf>,
    /// The functions whose path matches must be deterministic too. `*` stands for any text
    #[arg(long, value_name = "PATTERN")]
    deterministic: Vec<String>,
    /// An environment variable that is an input, so that reading it is no source
    #[arg(long, value_name = "K[=V]", help_heading = "Declared inputs")]
    env: Vec<String>,
    #[command(flatten)]
    output: ReportArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

pub fn execute(args: &Args, call: &Call) -> Result<u8, Error> {
    let (config, cargo) = (&call.config, args.cargo.over_file(&call.config, &args.files));
    let protected = Protected::new(config, Product::Report, args.output.files())
        .reading(InputRole::Module, &args.files)
        .building(&cargo);
    protected.check()?;
    args.output.prepare()?;
    cargo.refuse_doctests("audit")?;
    let sources = modules_to_audit(&args.files, &cargo, cache_directory())?;
    protected.loading(&sources).check()?;

    let variables = config.tests.run.env.iter().map(|it| &it.text).chain(&args.env);
    let options = AuditOptions {
        deterministic: if args.deterministic.is_empty() {
            &config.commands.deterministic
        } else {
            &args.deterministic
        }
        .clone(),
        declared: variables.filter_map(|it| it.split('=').next()).map(str::to_owned).collect(),
    };
    let start = Instant::now();
    let report = audit_modules(config, &sources, &options)?;
    args.output.write(&report, |report| report.human(start.elapsed().as_secs_f64()))?;
    Ok(report.exit_code() as u8)
}
