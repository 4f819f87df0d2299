//! `run`: runs a whole module once.

use crate::engine::describe;
use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::engine::session::loading::modules::Module;
use crate::report::RunReport;
use crate::wasm::{Recorders, Test};
use ndwasm_model::{Sampler, SamplerInput, World};

#[derive(Clone, Copy)]
pub struct RunOptions {
    /// Whether to list each system call.
    pub strace: bool,
    /// Whether the guest's output is emitted while it runs.
    pub is_live: bool,
}

/// Runs the baseline or, with a seed, one other world.
pub fn run_once(session: &Session, module: &Module, options: RunOptions) -> Result<RunReport, Error> {
    let worlds = session.settings().worlds;
    let (sandbox, test) = (&module.sandbox, Test::command());
    let notes = module.notes();
    notes.iter().for_each(|note| session.warn(note));
    // A seed in the file is meant for a check, so only a typed one leaves the baseline.
    let world = match session.typed.worlds.seed {
        None => World::BASELINE,
        Some(seed) => {
            let baseline = sandbox.run(&test, World::BASELINE, Recorders::default())?;
            let input = SamplerInput {
                scope: &worlds.scope(sandbox.inputs(), session.config),
                profile: &baseline.profile,
            };
            Sampler::new(&test.name, seed, worlds.factors(), input).any_world()
        }
    };
    let recorders = Recorders { calls: options.strace, ..Recorders::default() };
    let run = if options.is_live {
        session.run_live(sandbox, &test, world, recorders)
    } else {
        sandbox.run(&test, world, recorders)
    }?;
    let mut report = describe::run(&module.source.name, &test, sandbox, &run.consumed, &run);
    report.strace = options.strace.then(|| describe::system_calls(&test, &run));
    report.notes = notes;
    Ok(report)
}
