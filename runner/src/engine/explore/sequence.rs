//! One generated sequence: which actions it may take, which worlds it gets, and what it shows.

use super::explorer::Avoided;
use super::{Exploration, Explorer};
use crate::engine::finding::Incident;
use crate::engine::input::same_bug::Witness;
use crate::engine::sample::context::TestContext;
use crate::wasm::{HarnessRun, HostError, Outcome, Run};
use ndwasm_guest::wire::script::{Breach, Script, Step, Task};
use ndwasm_model::factors::clock;
use ndwasm_model::{Deviation, Factor, FactorSet, Sampler, Span, scramble};
use std::sync::atomic::{AtomicU64, Ordering};

/// Each sequence gets a different few of the sampler's first worlds. This many include every kind of
/// aimed world.
const FIRST_WORLDS: u64 = 32;
/// An action's value is no longer suspected of being constant after it has proved to vary this often, or
/// has been reported once. A value with few possibilities would otherwise be investigated again and
/// again.
pub const ENOUGH_FALSE_ALARMS: u32 = 3;

/// Which of a sequence's random numbers each decision uses, so that no two depend on each other.
/// A decision for each factor or action adds that one's index.
pub mod draws {
    pub const SEED: u64 = 0;
    pub const FIXED_FACTOR: u64 = 1;
    pub const FIRST_WORLD: u64 = 50;
    pub const PAUSED_READ: u64 = 51;
    pub const SWARM_ACTION: u64 = 100;
    pub const IDEMPOTENCE_SEED: u64 = 1_000;
    pub const SUITE_SEED: u64 = 2_000;
    pub const RISKED_ACTION: u64 = 10_000;
}

/// A sequence that seems to show a bug.
pub struct Suspect {
    pub steps: Vec<Step>,
    /// The actions that its reduction may use without running into a known bug.
    pub allowed: Vec<bool>,
    /// The factors that were varied. The others were held fixed to avoid known bugs.
    pub factors: FactorSet,
    pub suspicion: Suspicion,
}

/// Why a sequence is suspect.
pub enum Suspicion {
    /// The baseline fails.
    Fails,
    Disagrees(Witness),
    /// The last step's value should vary, but was the same in all worlds.
    Constant,
    /// This script could take no step at all.
    NoAction(Script, Box<Incident>),
    /// A run hit a limit, or the sandbox refused it something.
    Stopped(Box<Incident>),
}

/// How many runs there were, and their counted work.
struct Cost {
    runs: u64,
    work: std::time::Duration,
}

/// What came of one sequence.
pub struct Attempt {
    taken: Vec<usize>,
    cost: Cost,
    chosen: FactorSet,
    suspect: Option<Suspect>,
}

impl Attempt {
    pub fn add_to(self, exploration: &mut Exploration) -> Option<Suspect> {
        exploration.sequences += 1;
        exploration.runs += self.cost.runs;
        exploration.work += self.cost.work;
        exploration.chosen = exploration.chosen.union(self.chosen);
        for action in self.taken {
            exploration.taken.get_mut(action).into_iter().for_each(|count| *count += 1);
        }
        self.suspect
    }
}

/// The steps that were taken, followed by the one whose guard was running when the run ended, if any.
pub fn steps_of(played: &HarnessRun) -> Vec<Step> {
    played.taken.iter().map(|taken| &taken.step).chain(&played.guarding).cloned().collect()
}

/// The longest pause that a world may have, before one read of the clock.
pub fn longest_pause(context: &TestContext, read: u64) -> Deviation {
    Deviation::new(clock::Answer::Pause(clock::pause_budget(context.input())), Span::at(read))
}

impl Explorer<'_> {
    /// The `nth` number that sequence `k` draws.
    pub fn draw(&self, k: u64, nth: u64) -> u64 {
        scramble(scramble(scramble(self.plan.seed) ^ k).wrapping_add(nth).wrapping_add(1))
    }

    /// For each action, whether it is neither barred nor blamed for a known bug.
    pub fn unblamed_actions(&self) -> Vec<bool> {
        let is_unblamed =
            |action| !self.barred.contains(&action) && self.avoided.iter().all(|it| it.action != action);
        (0..self.description.actions.len()).map(is_unblamed).collect()
    }

    /// The actions that sequence `k` may take and the factors that it varies, chosen to avoid known bugs.
    ///
    /// Usually the blamed action is left out. Sometimes the factor is held fixed instead, or a known
    /// failure is risked, so that other bugs which need that action can still be found.
    fn avoiding(&self, k: u64) -> (Vec<bool>, FactorSet) {
        let known = self.avoided.iter().fold(FactorSet::default(), |all, it| all.union(it.factors));
        let fixed: FactorSet = known
            .iter()
            .filter(|factor| self.draw(k, draws::FIXED_FACTOR + *factor as u64).is_multiple_of(4))
            .collect();
        let mut allowed =
            Vec::from_iter((0..self.description.actions.len()).map(|it| !self.barred.contains(&it)));
        for Avoided { action, factors } in &self.avoided {
            let is_risked =
                factors.is_empty() && self.draw(k, draws::RISKED_ACTION + *action as u64).is_multiple_of(3);
            allowed[*action] &= is_risked || factors.without(fixed) != *factors;
        }
        (allowed, self.plan.factors.without(fixed))
    }

    /// Swarm testing (Groce and others, ISSTA 2012). Three sequences in four leave out about half of
    /// the actions, but never one that fills a pool from nothing.
    pub fn swarm(&self, k: u64, allowed: &[bool]) -> Vec<bool> {
        let (actions, swarms) = (&self.description.actions, self.options.swarms && !k.is_multiple_of(4));
        let is_in = |index: usize| {
            let is_root =
                actions[index].makes.is_some() && actions[index].params.iter().all(|it| it.pool().is_none());
            // Sleeping is of no use to a harness that never reads the clock.
            let is_idle = index + 1 == actions.len() && !self.reads_clock();
            allowed[index]
                && !is_idle
                && (is_root || !swarms || self.draw(k, draws::SWARM_ACTION + index as u64).is_multiple_of(2))
        };
        (0..actions.len()).map(is_in).collect()
    }

    /// Tries sequence `k`, unless an earlier one of the batch is suspect. `end` holds the lowest suspect
    /// number.
    pub fn attempt_before(&self, k: u64, end: &AtomicU64) -> Option<Result<Attempt, HostError>> {
        let attempt = (k < end.load(Ordering::Relaxed)).then(|| self.attempt(k))?;
        if attempt.as_ref().map_or(true, |attempt| attempt.suspect.is_some()) {
            end.fetch_min(k, Ordering::Relaxed);
        }
        Some(attempt)
    }

    pub fn reads_clock(&self) -> bool {
        self.found.chosen.contains(Factor::Clock)
    }

    fn is_known(&self, run: &Run) -> bool {
        let Outcome::Fail(failure) = &run.outcome else { return false };
        self.found.discoveries.iter().any(|known| known.fails_like(failure, &run.played))
    }

    fn attempt(&self, k: u64) -> Result<Attempt, HostError> {
        let (allowed, factors) = self.avoiding(k);
        let task = Task::Generate {
            seed: self.draw(k, draws::SEED),
            steps: self.options.steps,
            allowed: self.swarm(k, &allowed),
        };
        let script = self.script(task);
        let subject = self.given(&script);
        let context = TestContext::begin(&*subject, self.plan)?;
        let (baseline, mut cost) = (&context.baseline, Cost { runs: 1, work: context.baseline.work });
        let shown = match baseline.outcome {
            Outcome::Pass => self.in_other_worlds(&context, k, factors, &mut cost)?,
            _ if baseline.excuse().is_some() => {
                Some((steps_of(&baseline.played), Suspicion::Stopped(context.incident(baseline))))
            }
            Outcome::Fail(_) if self.is_known(baseline) => None,
            Outcome::Fail(_) if baseline.played.breach == Some(Breach::NoAction) => {
                Some((Vec::new(), Suspicion::NoAction(script.clone(), context.incident(baseline))))
            }
            Outcome::Fail(_) => Some((steps_of(&baseline.played), Suspicion::Fails)),
            _ => Some((steps_of(&baseline.played), Suspicion::Stopped(context.incident(baseline)))),
        };
        Ok(Attempt {
            taken: baseline.played.taken.iter().map(|taken| taken.step.action).collect(),
            cost,
            chosen: baseline.profile.chosen(&self.plan.scope),
            suspect: shown.map(|(steps, suspicion)| Suspect { steps, allowed, factors, suspicion }),
        })
    }

    fn in_other_worlds(
        &self,
        context: &TestContext,
        k: u64,
        factors: FactorSet,
        cost: &mut Cost,
    ) -> Result<Option<(Vec<Step>, Suspicion)>, HostError> {
        let baseline = &context.baseline;
        let action_of = |step: usize| Some(baseline.played.taken.get(step.checked_sub(1)?)?.step.action);
        let is_doubted = |step| {
            action_of(step)
                .and_then(|it| self.false_alarms.get(it))
                .is_some_and(|it| *it < ENOUGH_FALSE_ALARMS)
        };
        let mut constant = Vec::from_iter(baseline.played.varying.iter().filter(|it| is_doubted(it.step)));
        let sampler = Sampler::new(self.subject.name(), self.draw(k, draws::SEED), factors, context.input());
        // The stride of 11 shares no factor with `FIRST_WORLDS`, so no world comes up twice.
        let number = |nth| {
            if nth < FIRST_WORLDS {
                (self.draw(k, draws::FIRST_WORLD) % FIRST_WORLDS + 11 * nth) % FIRST_WORLDS
            } else {
                nth
            }
        };
        let count = self.options.worlds.min(context.worth(factors, &baseline.profile));
        // The sampler aims its pauses at the first and last reads, but in a harness a pause between any
        // two steps may matter. So one more world pauses at a random read.
        let read = self.draw(k, draws::PAUSED_READ).checked_rem(baseline.profile.count(clock::PAUSE));
        let pause = read
            .filter(|_| count > 0 && factors.contains(Factor::Clock))
            .map(|read| longest_pause(context, read));
        for world in (0..count)
            .map(|nth| sampler.world(1 + number(nth)))
            .chain(pause.map(|it| [it].into_iter().collect()))
        {
            let run = context.run(world)?;
            cost.runs += 1;
            cost.work += run.work;
            if matches!(run.outcome, Outcome::Limit(_)) {
                return Ok(Some((steps_of(&run.played), Suspicion::Stopped(context.incident(&run)))));
            }
            if let Some(disagreement) = context.disagreement(&run).filter(|_| !self.is_known(&run)) {
                return Ok(Some((
                    self.steps_to_divergence(context, &run),
                    Suspicion::Disagrees((run.consumed, disagreement)),
                )));
            }
            constant.retain(|ours| {
                run.played.varying.iter().any(|it| (it.step, it.ordered) == (ours.step, ours.ordered))
            });
        }
        let up_to = |count: usize| steps_of(&baseline.played).into_iter().take(count).collect();
        Ok(constant.first().map(|value| (up_to(value.step), Suspicion::Constant)))
    }

    /// The steps up to the one at which `run` fails or differs from the baseline. If a guard differed, so
    /// that the two runs took different steps there, both steps are included.
    fn steps_to_divergence(&self, context: &TestContext, run: &Run) -> Vec<Step> {
        let (mut ours, theirs) = (steps_of(&context.baseline.played), steps_of(&run.played));
        let Some(id) = context
            .baseline
            .first_difference(run, self.plan.compare)
            .filter(|_| run.outcome == Outcome::Pass)
        else {
            return theirs;
        };
        // A probability may need the later steps too.
        if self.options.final_pools.is_none() && self.options.probability.is_none() {
            let sides = context.baseline.observed_at(run, &id, self.plan.compare);
            let count = sides.into_iter().flatten().map(|it| it.step).max().unwrap_or(ours.len());
            ours.truncate(count);
            let other = count.checked_sub(1).and_then(|last| theirs.get(last));
            ours.extend(other.filter(|other| ours.last() != Some(other)).cloned());
        }
        ours
    }
}
