//! `run`: runs a program once, with its own output and exit code.

use super::call::Call;
use super::live_output::Piped;
use super::machine::RunArgs;
use super::modules::{Module, ModuleFiles};
use super::options::Worlds;
use super::output::{Output, warn};
use super::selection::Selection;
use super::workers::Jobs;
use super::{Error, live_output as echo};
use crate::report::render::human;
use crate::report::{ExitCode, RunReport, Unbuilt, describe};
use crate::wasm::{Recorders, Test};
use ndwasm_model::{Sampler, SamplerInput, World};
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
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    worlds: Worlds,
    #[command(flatten)]
    machine: RunArgs,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    selection: Selection,
}

pub fn execute(call: &Call) -> Result<u8, Error> {
    let args: Args = call.options(&[])?;
    args.output.prepare()?;
    let words = [&args.args[..], &args.rest].concat();
    let sources = ModuleFiles::find(args.file.as_slice(), &args.selection)?.require_some()?;
    super::protect::outputs(call, Some(&sources))?;
    let (mut unbuilt, sources) = (sources.unbuilt(), sources.list);
    super::accepted::accept_targets(call, &mut unbuilt).iter().for_each(|note| super::output::warn(note));
    _ = write!(anstream::stderr(), "{}", human::unbuilt(&unbuilt));
    if sources.len() != 1 && args.output.is_asked_for() {
        let cause = format!("a report is of one run, and {} targets are selected", sources.len());
        return Err(Error::usage(cause, "select one with `--lib`, `--bin NAME` or `--test NAME`"));
    }
    args.jobs.with_workers(&args.machine.limits(), |engines| {
        let mut first_failure = None;
        for source in &sources {
            let report = args.run(call, &source.load(engines, &args.machine, &words)?)?;
            if args.output.is_asked_for() {
                args.output.write(&report, human::run)?;
            }
            if report.guest_exit_code.is_none() && !args.output.is_for_scripts() {
                _ = write!(anstream::stderr(), "\n{}", human::run(&report));
            }
            first_failure = first_failure.or(Some(report.own_exit_code()).filter(|code| *code != 0));
        }
        let is_partial = unbuilt.iter().any(Unbuilt::is_fatal);
        Ok(first_failure
            .unwrap_or(if is_partial { ExitCode::NothingChecked } else { ExitCode::Success } as u8))
    })
}

impl Args {
    fn run(&self, call: &Call, module: &Module) -> Result<RunReport, Error> {
        let (sandbox, test) = (&module.sandbox, Test::command());
        let notes = module.notes();
        notes.iter().for_each(|note| warn(note));
        let world = match self.worlds.seed {
            None => World::BASELINE,
            Some(seed) => {
                let baseline = sandbox.run(&test, World::BASELINE, Recorders::default())?;
                let input = SamplerInput {
                    scope: &self.worlds.scope(sandbox.inputs(), &call.config),
                    profile: &baseline.profile,
                };
                Sampler::new(&test.name, seed, self.worlds.factors(), input).any_world()
            }
        };
        let run = |echo| sandbox.run(&test, world, Recorders { echo, ..Recorders::default() });
        let run = if self.output.is_for_scripts() {
            run(None)
        } else {
            echo::showing(Piped::AsTheyAre, sandbox.secrets(), |it| run(Some(it)))
        }?;
        let mut report = describe::run(&module.source.name, &test, sandbox.guest(), &run.consumed, &run);
        report.notes = notes;
        Ok(report)
    }
}
