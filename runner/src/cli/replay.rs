//! `replay`: runs the world of a token again.

use super::Error;
use super::call::Call;
use super::echo::{self, Piped};
use super::machine::Machine;
use super::modules::{Module, Source, Sources};
use super::naming::{Named, read_saved};
use super::output::{Output, warn};
use super::selection::Selection;
use super::workers::Jobs;
use crate::guest::Engines;
use crate::report::{Outcome, RunReport, describe, human};
use crate::sandbox::{self, HostError, Run, Test, Values, Watch};
use crate::world::token::{Origin, Token, fingerprint};
use crate::world::{Trace, World};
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
    machine: Machine,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    selection: Selection,
}

pub fn execute(call: &Call) -> Result<u8, Error> {
    let args: Args = call.options(&[])?;
    let (token, recording) = read_saved(&args.token)?;
    let recording = args.from.as_deref().map(read_saved).transpose()?.map_or(recording, |(_, from)| from);
    args.output.prepare(args.file.as_slice())?;
    let sources = Sources::recorded(args.file.as_slice(), &args.selection, recording)?.list;
    let report = args.jobs.with_workers(&args.machine.limits(), |engines| {
        let (module, test) = args.find(&token.origin, &sources, engines)?;
        let mut module = module.with(&call.options(&call.overrides_for(&module.source.name, &test.name))?)?;
        if !token.script.is_empty() {
            module.sandbox = module.sandbox.given(&test, &token.script, Duration::MAX);
        }
        args.replay(&token, &module, &test)
    })?;
    args.output.write(&report, human::run)?;
    Ok(report.exit_code() as u8)
}

impl Args {
    /// The token's test: in the very build if that is there, and else in a module of its name.
    fn find(&self, origin: &Origin, sources: &[Source], engines: &Engines) -> Result<(Module, Test), Error> {
        let is_named = |source: &&Source| fingerprint(source.name.as_bytes()) == origin.module;
        let any_is_named = sources.iter().any(|source| is_named(&source));
        let mut found = None;
        for source in sources.iter().filter(|source| is_named(source) || !any_is_named) {
            let module = source.load(engines, &self.machine, &self.args)?;
            match module.test_of(origin)? {
                Some(test) if module.sandbox.guest().build == origin.build => return Ok((module, test)),
                Some(test) => _ = found.get_or_insert((module, test)),
                None => {}
            }
        }
        found.ok_or_else(|| {
            let place =
                self.file.as_ref().map_or("the selected targets".to_owned(), |it| it.display().to_string());
            Error::usage(
                format!("the token's test is not in {place}"),
                "name the module that it came from; if the test was renamed, run `ndwasm check` again",
            )
        })
    }

    fn replay(&self, token: &Token, module: &Module, test: &Test) -> Result<RunReport, Error> {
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
                Watch { trace, memory: self.verify, echo, values: Values::All, ..Watch::default() },
            )
        };
        let run = if self.output.is_for_scripts() {
            run(None)
        } else {
            echo::showing(Piped::AsText, |it| run(Some(it)))
        }?;
        let guest = module.sandbox.guest();
        let mut report = describe::run(&module.source.name, test, guest, &token.world, &run);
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
        if self.verify && !matches!(run.outcome, sandbox::Outcome::Limit(sandbox::Limit::Timeout { .. })) {
            report.verified = Some(verify(module, test, &token.world, &run)?);
        }
        report.notes = notes;
        Ok(report)
    }
}

/// Runs the world again, and gives the number of steps at which its memory was compared.
fn verify(module: &Module, test: &Test, world: &World, first: &Run) -> Result<usize, HostError> {
    let second = module.sandbox.run(test, world.clone(), Watch { memory: true, ..Watch::default() })?;
    if first.memory_digests == second.memory_digests && first.digest() == second.digest() {
        return Ok(first.memory_digests.len());
    }
    let same = first.memory_digests.iter().zip(&second.memory_digests).take_while(|(a, b)| a == b).count();
    Err(HostError(format!("two runs of one world differ at step {same}; did a mounted file change?")))
}
