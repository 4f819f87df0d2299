//! Worlds that were not sampled: finds the cause in one, and rids a recorded one of what it does not need.

use crate::engine::finding::{Finding, Incident};
use crate::engine::sample::context::{Disagreement, Plan, TestContext};
use crate::engine::sample::sampling::SampleResult;
use crate::engine::sample::subject::Subject;
use crate::reduce::Reducer;
use crate::wasm::{HostError, Outcome, Recorders, Run};
use ndwasm_model::factors::{clock, env};
use ndwasm_model::{Deviation, World};
use std::time::Duration;

/// How long the search for variables that make no difference may take.
const PATIENCE: Duration = Duration::from_secs(20);

/// What came of a test's regressions.
#[derive(Default)]
pub struct SavedWorlds {
    /// Those that still disagree.
    pub found: Vec<(World, Disagreement)>,
    /// The first that hit a limit.
    pub stopped: Option<Box<Incident>>,
    /// How many agree without having reached all their deviations, and so prove nothing.
    pub stale: usize,
}

impl TestContext<'_> {
    /// Runs `world` without its deviations in the factors that are fixed.
    fn run_varied(&self, world: &World) -> Result<Run, HostError> {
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
                    && it.question() != clock::COMPUTING
                    && !run.consumed.deviations.contains(it)
            };
            match self.disagreement(&run) {
                Some(way) => saved.found.push((run.consumed, way)),
                None if matches!(run.outcome, Outcome::Limit(_)) => {
                    _ = saved.stopped.get_or_insert_with(|| self.incident(&run))
                }
                None => saved.stale += usize::from(world.deviations.iter().any(is_missed)),
            }
        }
        Ok(saved)
    }
}

/// The cause in `world`. `None` if its run agrees with the baseline's.
pub fn explain_world(
    subject: &dyn Subject,
    plan: &Plan,
    world: &World,
) -> Result<Option<Finding>, HostError> {
    let context = TestContext::begin(subject, plan)?;
    if let Some(finding) = context.settled() {
        return Ok(Some(finding));
    }
    let run = context.run_varied(world)?;
    let result = match context.disagreement(&run) {
        Some(way) => SampleResult::from((run.consumed, way)),
        None if matches!(run.outcome, Outcome::Limit(_)) => {
            SampleResult { runs: 1, stopped: Some(context.incident(&run)), ..SampleResult::default() }
        }
        None => return Ok(None),
    };
    context.conclude(result).map(Some)
}

/// The world of `run`. Of the variables that it only had in a list, it keeps those that its digest needs.
pub fn without_needless(subject: &dyn Subject, run: &Run) -> World {
    let is_doubtful = |deviation: &Deviation| env::was_only_listed(&run.profile, deviation);
    let (doubtful, sure): (Vec<_>, Vec<_>) = run.consumed.deviations.iter().cloned().partition(is_doubtful);
    let (with, digest) =
        (|kept: &[Deviation]| sure.iter().chain(kept).cloned().collect::<World>(), run.digest());
    let mut repeats = |kept: &Vec<Deviation>| {
        subject.run(with(kept), Recorders::default()).is_ok_and(|again| again.digest() == digest)
    };
    // A run that a limit ended may end elsewhere each time. It keeps the list if its own code asked for that.
    if matches!(run.outcome, Outcome::Limit(_)) {
        return with(if run.profile.count(env::ORDER) > 0 { &doubtful } else { &[] });
    }
    if doubtful.is_empty() || repeats(&Vec::new()) {
        return with(&[]);
    }
    with(&Reducer::single_items(&doubtful).jobs(1).budget(PATIENCE).run(&mut repeats).value)
}
