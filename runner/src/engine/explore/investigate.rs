//! Reduces a suspect sequence to a discovery, and notes what later sequences must avoid.

use super::explorer::Avoided;
use super::sequence::{ENOUGH_FALSE_ALARMS, Suspect, Suspicion};
use super::steps::{Scripted, SequenceSpace};
use super::{Discovered, Discovery, Explorer, Stopped};
use crate::engine::finding::Finding;
use crate::engine::input::reduction::Goal;
use crate::engine::input::same_bug::{Progress, SameBugPredicate, Witness};
use crate::engine::sample::context::{Plan, TestContext};
use crate::engine::sample::verdict::Verdict;
use crate::wasm::{HostError, Recorders, Values};
use ndwasm_guest::wire::Value;
use ndwasm_guest::wire::script::{Script, Task};
use ndwasm_model::{FactorSet, Sampler, World};
use std::time::Duration;

/// How many worlds a candidate gets to show that it is flaky. They are few, since the world that showed
/// the bug is tried first, and most candidates lack the bug and use them all.
const WORLDS: u64 = 12;
/// While a sequence is reduced, a value counts as constant if it is the same in this many worlds. They
/// are few, since the result is checked again.
const CANDIDATE_CONSTANT_WORLDS: u64 = 8;
/// The same for the first and the final sequence. A fair coin is the same in all of these once in 2^64.
const CONSTANT_WORLDS: u64 = 64;

impl Explorer<'_> {
    /// Returns whether exploring should go on. It should not if no action can be blamed, and so none
    /// avoided.
    pub fn investigate(&mut self, suspect: Suspect) -> Result<bool, HostError> {
        let Suspect { steps, allowed, factors, suspicion } = suspect;
        let actions = (0..allowed.len()).filter(|action| allowed[*action]).collect();
        let space =
            SequenceSpace { description: self.description, actions, script: self.script(Task::Describe) };
        let (last, start) = (steps.last().map(|step| step.action), space.scripted(steps));
        let discovery = match suspicion {
            Suspicion::Fails => self.reduce(&space, start, self.plan.factors, None)?,
            Suspicion::Disagrees(witness) => self.reduce(&space, start, factors, Some(witness))?,
            Suspicion::Constant => {
                let discovery = self.reduce_constant(&space, start)?;
                let false_alarms = last.and_then(|action| self.false_alarms.get_mut(action));
                false_alarms
                    .into_iter()
                    .for_each(|count| *count += if discovery.is_some() { ENOUGH_FALSE_ALARMS } else { 1 });
                discovery
            }
            Suspicion::NoAction(script, incident) => {
                Some(self.discovery(&script, Discovered::Fails(incident))?)
            }
            Suspicion::Stopped(incident) => {
                self.found.stopped.get_or_insert(Stopped {
                    script: start.as_ref().to_vec(),
                    steps: start.steps,
                    incident,
                });
                self.barred.extend(last);
                return Ok(last.is_some());
            }
        };
        let Some(discovery) = discovery else { return Ok(true) };
        // Holding a factor fixed does not avoid a failure that the baseline may have too.
        let factors = match &discovery.effect {
            Discovered::Flaky(cause) if discovery.is_difference() => cause.world.factors(),
            _ => FactorSet::default(),
        };
        let culprit = discovery.culprit.filter(|action| *action < self.description.actions.len());
        // Reduction never adds a step, so reaching a probability may take a different sequence to start
        // from.
        let share = |it: &Discovery| it.likelihood.map(|it| (it.is_met, it.share.hits));
        let falls_short = discovery.likelihood.is_some_and(|it| !it.is_met) && self.fresh_starts > 0;
        self.fresh_starts -= u32::from(falls_short);
        self.avoided.extend(culprit.filter(|_| !falls_short).map(|action| Avoided { action, factors }));
        match self.found.discoveries.iter_mut().find(|known| known.is_like(&discovery)) {
            Some(known) if share(known) < share(&discovery) => *known = discovery,
            Some(_) => {}
            None => self.found.discoveries.push(discovery),
        }
        Ok(culprit.is_some())
    }

    fn reduce(
        &self,
        space: &SequenceSpace,
        start: Scripted,
        factors: FactorSet,
        hint: Option<Witness>,
    ) -> Result<Option<Discovery>, HostError> {
        let plan = Plan { factors, runs: Some(WORLDS), ..self.plan.clone() };
        let (subject, mut sizes) =
            (self.subject.given(start.as_ref(), Duration::MAX), vec![start.steps.len() as u64]);
        let listener = &mut |progress: Progress| {
            if let Progress::Best(input) = progress
                && let Some(Script { task: Task::Play(steps), .. }) =
                    ndwasm_guest::wire::script::decode(input)
            {
                sizes.push(steps.len() as u64);
            }
            true
        };
        let goal = Goal { probability: self.options.probability, deadline: None };
        let Ok(mut predicate) =
            SameBugPredicate::begin(&*subject, &plan, start.as_ref(), hint, goal, listener)?
        else {
            return Ok(None);
        };
        let reduction = predicate.reduce(start, |start| space.reducer(start), goal)?;
        let Finding { verdict, causes, incident, .. } = reduction.finding;
        let effect = match (causes.into_iter().next(), incident) {
            (Some(cause), _) => Discovered::Flaky(Box::new(cause)),
            (None, Some(incident)) if verdict == Verdict::Fails => Discovered::Fails(incident),
            _ => return Ok(None),
        };
        let script = Script { task: Task::Play(reduction.input.steps), ..space.script.clone() };
        sizes.dedup();
        Ok(Some(Discovery { likelihood: reduction.likelihood, sizes, ..self.discovery(&script, effect)? }))
    }

    /// The value that the last step makes, if it is the same in the baseline and in `worlds` more worlds.
    fn constant(&self, scripted: &Scripted, worlds: u64) -> Result<Option<Vec<u8>>, HostError> {
        let subject = self.subject.given(scripted.as_ref(), Duration::MAX);
        let context = TestContext::begin(&*subject, self.plan)?;
        let sampler = Sampler::new(subject.name(), self.plan.seed, FactorSet::all(), context.input());
        let last = |world| {
            let played =
                subject.run(world, Recorders { values: Values::All, ..Recorders::default() })?.played;
            Ok::<_, HostError>(
                played.varying.into_iter().rfind(|it| it.step == played.taken.len()).and_then(|it| it.value),
            )
        };
        let Some(value) = last(World::BASELINE)? else { return Ok(None) };
        for k in 1..=worlds {
            if last(sampler.world(k))?.as_ref() != Some(&value) {
                return Ok(None);
            }
        }
        Ok(Some(value.to_vec()))
    }

    fn reduce_constant(
        &self,
        space: &SequenceSpace,
        start: Scripted,
    ) -> Result<Option<Discovery>, HostError> {
        let action = start.steps.last().map(|step| step.action);
        let (Some(reducer), Some(_)) = (space.reducer(&start), self.constant(&start, CONSTANT_WORLDS)?)
        else {
            return Ok(None);
        };
        let reduced = reducer.run(&mut |it: &Scripted| {
            it.steps.last().map(|step| step.action) == action
                && matches!(self.constant(it, CANDIDATE_CONSTANT_WORLDS), Ok(Some(_)))
        });
        let Some(constant) = self.constant(&reduced.value, CONSTANT_WORLDS)? else { return Ok(None) };
        let shown = Value::read(&constant).to_string();
        let script = Script { task: Task::Play(reduced.value.steps), constant, ..space.script.clone() };
        let subject = self.given(&script);
        let context = TestContext::begin(&*subject, self.plan)?;
        let discovery = self.discovery(&script, Discovered::Fails(context.incident(&context.baseline)))?;
        Ok(Some(Discovery { constant: Some(shown), ..discovery }).filter(|it| it.failure().is_some()))
    }
}
