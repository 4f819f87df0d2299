//! Runs the worlds in which a test disagreed before, which are stored as its regressions.

use super::context::{Disagreement, TestContext};
use crate::engine::finding::Incident;
use crate::wasm::{HostError, Outcome, Run};
use ndwasm_model::{Deviation, OF_ALL_WORLDS, World};

/// What the saved worlds of a test showed.
#[derive(Default)]
pub struct SavedWorlds {
    /// Those that still disagree.
    pub found: Vec<(World, Disagreement)>,
    /// The first that hit a limit.
    pub stopped: Option<Box<Incident>>,
    /// How many agree with the baseline but did not use all their deviations. The test has changed, so
    /// they prove nothing.
    pub stale: usize,
}

impl TestContext<'_> {
    /// Runs `world` without its deviations in the factors that are fixed.
    pub fn run_varied(&self, world: &World) -> Result<Run, HostError> {
        self.run(
            world.deviations.iter().filter(|it| self.plan.factors.contains(it.factor())).cloned().collect(),
        )
    }

    pub fn try_saved_worlds(&self) -> Result<SavedWorlds, HostError> {
        let mut saved = SavedWorlds::default();
        for world in &self.plan.saved {
            let run = self.run_varied(world)?;
            let is_missed = |it: &Deviation| {
                self.plan.factors.contains(it.factor())
                    && !OF_ALL_WORLDS.contains(&it.question())
                    && !run.consumed.deviations.contains(it)
            };
            match self.confirmed_disagreement(&run)? {
                Some(disagreement) => saved.found.push((run.consumed, disagreement)),
                None if matches!(run.outcome, Outcome::Limit(_)) => {
                    _ = saved.stopped.get_or_insert_with(|| self.incident(&run))
                }
                None => saved.stale += usize::from(world.deviations.iter().any(is_missed)),
            }
        }
        Ok(saved)
    }
}
