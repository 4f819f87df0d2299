//! `check` and `attribute`, which differ only in the analysis that each test gets.

use crate::cli::args::cargo::CargoArgs;
use crate::cli::args::ci::{RegressionArgs, ShardArgs};
use crate::cli::args::publish::PublishArgs;
use crate::cli::args::run::{JobsArg, RunArgs};
use crate::cli::args::worlds::{FilterArgs, SamplingArgs, WorldArgs};
use crate::cli::call::Call;
use crate::cli::protect::{InputRole, Product, Protected};
use crate::cli::terminal::progress::Reporter;
use crate::engine::coverage::measure::CoverageOptions;
use crate::engine::session::config::layer::Layer;
use crate::engine::session::config::settings::TestSettings;
use crate::engine::session::error::Error;
use crate::engine::session::loading::modules::{ModuleFiles, already_built};
use crate::engine::session::stored::recording::Recording;
use crate::engine::session::stored::tokens::{read_saved, with_recorded_values};
use crate::engine::session::tasks::check::{CheckMode, CheckOptions, Checked, changes_since, check_modules};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Test binaries or commands, as .wasm or .wat [default: the tests of this Cargo package]
    #[arg(value_name = "WASM")]
    files: Vec<PathBuf>,
    /// Arguments for the guest
    #[arg(last = true, value_name = "ARGS")]
    args: Vec<String>,
    /// Explain the world of this recording or token, and sample others only if it agrees with the baseline
    #[arg(long, value_name = "FILE")]
    from: Option<String>,
    /// Check every module again, even if its stored result still holds
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    jobs: JobsArg,
    #[command(flatten)]
    shard: ShardArgs,
    #[command(flatten)]
    worlds: WorldArgs,
    #[command(flatten)]
    sampling: SamplingArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    publishing: PublishArgs,
    #[command(flatten)]
    regressions: RegressionArgs,
    #[command(flatten)]
    cargo: CargoArgs,
    /// Also build natively: rerun the failing tests there, and list the tests that `cfg` removed
    #[arg(long, help_heading = "Cargo")]
    confirm_native: bool,
    /// Say whether each failing test ran any code that changed since this git revision
    #[arg(long, value_name = "REV", help_heading = "Coverage")]
    since: Option<String>,
    /// Give the share of each test's code that all worlds run alike, and the line where two first part
    #[arg(long, help_heading = "Coverage")]
    coverage: bool,
}

pub fn execute(args: &Args, call: &Call, mode: CheckMode) -> Result<u8, Error> {
    let (config, reporter) = (&call.config, Reporter::with_progress());
    let typed = TestSettings {
        worlds: args.worlds.settings(),
        sampling: args.sampling.settings(),
        run: args.run.settings(),
    };
    let session = call.session(typed, &args.jobs, &reporter);
    let cargo = args.cargo.over_file(config, &args.files);
    let regressions = args.regressions.settings().over(&config.regressions);
    let publishing = args.publishing.over_file(config);
    let from = args.from.as_deref().or(config.commands.from.as_deref());
    let since = args.since.as_deref().or(config.commands.since.as_deref());
    let stability = args.coverage || config.commands.coverage;
    let confirm_native = args.confirm_native || (config.commands.confirm_native && args.files.is_empty());

    let protected = Protected::new(config, Product::Report, publishing.output.files())
        .reading(InputRole::Module, &args.files)
        .reading(InputRole::From, from)
        .reading(InputRole::EarlierReport, &publishing.baseline)
        .reading(InputRole::Regressions, &regressions.regressions)
        .running(&session)
        .building(&cargo);
    protected.check()?;
    if let (Some(file), true) = (args.files.first(), confirm_native) {
        return Err(already_built("--confirm-native", file));
    }
    let partition = args.shard.partition(config)?;
    if partition.is_some() && (confirm_native || from.is_some()) {
        return Err(Error::usage(
            "`--confirm-native` and `--from` cannot be split into shards",
            "leave out `--partition`",
        ));
    }
    if partition.is_some() && regressions.save {
        return Err(Error::usage(
            "a shard cannot `--save`, since all shards must start from the same file",
            "give `--save` to `merge`",
        ));
    }
    let publisher = publishing.prepare()?;
    let changes = since.map(|revision| changes_since(revision, &cargo)).transpose()?;
    let (mut token, recording) = from.map(read_saved).transpose()?.unzip();
    if let Some(token) = &mut token {
        token.world = with_recorded_values(&token.world, None)?;
    }
    let recording = recording.flatten().map(|recording| Recording { masks_values: true, ..recording });
    let cargo = args.cargo.for_token(config, &args.files, token.as_ref());
    let sources = ModuleFiles::recorded(&session, &args.files, &cargo, recording)?;
    protected.loading(&sources).check()?;

    let options = CheckOptions {
        mode,
        args: call.guest_args(&args.args),
        filter: args.filter.over_file(config),
        partition,
        token,
        coverage: CoverageOptions { changes, stability },
        regressions,
        request: cargo.request(session.cache_directory.clone()),
        confirm_native,
        fresh: args.fresh || config.commands.fresh,
        job: format!("{:?}", (mode, since, stability)),
    };
    let Checked { report, took } = check_modules(&session, &sources, &options)?;
    let saved = options.regressions.save(sources.root(), &report, &reporter);
    let code = publisher.publish(report, Some(took))?;
    saved.map(|()| code)
}
