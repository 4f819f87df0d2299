//! `record`: runs once against the real machine, and saves that world.

use super::call::Call;
use super::files::{replace_privately, writable};
use super::live_output::Piped;
use super::machine::RunArgs;
use super::modules::{Module, ModuleFile};
use super::naming::Named;
use super::output::warn;
use super::recording::{Recording, VERSION};
use super::workers::Jobs;
use super::{Error, live_output as echo, signals};
use crate::engine::{Sandboxed, without_needless};
use crate::report::render::{human, json};
use crate::report::text::quoted;
use crate::report::{ExitCode, describe};
use crate::wasm::{Bytes, Inputs, Recorders, Run, Sandbox, Test, interrupt, real};
use ndwasm_model::factors::env;
use ndwasm_model::token::Token;
use ndwasm_model::units::count;
use ndwasm_model::{Deviation, World};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

/// The files that were read are saved up to this size in all.
const ROOM_FOR_FILES: u64 = 64 << 20;
const MOST_NAMED: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    /// A command or test binary, as .wasm or .wat
    #[arg(value_name = "WASM")]
    file: PathBuf,
    /// Arguments for the guest
    #[arg(last = true, value_name = "ARGS")]
    args: Vec<String>,
    /// Where to save the recording. It may hold secrets
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Save only a digest of each file that the guest reads. A replay then needs the same files
    #[arg(long)]
    digests: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    machine: RunArgs,
}

pub fn execute(call: &Call) -> Result<u8, Error> {
    let args: Args = call.options(&[])?;
    let target = writable(&args.output)?;
    let (recording, report) = args.jobs.with_workers(&args.machine.limits(), |engines| {
        let module = ModuleFile::of_file(&args.file, None)?.load(engines, &args.machine, &args.args)?;
        module.notes().iter().for_each(|note| warn(note));
        let test = the_test(&module)?;
        signals::allow_winding_up();
        let (recording, run) = args.record(&module, &test)?;
        Ok((
            recording,
            describe::run(&module.source.name, &test, module.sandbox.guest(), &run.consumed, &run),
        ))
    })?;
    replace_privately(&target, json::render(&recording).as_bytes()).map_err(|error| {
        Error::usage(
            format!("cannot save the recording to {}: {error}", args.output.display()),
            "give `--output` another file",
        )
    })?;
    if report.guest_exit_code.is_none() && !interrupt::is_asked() {
        _ = writeln!(anstream::stderr(), "\n{}", human::ending(&report));
    }
    _ = write!(
        anstream::stderr(),
        "{}",
        human::paragraphs(&[args.summary(&recording)]).trim_end().to_owned() + "\n"
    );
    Ok(if interrupt::is_asked() { ExitCode::Interrupted as u8 } else { report.own_exit_code() })
}

/// Arguments that select one test of a test binary run it as `check` does. Else the whole module runs.
fn the_test(module: &Module) -> Result<Test, Error> {
    let tests = module.sandbox.tests()?;
    Ok(match &tests[..] {
        [test] if test.ignored.is_none() => test.clone(),
        _ => Test::command(),
    })
}

/// A variable's name and its value, if a deviation sets one.
fn variable(deviation: &Deviation) -> Option<(&str, Option<&str>)> {
    <&env::Answer>::try_from(&deviation.answer).ok()?.setting()
}

fn directories(world: &World) -> Vec<String> {
    let variables =
        world.deviations.iter().filter_map(variable).filter(|(name, _)| env::names_directory(name));
    variables.filter_map(|(_, value)| value.filter(|it| it.starts_with('/'))).map(str::to_owned).collect()
}

fn named<'a>(noun: &str, names: impl Iterator<Item = &'a str>) -> Option<String> {
    let names = Vec::from_iter(names);
    let more = if names.len() > MOST_NAMED { ", ..." } else { "" };
    let shown = names[..names.len().min(MOST_NAMED)].join(", ");
    (!names.is_empty()).then(|| format!("{} ({shown}{more})", count(names.len() as u64, noun)))
}

impl Args {
    fn record(&self, module: &Module, test: &Test) -> Result<(Recording, Run), Error> {
        let (world, inputs) = (real::world()?, self.machine.inputs(&self.args)?);
        let sandbox = Sandbox::new(
            module.sandbox.program(),
            Inputs { directories: directories(&world), ..inputs.clone() },
            self.machine.limits(),
        )?;
        let recorders = |echo| Recorders { is_real: true, echo: Some(echo), ..Recorders::default() };
        let run = echo::showing(Piped::AsTheyAre, sandbox.secrets(), |echo| {
            sandbox.run(test, world, recorders(echo))
        })?;
        let files = sandbox.snapshot(if self.digests { 0 } else { ROOM_FOR_FILES })?;
        let world = without_needless(&Sandboxed::new(sandbox, test), &run);
        let recording = Recording {
            recording: VERSION,
            module: self.file.clone(),
            digest: run.digest().to_string(),
            args: inputs.args,
            env: inputs.variables,
            passed: Some(self.machine.passed().map(|(name, _)| name.clone()).collect()),
            mounts: inputs.mounts.into_iter().map(|mount| (mount.host, mount.guest)).collect(),
            now: inputs.now,
            bare: inputs.is_bare,
            directories: directories(&world),
            token: Token { origin: Named::of(module, test).origin(), world, script: Vec::new() },
            stdin: Bytes(inputs.stdin),
            files: Arc::new(files),
            masks_values: false,
            path: self.output.clone(),
        };
        Ok((recording, run))
    }

    fn summary(&self, recording: &Recording) -> String {
        let read =
            recording.token.world.deviations.iter().filter_map(variable).filter(|(_, value)| value.is_some());
        let held = [
            (!recording.args.is_empty()).then(|| "the arguments".to_owned()),
            (!recording.stdin.0.is_empty()).then(|| "standard input".to_owned()),
            named("declared variable", recording.env.keys().map(String::as_str)),
            named("variable", read.map(|(name, _)| name)),
            named("file", recording.files.whole()),
            named("digest", recording.files.digests().map(|(path, _)| path)),
        ];
        let held = Vec::from_iter(held.into_iter().flatten()).join("; ");
        let held = if held.is_empty() { "no variable and no file" } else { &held };
        let path = self.output.display().to_string();
        format!(
            "saved {path}. A recording may hold secrets, so only what the guest was given or read is in it\n\
             it holds: {held}\n\
             replay it with: ndwasm replay {}",
            quoted(&path)
        )
    }
}
