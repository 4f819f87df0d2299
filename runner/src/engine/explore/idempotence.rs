//! Looks for actions that could be marked idempotent, by playing sequences with each step twice.

use super::Explorer;
use super::sequence::{draws, steps_of};
use crate::wasm::{Digest, HostError, Recorders, Run, TakenStep};
use ndwasm_guest::wire::script::{Action, Param, Script, Task};
use ndwasm_model::World;
use rayon::prelude::*;

/// How many sequences are played. One counterexample rules an action out, and it may need a rare state.
const SEQUENCES: u64 = 400;
/// The steps of each before they are doubled: enough for the pools to fill and change.
const STEPS: usize = 50;
/// An action is suggested only if it changed a pool this often and then did nothing new when repeated. An
/// action that seldom does anything would look idempotent too.
const LEAST_SEEN: usize = 10;

/// One action twice in a row.
struct Repeat {
    action: usize,
    /// Whether the first call changed a pool.
    changed: bool,
    /// Whether the second call gave the same result and left the same pools.
    was_alike: bool,
}

fn repeats(run: &Run) -> Vec<Repeat> {
    let mut seen: Vec<Vec<Digest>> = vec![Vec::new(); run.played.taken.len() + 1];
    for observed in &run.observed {
        seen[observed.step].push(observed.ordered);
    }
    // The first digest of a step is its result's, and the rest are the pools'.
    let pools = |step: usize| seen[step].get(1..);
    let pairs = run.played.taken.windows(2).zip(1..).filter(|(pair, _)| pair[0] == pair[1]);
    let repeat = |(pair, nth): (&[TakenStep], usize)| Repeat {
        action: pair[0].step.action,
        changed: pools(nth) != pools(nth - 1),
        was_alike: seen[nth] == seen[nth + 1],
    };
    pairs.map(repeat).collect()
}

impl Explorer<'_> {
    pub fn seem_idempotent(&self) -> Result<Vec<usize>, HostError> {
        let play = |task| {
            self.given(&Script { final_pools: None, ..self.script(task) })
                .run(World::BASELINE, Recorders::default())
        };
        let sequence = |k| {
            let first = play(Task::Generate {
                seed: self.draw(k, draws::IDEMPOTENCE_SEED),
                steps: STEPS,
                allowed: self.swarm(k, &self.unblamed_actions()),
            })?;
            let twice = steps_of(&first.played).into_iter().flat_map(|step| [step.clone(), step]);
            Ok(repeats(&play(Task::Play(twice.collect()))?))
        };
        // A short exploration skips this, since fewer sequences would give wrong suggestions.
        let count = if self.found.sequences >= SEQUENCES { SEQUENCES } else { 0 };
        let all: Vec<_> = (0..count).into_par_iter().map(sequence).collect::<Result<_, _>>()?;
        let seems = |(index, action): &(usize, &Action)| {
            let own = || all.iter().flatten().filter(|repeat| repeat.action == *index);
            let changes = action.params.iter().any(|it| matches!(it, Param::Pool { is_mutable: true, .. }));
            changes
                && !action.is_idempotent
                && action.makes.is_none()
                && own().all(|repeat| repeat.was_alike)
                && own().filter(|repeat| repeat.changed).count() >= LEAST_SEEN
        };
        Ok(self.description.actions.iter().enumerate().filter(seems).map(|(index, _)| index).collect())
    }
}
