//! `run`: runs a program once, with its own output and exit code.

use crate::cli::args::cargo::CargoArgs;
use crate::cli::args::report::ReportArgs;
use crate::cli::args::run::{JobsArg, RunArgs};
use crate::cli::args::worlds::WorldArgs;
use crate::cli::call::Call;
use crate::cli::protect::{InputRole, Product, Protected};
use crate::cli::terminal::guest_output::Piped;
use crate::cli::terminal::print::warn;
use crate::cli::terminal::progress::Reporter;
use crate::engine::session::accepted::accept_targets;
use crate::engine::session::config::settings::TestSettings;
use crate::engine::session::error::Error;
use crate::engine::session::loading::modules::ModuleFiles;
use crate::engine::session::tasks::run::{RunOptions, run_once};
use crate::report::render::{human, strace};
use crate::report::{ExitCode, Unbuilt};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A command or test binary, as .wasm or .wat [default: the tests of this Cargo package]
    #[arg(value_name = "WASM")]
    file: Option<PathBuf>,
    /// Arguments for the guest
    #[arg(value_name = "ARGS")]
    args: Vec<String>,
    /// Arguments for the guest, which may start with a dash
    #[arg(last = true, value_name = "ARGS")]
    rest: Vec<String>,
    /// List each system call with its process, thread, virtual time and result
    #[arg(long)]
    strace: bool,
    #[command(flatten)]
    jobs: JobsArg,
    #[command(flatten)]
    worlds: WorldArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    output: ReportArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

pub fn execute(args: &Args, call: &Call) -> Result<u8, Error> {
    let (config, reporter) = (&call.config, Reporter::plain(Piped::AsTheyAre));
    let typed =
        TestSettings { worlds: args.worlds.settings(), run: args.run.settings(), ..TestSettings::default() };
    let (session, cargo) =
        (call.session(typed, &args.jobs, &reporter), args.cargo.over_file(config, args.file.as_slice()));
    let protected = Protected::new(config, Product::Report, args.output.files())
        .reading(InputRole::Module, &args.file)
        .running(&session)
        .building(&cargo);
    protected.check()?;
    args.output.prepare()?;
    let words = call.guest_args(&[&args.args[..], &args.rest].concat());
    cargo.refuse_doctests("run")?;
    let sources = ModuleFiles::find(&session, args.file.as_slice(), &cargo)?.require_some()?;
    protected.loading(&sources).check()?;
    let (mut unbuilt, sources) = (sources.unbuilt(), sources.list);
    accept_targets(config, &mut unbuilt).iter().for_each(|note| warn(note));
    _ = write!(anstream::stderr(), "{}", human::unbuilt(&unbuilt));
    if sources.len() != 1 && args.output.is_asked_for() {
        let cause = format!("a report is of one run, and {} targets are selected", sources.len());
        return Err(Error::usage(cause, "select one with `--lib`, `--bin NAME` or `--test NAME`"));
    }
    let options =
        RunOptions { strace: args.strace || config.commands.strace, is_live: !args.output.is_for_scripts() };
    session.with_workers(|engines| {
        let mut first_failure = None;
        for source in &sources {
            let report = run_once(&session, &source.load(&session, engines, &words)?, options)?;
            if args.output.is_asked_for() {
                args.output.write(&report, human::run)?;
            }
            if report.guest_exit_code.is_none() && !args.output.is_for_scripts() {
                _ = write!(anstream::stderr(), "\n{}", human::run(&report));
            } else if let (Some(calls), false) = (&report.strace, args.output.is_asked_for()) {
                _ = write!(anstream::stderr(), "{}", strace::calls(calls));
            }
            first_failure = first_failure.or(Some(report.own_exit_code()).filter(|code| *code != 0));
        }
        let is_partial = unbuilt.iter().any(Unbuilt::is_fatal);
        Ok(first_failure
            .unwrap_or(if is_partial { ExitCode::NothingChecked } else { ExitCode::Success } as u8))
    })
}
