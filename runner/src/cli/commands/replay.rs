//! `replay`: runs the world of a token again.

use crate::cli::args::cargo::CargoArgs;
use crate::cli::args::report::ReportArgs;
use crate::cli::args::run::{JobsArg, RunArgs};
use crate::cli::call::Call;
use crate::cli::protect::{InputRole, Product, Protected};
use crate::cli::terminal::guest_output::Piped;
use crate::cli::terminal::progress::Reporter;
use crate::engine::session::config::settings::TestSettings;
use crate::engine::session::error::Error;
use crate::engine::session::loading::modules::ModuleFiles;
use crate::engine::session::stored::recording::Recording;
use crate::engine::session::stored::tokens::{read_saved, with_recorded_values};
use crate::engine::session::tasks::replay::{ReplayOptions, replay_token};
use crate::report::render::human;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A token from a report, a file that holds one, or a recording
    token: String,
    /// The test binary or command [default: the tests of this Cargo package]
    #[arg(value_name = "WASM")]
    file: Option<PathBuf>,
    /// Arguments for the guest
    #[arg(last = true, value_name = "ARGS")]
    args: Vec<String>,
    /// Take the inputs from this recording
    #[arg(long, value_name = "FILE")]
    from: Option<String>,
    /// List each choice with its source line
    #[arg(long)]
    trace: bool,
    /// List each system call with its process, thread, virtual time and result
    #[arg(long)]
    strace: bool,
    /// Run it twice, and compare a digest of the guest's memory at every step
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    jobs: JobsArg,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    output: ReportArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

pub fn execute(args: &Args, call: &Call) -> Result<u8, Error> {
    let (config, reporter) = (&call.config, Reporter::plain(Piped::AsText));
    let session = call.session(
        TestSettings { run: args.run.settings(), ..TestSettings::default() },
        &args.jobs,
        &reporter,
    );
    let cargo = args.cargo.over_file(config, args.file.as_slice());
    let from = args.from.as_deref().or(config.commands.from.as_deref());
    let protected = Protected::new(config, Product::Report, args.output.files())
        .reading(InputRole::Module, &args.file)
        .reading(InputRole::Token, [&args.token])
        .reading(InputRole::From, from)
        .running(&session)
        .building(&cargo);
    protected.check()?;
    let (mut token, recording) = read_saved(&args.token)?;
    let from = from.map(read_saved).transpose()?;
    token.world = with_recorded_values(&token.world, from.as_ref().map(|(from, _)| &from.world))?;
    args.output.prepare()?;
    let recording = from.map_or(recording, |(_, from)| from);
    let recording =
        recording.map(|recording| Recording { masks_values: args.output.has_file(), ..recording });
    let cargo = args.cargo.for_token(config, args.file.as_slice(), Some(&token));
    let sources = ModuleFiles::recorded(&session, args.file.as_slice(), &cargo, recording)?.require_some()?;
    protected.loading(&sources).check()?;

    let options = ReplayOptions {
        token,
        file: args.file.clone(),
        args: call.guest_args(&args.args),
        trace: args.trace || config.commands.trace,
        strace: args.strace || config.commands.strace,
        verify: args.verify || config.commands.verify,
        is_live: !args.output.is_for_scripts(),
    };
    let report = replay_token(&session, &sources, &options)?;
    args.output.write(&report, human::run)?;
    Ok(report.exit_code() as u8)
}
