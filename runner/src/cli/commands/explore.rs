//! `explore`: generates step sequences for each harness, checks them, and reduces what it finds.

use crate::cli::args::cargo::CargoArgs;
use crate::cli::args::choices;
use crate::cli::args::ci::ShardArgs;
use crate::cli::args::publish::PublishArgs;
use crate::cli::args::run::{JobsArg, RunArgs};
use crate::cli::args::worlds::{FilterArgs, ProbabilityArgs, WorldArgs};
use crate::cli::call::Call;
use crate::cli::protect::{InputRole, Product, Protected};
use crate::cli::terminal::progress::Reporter;
use crate::engine::describe::standalone::HEADER;
use crate::engine::explore::Regression;
use crate::engine::session::config::layer::Layer;
use crate::engine::session::config::settings::{Comparing, SamplingSettings, SequenceSettings, TestSettings};
use crate::engine::session::config::values;
use crate::engine::session::error::Error;
use crate::engine::session::loading::modules::ModuleFiles;
use crate::engine::session::stored::files::replace;
use crate::engine::session::tasks::explore::{ExploreTask, ExploredModules, explore_modules};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

#[derive(clap::Args)]
#[command(mut_arg("timeout", |timeout| timeout.help("Real time [default: 10s]")))]
pub struct Args {
    /// Test binaries with harnesses [default: the tests of this Cargo package]
    #[arg(value_name = "WASM")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    jobs: JobsArg,
    #[command(flatten)]
    shard: ShardArgs,
    #[command(flatten)]
    sequences: SequenceArgs,
    /// Write the test of each finding to this file
    #[arg(long, value_name = "FILE", help_heading = "Report")]
    write_tests: Option<PathBuf>,
    /// Write regression tests that were stable in many worlds to this file
    #[arg(long, value_name = "FILE", help_heading = "Report")]
    write_suite: Option<PathBuf>,
    #[command(flatten)]
    publishing: PublishArgs,
    #[command(flatten)]
    worlds: WorldArgs,
    #[command(flatten)]
    probability: ProbabilityArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Sequences")]
struct SequenceArgs {
    /// Exactly this many sequences for each harness [default: up to 1000]
    #[arg(long, value_name = "N", value_parser = values::positive)]
    sequences: Option<u64>,
    /// The steps of each sequence [default: 50]
    #[arg(long, value_name = "N", value_parser = values::steps)]
    steps: Option<u32>,
    /// The worlds of each sequence, the baseline included. One that reads the clock gets one more [default: 4]
    #[arg(long, value_name = "N", value_parser = values::positive)]
    runs: Option<u64>,
    /// The work of one harness's sequences, as time on an ordinary core [default: 60s, or none with --sequences]
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    budget: Option<Duration>,
    /// Leave these actions out. `sleep` is the one that lets time pass
    #[arg(long, value_name = "ACTION,...", value_delimiter = ',')]
    skip: Vec<String>,
    /// What must agree [default: steps]
    #[arg(long, value_name = "WHAT", value_parser = choices::comparing_steps())]
    compare: Option<Comparing>,
    /// Compare only these pools, and only at the end
    #[arg(long, value_name = "TYPE")]
    pool: Vec<String>,
    /// Give every sequence all actions, and not a random half of them
    #[arg(long)]
    no_swarm: bool,
    /// Do not try again an action that fails
    #[arg(long)]
    no_retry: bool,
}

pub fn execute(args: &Args, call: &Call) -> Result<u8, Error> {
    let (config, reporter) = (&call.config, Reporter::with_spinner());
    let SequenceArgs { sequences, steps, runs, budget, skip, compare, pool, no_swarm, no_retry } =
        args.sequences.clone();
    let sampling = SamplingSettings { compare, ..SamplingSettings::default() };
    let session = call.session(
        TestSettings { worlds: args.worlds.settings(), sampling, run: args.run.settings() },
        &args.jobs,
        &reporter,
    );
    let (cargo, publishing) = (args.cargo.over_file(config, &args.files), args.publishing.over_file(config));
    let write_tests = args.write_tests.as_deref().or(config.commands.write_tests.as_deref());
    let write_suite = args.write_suite.as_deref().or(config.commands.write_suite.as_deref());

    let protected = Protected::new(config, Product::Report, publishing.output.files())
        .writing_rust(write_tests.into_iter().chain(write_suite))
        .reading(InputRole::Module, &args.files)
        .reading(InputRole::EarlierReport, &publishing.baseline)
        .running(&session)
        .building(&cargo);
    protected.check()?;
    let (partition, publisher) = (args.shard.partition(config)?, publishing.prepare()?);
    let task = ExploreTask {
        filter: args.filter.over_file(config),
        partition,
        sequences: SequenceSettings { sequences, steps, skip, pool, no_swarm, no_retry }
            .over(&config.sequences),
        // The file's `runs` and `budget` are those of a check, and would be far off for one sequence.
        runs,
        budget,
        probability: args.probability.settings().over(&config.probability).probability()?,
        wants_suite: write_suite.is_some(),
    };
    write_tests.into_iter().chain(write_suite).try_for_each(require_ours)?;
    cargo.refuse_doctests("explore")?;
    let sources = ModuleFiles::find(&session, &args.files, &cargo)?;
    protected.loading(&sources).check()?;

    let start = Instant::now();
    let ExploredModules { report, suite } = explore_modules(&session, &sources, &task)?;
    let tests =
        report.tests.iter().flat_map(|test| &test.causes).filter_map(|cause| cause.test.clone()).collect();
    let code = publisher.publish(report, Some(start.elapsed()))?;
    write_rust(write_tests, "Each fails, or is flaky, until its bug is fixed.", tests)?;
    write_rust(write_suite, &format!("Each passed alike in {} worlds.", Regression::WORLDS), suite)?;
    Ok(code)
}

/// Refuses a file that someone else wrote, or that has no directory, before any work is done.
fn require_ours(path: &Path) -> Result<(), Error> {
    let cause = match std::fs::read(path) {
        Ok(old)
            if old.is_empty()
                || String::from_utf8_lossy(&old).trim_start_matches('\u{feff}').starts_with(HEADER) =>
        {
            return Ok(());
        }
        Ok(_) => "ndwasm did not write what is in it".to_owned(),
        Err(_)
            if !path.exists() && path.parent().is_some_and(|it| it.as_os_str().is_empty() || it.is_dir()) =>
        {
            return Ok(());
        }
        Err(error) => error.to_string(),
    };
    Err(Error::usage(format!("cannot write tests to {}: {cause}", path.display()), "name a new file"))
}

fn write_rust(path: Option<&Path>, about: &str, tests: Vec<String>) -> Result<(), Error> {
    let Some(path) = path else { return Ok(()) };
    let text = format!(
        "{HEADER} {about}\n// `include!` this file beside the harness, or in its module.\n\n{}",
        tests.join("\n")
    );
    replace(path, text.as_bytes()).map_err(|error| {
        Error::usage(format!("cannot write tests to {}: {error}", path.display()), "name another file")
    })
}
