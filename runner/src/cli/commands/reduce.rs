//! `reduce`: shrinks a program's standard input while it stays flaky, or keeps failing the same way.

use crate::cli::args::choices;
use crate::cli::args::run::{JobsArg, RunArgs};
use crate::cli::args::worlds::{ProbabilityArgs, WorldArgs};
use crate::cli::call::Call;
use crate::cli::ci::publish::render;
use crate::cli::protect::{InputRole, Product, Protected};
use crate::cli::terminal::print::{deliver, shorten_for_reader};
use crate::cli::terminal::progress::Reporter;
use crate::engine::Goal;
use crate::engine::session::config::layer::Layer;
use crate::engine::session::config::settings::{Comparing, Format, SamplingSettings, TestSettings};
use crate::engine::session::config::values;
use crate::engine::session::error::Error;
use crate::engine::session::tasks::reduce::{ReduceOptions, Reduced, reduce_file};
use crate::report::render::{html, json};
use crate::report::{ExitCode, Report};
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
#[command(mut_arg("stdin", |stdin| stdin.hide(true)))]
pub struct Args {
    /// A command that reads standard input, as .wasm or .wat
    #[arg(value_name = "WASM")]
    file: PathBuf,
    /// Arguments for the guest
    #[arg(last = true, value_name = "ARGS")]
    args: Vec<String>,
    /// The input to reduce, text or binary, or - for your standard input. It is never changed
    #[arg(long, value_name = "FILE")]
    input: PathBuf,
    /// Where the smallest input so far is kept. Other bugs are saved beside it
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Stop after this long, with the best so far [default: no limit]
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    budget: Option<Duration>,
    /// The format of the report on standard output [default: human]
    #[arg(long, value_name = "FORMAT", value_parser = choices::format())]
    format: Option<Format>,
    #[command(flatten)]
    jobs: JobsArg,
    #[command(flatten)]
    probability: ProbabilityArgs,
    #[command(flatten)]
    worlds: WorldArgs,
    /// How many worlds an input gets to show that it is flaky [default: as many as its bug needs]
    #[arg(long, value_name = "N", value_parser = values::positive, help_heading = "Worlds")]
    runs: Option<u64>,
    /// What must agree [default: steps]
    #[arg(long, value_name = "WHAT", value_parser = choices::comparing(), help_heading = "Worlds")]
    compare: Option<Comparing>,
    #[command(flatten)]
    run: RunArgs,
}

pub fn execute(args: &Args, mut call: Call) -> Result<u8, Error> {
    // The file's values for these are meant for a check. Here the input and the bug decide them.
    (call.config.tests.run.stdin, call.config.tests.sampling.runs, call.config.tests.sampling.budget) =
        (None, None, None);
    call.config.overrides.clear();
    let (config, reporter) = (&call.config, Reporter::with_spinner());
    let sampling = SamplingSettings { runs: args.runs, budget: None, compare: args.compare };
    let session = call.session(
        TestSettings { worlds: args.worlds.settings(), sampling, run: args.run.settings() },
        &args.jobs,
        &reporter,
    );
    Protected::new(config, Product::ReducedInput, [&args.output])
        .reading(InputRole::Module, [&args.file])
        .running(&session)
        .reading(InputRole::ToReduce, [&args.input])
        .check()?;
    let deadline = args.budget.and_then(|budget| Instant::now().checked_add(budget));
    let goal =
        Goal { probability: args.probability.settings().over(&config.probability).probability()?, deadline };
    if args.run.stdin.is_some() {
        return Err(Error::usage(
            "`reduce` gives the guest its standard input",
            "name the file with `--input`, not `--stdin`",
        ));
    }
    let options = ReduceOptions {
        file: args.file.clone(),
        args: call.guest_args(&args.args),
        input: args.input.clone(),
        output: args.output.clone(),
        goal,
    };
    let Reduced { report, input, seconds } = reduce_file(&session, &options)?;
    let as_tests = || Report::of(vec![report.test.clone()]);
    deliver(&[(args.format.unwrap_or(Format::Human), None)], |format| match format {
        Format::Human => {
            let mut report = report.clone();
            shorten_for_reader([&mut report.test]);
            report.human(&input, seconds)
        }
        Format::Json => json::render(&report),
        Format::Html => html::render(&as_tests(), &report.history),
        Format::Junit | Format::Sarif => render(&as_tests(), format, None),
    })?;
    Ok(if report.probability.is_some_and(|it| !it.met) { ExitCode::Flaky } else { ExitCode::Success } as u8)
}
