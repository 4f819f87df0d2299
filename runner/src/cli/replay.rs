//! `replay`: runs the world of a token again.

use super::call::Call;
use super::live_output::Piped;
use super::machine::RunArgs;
use super::modules::{Module, ModuleFiles};
use super::naming::{Named, read_saved, with_recorded_values};
use super::options::{Sampling, Worlds};
use super::output::{Output, warn};
use super::recording::Recording;
use super::selection::Selection;
use super::workers::Jobs;
use super::{Error, live_output as echo};
use crate::engine::{Sandboxed, some_world_passes};
use crate::report::render::human;
use crate::report::{Outcome, RunReport, describe};
use crate::wasm;
use crate::wasm::{Engines, HostError, Recorders, Run, Test, Values};
use ndwasm_model::token::{Origin, Token};
use ndwasm_model::{Trace, World};
use std::path::PathBuf;
use std::time::Duration;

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
    /// Run it twice, and compare a digest of the guest's memory at every step
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    machine: RunArgs,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    selection: Selection,
}

pub fn execute(call: &Call) -> Result<u8, Error> {
    let args: Args = call.options(&[])?;
    let (mut token, recording) = read_saved(&args.token)?;
    let from = args.from.as_deref().map(read_saved).transpose()?;
    token.world = with_recorded_values(&token.world, from.as_ref().map(|(from, _)| &from.world))?;
    args.output.prepare()?;
    let recording = from.map_or(recording, |(_, from)| from);
    let recording =
        recording.map(|recording| Recording { masks_values: args.output.has_file(), ..recording });
    let sources = ModuleFiles::recorded(args.file.as_slice(), &args.selection, recording)?.require_some()?;
    super::protect::outputs(call, Some(&sources))?;
    let report = args.jobs.with_workers(&args.machine.limits(), |engines| {
        let (module, test) = args.find(&token.origin, &sources, engines)?;
        let mut module =
            module.with(&call.options(&call.overrides_for(&module.source.id_of(&test.name)))?)?;
        if !token.script.is_empty() {
            module.sandbox = module.sandbox.given(&test, &token.script, Duration::MAX);
        }
        args.replay(call, &token, &module, &test)
    })?;
    args.output.write(&report, human::run)?;
    Ok(report.exit_code() as u8)
}

impl Args {
    /// The token's test: in the very build if that is there, and else in the one module that can be meant.
    fn find(
        &self,
        origin: &Origin,
        sources: &ModuleFiles,
        engines: &Engines,
    ) -> Result<(Module, Test), Error> {
        let mut found = Vec::new();
        for source in sources.named_by(origin)? {
            let module = source.load(engines, &self.machine, &self.args)?;
            match module.test_of(origin)? {
                Some(test) if module.sandbox.guest().build == origin.build => return Ok((module, test)),
                test => found.extend(test.map(|test| (module, test))),
            }
        }
        if found.len() > 1 {
            let names =
                found.iter().map(|(module, test)| format!("`{}`", module.source.id_of(&test.name).in_full()));
            let cause = format!("the token could be of {}", Vec::from_iter(names).join(" or "));
            return Err(Error::usage(cause, "select one with `-p` and `--lib`, `--bin` or `--test`"));
        }
        found.pop().ok_or_else(|| {
            let place =
                self.file.as_ref().map_or("the selected targets".to_owned(), |it| it.display().to_string());
            Error::usage(
                format!("the token's test is not in {place}"),
                "name the module that it came from; if the test was renamed, run `ndwasm check` again",
            )
        })
    }

    fn replay(&self, call: &Call, token: &Token, module: &Module, test: &Test) -> Result<RunReport, Error> {
        let here = Named::of(module, test).origin();
        let mut notes = Vec::new();
        if here.build != token.origin.build {
            notes.push(format!(
                "{} was rebuilt since this token was made, so the run may differ",
                module.source.name
            ));
        }
        if here.inputs != token.origin.inputs {
            notes.push(
                "the declared inputs are not those of the token; give the same `--env`, `--dir`, `--stdin`, \
                 `--now` and arguments"
                    .to_owned(),
            );
        }
        notes.iter().for_each(|note| warn(note));

        let trace = if self.trace { Trace::Everything } else { Trace::Nothing };
        let run = |echo| {
            module.sandbox.run(
                test,
                token.world.clone(),
                Recorders { trace, memory: self.verify, echo, values: Values::All, ..Recorders::default() },
            )
        };
        let run = if self.output.is_for_scripts() {
            run(None)
        } else {
            echo::showing(Piped::AsText, module.sandbox.secrets(), |it| run(Some(it)))
        }?;
        let guest = module.sandbox.guest();
        let mut report = describe::run(&module.source.name, test, guest, &token.world, &run);
        // As under `check`, a refusal excuses a failure only if no world passes.
        if matches!(run.outcome, wasm::Outcome::Fail(_)) && run.excuse().is_some() {
            let worlds = Worlds::default();
            let plan = Sampling::default().plan(
                &worlds,
                worlds.scope(module.sandbox.inputs(), &call.config),
                test,
                false,
            );
            if some_world_passes(&Sandboxed::new(module.sandbox.clone(), test), &plan)? {
                report.withdraw_excuse(&run);
                report.notes.iter().for_each(|note| warn(note));
            }
        }
        if report.outcome == Outcome::Pass && !report.unreached.is_empty() {
            notes.push("some deviations were never reached, so this pass may prove nothing".to_owned());
            notes.last().inspect(|note| warn(note));
        }
        if module.source.recording.as_ref().is_some_and(|it| it.token == *token && it.digest != report.digest)
        {
            notes.push("this run differs from the one that was recorded".to_owned());
            notes.last().inspect(|note| warn(note));
        }
        report.trace = self.trace.then(|| describe::trace(guest, &run));
        // A timeout falls where the host's speed puts it.
        if self.verify && !matches!(run.outcome, wasm::Outcome::Limit(wasm::Limit::Timeout { .. })) {
            report.verified = Some(verify(module, test, &token.world, &run)?);
        }
        report.notes.extend(notes);
        Ok(report)
    }
}

/// Runs the world again, and gives the number of steps at which its memory was compared.
fn verify(module: &Module, test: &Test, world: &World, first: &Run) -> Result<usize, HostError> {
    let second =
        module.sandbox.run(test, world.clone(), Recorders { memory: true, ..Recorders::default() })?;
    if first.memory_digests == second.memory_digests && first.digest() == second.digest() {
        return Ok(first.memory_digests.len());
    }
    let same = first.memory_digests.iter().zip(&second.memory_digests).take_while(|(a, b)| a == b).count();
    Err(HostError(format!("two runs of one world differ at step {same}; did a mounted file change?")))
}
