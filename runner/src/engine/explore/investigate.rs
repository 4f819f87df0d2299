//! From a suspect sequence to a discovery, and to what later sequences must avoid.

use super::sequence::{ACQUITTALS, Sign, Suspect};
use super::steps::{Scripted, Space};
use super::{Discovered, Discovery, Explorer};
use crate::engine::finding::{Effect, Finding};
use crate::engine::input::reduction::Goal;
use crate::engine::input::same_bug::{Progress, SameBugPredicate, Witness};
use crate::engine::sample::context::{Plan, TestContext};
use crate::engine::sample::subject::own_frame;
use crate::engine::sample::verdict::Verdict;
use crate::wasm::{Failure, HarnessRun, HostError, Outcome, Recorders, Values};
use ndwasm_guest::wire::Value;
use ndwasm_guest::wire::script::{Breach, Script, Task};
use ndwasm_model::{FactorSet, Sampler, World};
use std::time::Duration;

/// How many worlds a candidate gets to show that it is flaky.
const WORLDS: u64 = 12;
/// A value is taken not to vary if it is the same in this many worlds, and the last check has the most.
const CONSTANT_WORLDS: [u64; 2] = [8, 64];

impl Discovery {
    pub fn failure(&self) -> Option<&Failure> {
        match &self.effect {
            Discovered::Fails(incident) => match &incident.outcome {
                Outcome::Fail(failure) => Some(failure),
                _ => None,
            },
            Discovered::Flaky(cause) => match &cause.effect {
                Effect::Fails(failure) | Effect::Passes(failure) => Some(failure),
                Effect::Differs(_) => None,
            },
        }
    }

    /// Where two tries of one step differ only in a deviating world, the bug is the difference that this world makes.
    fn is_difference(&self) -> bool {
        let Discovered::Flaky(cause) = &self.effect else { return false };
        match cause.effect {
            Effect::Fails(_) => matches!(self.played.breach, Some(Breach::Failure | Breach::Idempotence)),
            Effect::Passes(_) => false,
            Effect::Differs(_) => true,
        }
    }

    /// A failure is known by its place and its rule.
    pub fn fails_like(&self, failure: &Failure, played: &HarnessRun) -> bool {
        self.failure().is_some_and(|own| own.is_like(failure)) && self.played.breach == played.breach
    }

    /// A difference is known by its action and its lines.
    fn is_like(&self, other: &Discovery) -> bool {
        let sites = |discovery: &Discovery| match &discovery.effect {
            Discovered::Flaky(cause) => Vec::from_iter(
                cause.sites.iter().map(|it| (it.deviation.factor(), own_frame(&it.stack).cloned())),
            ),
            Discovered::Fails(_) => Vec::new(),
        };
        match (self.failure(), other.failure()) {
            _ if self.is_difference() && other.is_difference() => {
                self.culprit == other.culprit && sites(self) == sites(other)
            }
            (_, Some(failure)) => self.fails_like(failure, &other.played),
            (None, None) => self.culprit == other.culprit && sites(self) == sites(other),
            _ => false,
        }
    }
}

impl Explorer<'_> {
    /// Gives whether there is any use in going on.
    pub fn investigate(&mut self, suspect: Suspect) -> Result<bool, HostError> {
        let Suspect { steps, allowed, factors, sign } = suspect;
        let actions = (0..allowed.len()).filter(|action| allowed[*action]).collect();
        let space = Space { description: self.description, actions, script: self.script(Task::Describe) };
        let (last, start) = (steps.last().map(|step| step.action), space.scripted(steps));
        let discovery = match sign {
            Sign::Fails => self.reduce(&space, start, self.plan.factors, None)?,
            Sign::Disagrees(witness) => self.reduce(&space, start, factors, Some(witness))?,
            Sign::Constant => {
                let discovery = self.reduce_constant(&space, start)?;
                let acquittals = last.and_then(|action| self.acquittals.get_mut(action));
                acquittals
                    .into_iter()
                    .for_each(|count| *count += if discovery.is_some() { ACQUITTALS } else { 1 });
                discovery
            }
            Sign::NoAction(script, incident) => Some(self.discovery(&script, Discovered::Fails(incident))?),
            Sign::Stopped(incident) => {
                self.found.stopped.get_or_insert((start.as_ref().to_vec(), start.steps, incident));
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
        // Reduction adds no step, so a probability may take another sequence to start from.
        let share = |it: &Discovery| it.likelihood.map(|(is_met, share)| (is_met, share.hits));
        let falls_short = share(&discovery).is_some_and(|(is_met, _)| !is_met) && self.fresh_starts > 0;
        self.fresh_starts -= u32::from(falls_short);
        self.avoided.extend(culprit.filter(|_| !falls_short).map(|action| (action, factors)));
        match self.found.discoveries.iter_mut().find(|known| known.is_like(&discovery)) {
            Some(known) if share(known) < share(&discovery) => *known = discovery,
            Some(_) => {}
            None => self.found.discoveries.push(discovery),
        }
        Ok(culprit.is_some())
    }

    fn reduce(
        &self,
        space: &Space,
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

    /// The value that the last step makes in the baseline and in this many more worlds, of all factors.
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

    fn reduce_constant(&self, space: &Space, start: Scripted) -> Result<Option<Discovery>, HostError> {
        let ([few, many], action) = (CONSTANT_WORLDS, start.steps.last().map(|step| step.action));
        let (Some(reducer), Some(_)) = (space.reducer(&start), self.constant(&start, many)?) else {
            return Ok(None);
        };
        let reduced = reducer.run(&mut |it: &Scripted| {
            it.steps.last().map(|step| step.action) == action && matches!(self.constant(it, few), Ok(Some(_)))
        });
        let Some(constant) = self.constant(&reduced.value, many)? else { return Ok(None) };
        let shown = Value::read(&constant).to_string();
        let script = Script { task: Task::Play(reduced.value.steps), constant, ..space.script.clone() };
        let subject = self.given(&script);
        let context = TestContext::begin(&*subject, self.plan)?;
        let discovery = self.discovery(&script, Discovered::Fails(context.incident(&context.baseline)))?;
        Ok(Some(Discovery { constant: Some(shown), ..discovery }).filter(|it| it.failure().is_some()))
    }
}
