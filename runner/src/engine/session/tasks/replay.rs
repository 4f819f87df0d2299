//! `replay`: runs the world of a token again.

use crate::engine::session::config::settings::TestSettings;
use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::engine::session::loading::modules::{Module, ModuleFiles};
use crate::engine::session::loading::naming::Named;
use crate::engine::{Sandboxed, describe, some_world_passes};
use crate::report::{Outcome, RunReport};
use crate::wasm::{self, Engines, HostError, Recorders, Run, Test, Values};
use ndwasm_model::token::{Origin, Token};
use ndwasm_model::{Trace, World};
use std::path::PathBuf;
use std::time::Duration;

pub struct ReplayOptions {
    pub token: Token,
    /// The module, if the user named one.
    pub file: Option<PathBuf>,
    /// The guest's arguments.
    pub args: Vec<String>,
    /// Whether to list each choice.
    pub trace: bool,
    /// Whether to list each system call.
    pub strace: bool,
    /// Whether to run it twice, and compare the guest's memory.
    pub verify: bool,
    /// Whether the guest's output is emitted while it runs.
    pub is_live: bool,
}

pub fn replay_token(
    session: &Session,
    sources: &ModuleFiles,
    options: &ReplayOptions,
) -> Result<RunReport, Error> {
    let token = &options.token;
    session.with_workers(|engines| {
        let (module, test) = options.find(session, &token.origin, sources, engines)?;
        let mut module = module.with(&session.settings_for(&module.source.id_of(&test.name)).run)?;
        if !token.script.is_empty() {
            module.sandbox = module.sandbox.given(&test, &token.script, Duration::MAX);
        }
        options.replay(session, token, &module, &test)
    })
}

impl ReplayOptions {
    /// The token's test: in the very build if that is there, and else in the one module that can be meant.
    fn find(
        &self,
        session: &Session,
        origin: &Origin,
        sources: &ModuleFiles,
        engines: &Engines,
    ) -> Result<(Module, Test), Error> {
        let mut found = Vec::new();
        for source in sources.named_by(origin)? {
            let module = source.load(session, engines, &self.args)?;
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

    fn replay(
        &self,
        session: &Session,
        token: &Token,
        module: &Module,
        test: &Test,
    ) -> Result<RunReport, Error> {
        let here = Named::of(module, test).origin();
        let mut notes = Vec::new();
        if !module.shares_worlds_with(token.origin.triple) {
            notes.push(format!(
                "this token is of a build for {}, so on {} the run may differ",
                token.origin.triple, here.triple
            ));
        } else if here.build != token.origin.build {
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
        notes.iter().for_each(|note| session.warn(note));

        let trace = if self.trace { Trace::Everything } else { Trace::Nothing };
        let recorders = Recorders {
            trace,
            calls: self.strace,
            memory: self.verify,
            values: Values::All,
            ..Recorders::default()
        };
        let run = if self.is_live {
            session.run_live(&module.sandbox, test, token.world.clone(), recorders)
        } else {
            module.sandbox.run(test, token.world.clone(), recorders)
        }?;

        let mut report = describe::run(&module.source.name, test, &module.sandbox, &token.world, &run);
        // As under `check`, a refusal excuses a failure only if no world passes.
        if matches!(run.outcome, wasm::Outcome::Fail(_)) && run.excuse().is_some() {
            let plan = session.plan(&TestSettings::default(), module.sandbox.inputs(), test);
            if some_world_passes(&Sandboxed::new(module.sandbox.clone(), test), &plan)? {
                report.withdraw_excuse(&run);
                report.notes.iter().for_each(|note| session.warn(note));
            }
        }
        if report.outcome == Outcome::Pass && !report.unreached.is_empty() {
            notes.push("some deviations were never reached, so this pass may prove nothing".to_owned());
            notes.last().inspect(|note| session.warn(note));
        }
        if module.source.recording.as_ref().is_some_and(|it| it.token == *token && it.digest != report.digest)
        {
            notes.push("this run differs from the one that was recorded".to_owned());
            notes.last().inspect(|note| session.warn(note));
        }
        report.trace = self.trace.then(|| describe::trace(&module.sandbox, &run));
        report.strace = self.strace.then(|| describe::system_calls(test, &run));
        // Where a timeout ends a run depends on the host's speed, so two such runs cannot be compared.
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
