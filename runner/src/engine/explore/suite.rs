//! Sequences for a regression suite: each passes alike in many worlds, with the values that it gave.

use super::Explorer;
use super::sequence::{draws, steps_of};
use crate::engine::sample::context::TestContext;
use crate::engine::sample::sampling::{Budget, SampleRequest};
use crate::wasm::{HostError, Observed, Outcome, Recorders, TakenStep, Values};
use ndwasm_guest::wire::script::{Script, Task};
use ndwasm_model::World;

/// The most tests in a suite, so that the generated file can still be reviewed. Up to four times as many
/// sequences are tried, since unstable ones are dropped.
const TESTS: usize = 20;

pub struct Regression {
    pub taken: Vec<TakenStep>,
    pub observed: Vec<Observed>,
}

impl Regression {
    /// A sequence must be stable in this many worlds, so that the suite does not become a flaky test
    /// itself.
    pub const WORLDS: u64 = 200;
}

impl Explorer<'_> {
    /// Generates the suite's sequences. They take no action that a bug was blamed on, and never sleep.
    pub fn suite(&self) -> Result<Vec<Regression>, HostError> {
        let mut allowed = self.unblamed_actions();
        allowed.last_mut().into_iter().for_each(|sleep| *sleep = false);
        let given = |task| self.given(&Script { final_pools: None, ..self.script(task) });
        let stable = |k| {
            let generate = Task::Generate {
                seed: self.draw(k, draws::SUITE_SEED),
                steps: self.options.steps,
                allowed: allowed.clone(),
            };
            let subject = given(Task::Play(steps_of(
                &given(generate).run(World::BASELINE, Recorders::default())?.played,
            )));
            let context = TestContext::begin(&*subject, self.plan)?;
            let budget = Budget::Exactly(Regression::WORLDS);
            let result =
                context.sample(&SampleRequest { factors: self.plan.factors, budget, stop_at: &|_| true })?;
            let run =
                subject.run(World::BASELINE, Recorders { values: Values::All, ..Recorders::default() })?;
            let is_stable = run.outcome == Outcome::Pass && result.disagreed == 0 && result.stopped.is_none();
            // If a second play gives other values, there is state in a static, and the test would depend
            // on those before it.
            let twice = given(Task::PlayTwice(steps_of(&run.played)))
                .run(World::BASELINE, Recorders::default())?
                .observed;
            let digests = |all: &[Observed]| Vec::from_iter(all.iter().map(|it| it.ordered));
            let is_wanted = is_stable
                && digests(&twice) == digests(&run.observed).repeat(2)
                && !run.played.taken.is_empty();
            Ok(is_wanted.then_some(Regression { taken: run.played.taken, observed: run.observed }))
        };
        (0..4 * TESTS as u64).filter_map(|k| stable(k).transpose()).take(TESTS).collect()
    }
}
