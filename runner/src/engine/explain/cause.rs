//! From a disagreeing world to its cause: the deviations, their source lines, and the margin.

use super::race;
use super::shrink::Shrinker;
use crate::engine::finding::{Cause, Effect, Site};
use crate::engine::sample::context::{Disagreement, TestContext};
use crate::engine::sample::sampling::{Budget, LEAST_WORLDS, SampleRequest};
use crate::engine::sample::subject::own_frame;
use crate::reduce;
use crate::wasm::{HostError, Outcome, Recorders, Run};
use ndwasm_model::factors::layout;
use ndwasm_model::{Choice, Deviation, Extent, Factor, FactorSet, Span, Trace, World};

/// How many worlds a factor's absence gets to show that the cause does not need it.
const WORLDS_WITHOUT: u64 = 1_000;
/// A margin must hold at this many points between itself and the end of its scale.
const MARGIN_PROBES: u64 = 8;
const LATER_BLOCKS: usize = 256;

impl TestContext<'_> {
    /// `None` if all that another test did was to stand in for a factor that is not varied.
    pub fn explain(&self, world: World, way: &Disagreement) -> Result<Option<Cause>, HostError> {
        let mut shrinker = Shrinker::new(self, way, world)?;
        shrinker.shrink();
        while let Some(world) = self.with_fewer_factors(shrinker.world().factors(), way)?
            && shrinker.adopt(world)
        {
            shrinker.shrink();
        }
        if !shrinker.world().factors().without(self.plan.factors).is_empty() {
            return Ok(None);
        }
        self.leave_start_up(&mut shrinker)?;
        let world = shrinker.world().clone();
        let margin = (0..world.deviations.len()).rev().find_map(|index| self.margin(&mut shrinker, index));
        let access_log =
            [Factor::Schedule, Factor::Order].into_iter().any(|factor| world.factors().contains(factor));
        let (sites, run) = self.locate(&mut shrinker, access_log)?;
        let effect = match (self.disagreement(&run), &self.baseline.outcome) {
            (Some(Disagreement::Fails(failure)), _) => Effect::Fails(failure),
            (Some(Disagreement::Passes), Outcome::Fail(failure)) => Effect::Passes(failure.clone()),
            (Some(Disagreement::Step(step)), _) => Effect::Differs(self.difference(&run, step)?),
            _ => return Err(HostError::two_results()),
        };
        let (turns, blocked) = (race::turns(self.subject, &run.access_log), self.blocked(&run));
        let (sides, sizes) = (self.sides(&world)?, shrinker.sizes);
        let refusal = run.excuse().or(self.baseline.excuse()).cloned();
        Ok(Some(Cause { world, effect, refusal, sites, turns, blocked, margin, sides, sizes }))
    }

    /// A block that libc allocates before `main` moves all later ones, and would take the blame for them.
    fn leave_start_up(&self, shrinker: &mut Shrinker) -> Result<(), HostError> {
        let [moved] = &shrinker.world().deviations.clone()[..] else { return Ok(()) };
        if moved.question() != layout::PLACE || !moved.span.is_single() {
            return Ok(());
        }
        if self.locate(shrinker, false)?.0.iter().all(|site| own_frame(&site.stack).is_none()) {
            let later = moved.span.start + 1..shrinker.best.profile.count_for(moved);
            let answer = layout::Answer::Place { seed: 1, which: layout::Which::All };
            let mut latest_first =
                later.rev().take(LATER_BLOCKS).map(|block| Deviation::new(answer.clone(), Span::at(block)));
            latest_first.any(|deviation| shrinker.adopt(World::from_iter([deviation])));
        }
        Ok(())
    }

    /// Where each deviation of the shrinker's world enters the guest, and the run that showed it.
    pub fn locate(&self, shrinker: &mut Shrinker, access_log: bool) -> Result<(Vec<Site>, Run), HostError> {
        let world = shrinker.world().clone();
        let choices: Vec<_> = (0..world.deviations.len()).map(|index| entry(shrinker, index)).collect();
        if let Some(fault) = shrinker.fault.take() {
            return Err(fault);
        }
        let recorders = Recorders { trace: Trace::Only(choices.clone()), access_log, ..Recorders::default() };
        let run = self.subject.run(world.clone(), recorders)?;
        let site = |(deviation, choice): (&Deviation, &Choice)| {
            let traced = run.traced.iter().find(|traced| traced.asked.choice == *choice);
            let stack = traced.map(|traced| self.subject.frames(&traced.stack)).unwrap_or_default();
            Site { deviation: deviation.clone(), stack, step: traced.and_then(|traced| traced.step) }
        };
        Ok((world.deviations.iter().zip(&choices).map(site).collect(), run))
    }

    /// One factor can seem needed only because it steered another's luck, as hash order may decide
    /// which item gets which random number. So look for the same disagreement without each.
    fn with_fewer_factors(&self, factors: FactorSet, way: &Disagreement) -> Result<Option<World>, HostError> {
        let budget = Budget::Within { least: LEAST_WORLDS, most: WORLDS_WITHOUT, work: self.plan.budget };
        // An earlier test also moves addresses and the clock, which any factor might do as well.
        let without = |factor| {
            if factor == Factor::Order { FactorSet::all() } else { factors }.without(FactorSet::only(factor))
        };
        let mut controls: Vec<_> = factors.iter().map(|factor| (without(factor), budget)).collect();
        if factors.contains(Factor::Order) {
            // Addresses are worth few worlds as a rule, but here there is reason to look harder.
            let affordable = self.plan.budget.as_nanos() / self.baseline.work.as_nanos().max(1);
            let worlds = affordable.clamp(LEAST_WORLDS.into(), WORLDS_WITHOUT.into()) as u64;
            controls.push((FactorSet::only(Factor::Layout), Budget::Exactly(worlds)));
        }
        for (rest, budget) in controls {
            let stop_at = &|found: &Disagreement| found.is_like(way);
            let mut result = self.sample(&SampleRequest { factors: rest, budget, stop_at })?;
            if let Some((world, _)) = result.found.pop().filter(|(_, found)| stop_at(found)) {
                return Ok(Some(world));
            }
        }
        Ok(None)
    }

    /// An answer is a margin if one step less has no effect, and every larger one that is tried has.
    fn margin(&self, shrinker: &mut Shrinker, index: usize) -> Option<String> {
        let world = shrinker.world().clone();
        let Deviation { answer, span } = &world.deviations[index];
        let (words, scale) = (answer.margin()?, answer.scale(self.input())?);
        let mut holds_at = |position| {
            let answer = answer.scaled(position, self.input());
            answer.is_some_and(|it| shrinker.probe(world.with(index, Deviation::new(it, *span))).is_some())
        };
        let room = scale.end.saturating_sub(scale.position);
        let mut beyond = (0..=MARGIN_PROBES).map(|step| (room * step / MARGIN_PROBES).max(room.min(1)));
        // One step from the baseline is no margin: then any other answer has the effect.
        (scale.position > 1
            && !holds_at(scale.position - 1)
            && beyond.all(|extra| holds_at(scale.position + extra)))
        .then_some(words)
    }
}

/// The choice at which a deviation takes effect.
///
/// An answer that lasts a whole run is given to reads that do not matter too. The one that does is
/// the last from which on the answer still has its effect. No machine changes its answer midway,
/// so these worlds only serve to find the line, and none of them is reported.
fn entry(shrinker: &mut Shrinker, index: usize) -> Choice {
    let world = shrinker.world().clone();
    let deviation = &world.deviations[index];
    if deviation.question().extent != Extent::Run {
        return deviation.choice(deviation.span.start);
    }
    let count = shrinker.best.profile.count_for(deviation);
    deviation.choice(reduce::bisect(0, count, |start| {
        shrinker.probe(world.with(index, deviation.over(Span { start, end: None }))).is_some()
    }))
}
