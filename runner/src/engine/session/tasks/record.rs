//! `record`: runs once against the real machine, and saves that world.

use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::engine::session::events::SessionEvent;
use crate::engine::session::loading::modules::{Module, ModuleFile};
use crate::engine::session::loading::naming::Named;
use crate::engine::session::stored::files::{replace_privately, writable};
use crate::engine::session::stored::recording::{Recording, VERSION};
use crate::engine::{Sandboxed, describe, without_needless};
use crate::report::RunReport;
use crate::report::render::json;
use crate::wasm::{Bytes, Inputs, Recorders, Run, Sandbox, Test, real};
use ndwasm_model::factors::env;
use ndwasm_model::token::Token;
use ndwasm_model::{Deviation, World};
use std::path::PathBuf;
use std::sync::Arc;

/// The files that were read are saved up to this size in all, so that a recording stays small enough to pass on.
const ROOM_FOR_FILES: u64 = 64 << 20;

pub struct RecordOptions {
    pub file: PathBuf,
    /// The guest's arguments.
    pub args: Vec<String>,
    pub output: PathBuf,
    /// Whether to save only a digest of each file that the guest reads.
    pub digests: bool,
}

pub fn record_module(session: &Session, options: &RecordOptions) -> Result<(Recording, RunReport), Error> {
    let target = writable(&options.output)?;
    let (recording, report) = session.with_workers(|engines| {
        let module = ModuleFile::of_file(&options.file, None)?.load(session, engines, &options.args)?;
        module.notes().iter().for_each(|note| session.warn(note));
        let test = the_test(&module)?;
        session.emit(SessionEvent::Interruptible);
        let (recording, run) = options.record(session, &module, &test)?;
        Ok((recording, describe::run(&module.source.name, &test, &module.sandbox, &run.consumed, &run)))
    })?;
    replace_privately(&target, json::render(&recording).as_bytes()).map_err(|error| {
        Error::usage(
            format!("cannot save the recording to {}: {error}", options.output.display()),
            "give `--output` another file",
        )
    })?;
    Ok((recording, report))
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
pub fn variable(deviation: &Deviation) -> Option<(&str, Option<&str>)> {
    <&env::Answer>::try_from(&deviation.answer).ok()?.setting()
}

fn directories(world: &World) -> Vec<String> {
    let variables =
        world.deviations.iter().filter_map(variable).filter(|(name, _)| env::names_directory(name));
    variables.filter_map(|(_, value)| value.filter(|it| it.starts_with('/'))).map(str::to_owned).collect()
}

impl RecordOptions {
    fn record(&self, session: &Session, module: &Module, test: &Test) -> Result<(Recording, Run), Error> {
        let settings = session.settings().run;
        let (world, inputs) = (real::world()?, settings.inputs(&self.args, session.runfiles.clone())?);
        let sandbox = Sandbox::new(
            module.sandbox.program(),
            Inputs { directories: directories(&world), ..inputs.clone() },
            settings.limits(),
        )?;
        let run =
            session.run_live(&sandbox, test, world, Recorders { is_real: true, ..Recorders::default() })?;
        let files = sandbox.snapshot(if self.digests { 0 } else { ROOM_FOR_FILES })?;
        let world = without_needless(&Sandboxed::new(sandbox, test), &run);
        let recording = Recording {
            recording: VERSION,
            module: self.file.clone(),
            digest: run.digest().to_string(),
            args: inputs.args,
            env: inputs.variables,
            passed: Some(settings.passed().map(|(name, _)| name.clone()).collect()),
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
}
