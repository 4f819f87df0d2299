//! From a disagreeing world to its cause: the deviations, their source lines, and the margin.

use super::helpers::mark_helpers;
use super::race;
use super::shrink::Shrinker;
use crate::engine::finding::{Cause, Effect, Site};
use crate::engine::sample::blocked::blocked;
use crate::engine::sample::context::{Disagreement, TestContext};
use crate::engine::sample::sampling::{Budget, LEAST_WORLDS, SampleRequest};
use crate::engine::sample::subject::own_frame;
use crate::reduce;
use crate::wasm::{Failure, HostError, Outcome, Recorders, Run};
use ndwasm_model::factors::layout;
use ndwasm_model::{Choice, Deviation, Extent, Factor, FactorSet, Span, Trace, World};
use std::sync::Arc;

/// The most worlds that are sampled without a factor, to see whether the cause needs it. It is a fraction
/// of a full sample, since it is spent for each factor of each cause.
const WORLDS_WITHOUT: u64 = 1_000;
/// A threshold is reported only if the effect also shows at this many larger answers, spread up to the
/// end of the scale. An effect that comes and goes would hardly show at all of them.
const MARGIN_PROBES: u64 = 8;
/// How many of a run's last allocations are tried in place of one from before `main`. Each costs a run,
/// and the test's own allocations come last.
const LATER_BLOCKS: usize = 256;

impl TestContext<'_> {
    /// Reduces a disagreeing world to its cause. `None` if another test only had the effect of a factor
    /// that is not being varied.
    pub fn explain(&self, world: World, disagreement: &Disagreement) -> Result<Option<Cause>, HostError> {
        // Each run that hangs takes a second, so a hang is reduced with less patience, and then confirmed with all of it.
        if self.is_about_a_hang(disagreement)
            && let Some(hasty) = self.subject.hasty()
            && let context =
                (TestContext { subject: &*hasty, plan: self.plan, baseline: Arc::clone(&self.baseline) })
            && let Ok(Some(cause)) = context.reduce_to_cause(world.clone(), disagreement, false)
            && self
                .confirmed_disagreement(&self.run(cause.world.clone())?)?
                .is_some_and(|it| it.is_like(disagreement))
        {
            return Ok(Some(cause));
        }
        self.reduce_to_cause(world, disagreement, true)
    }

    fn is_about_a_hang(&self, disagreement: &Disagreement) -> bool {
        matches!(disagreement, Disagreement::Fails(Failure::Hang))
            || self.baseline.outcome == Outcome::Fail(Failure::Hang)
    }

    fn reduce_to_cause(
        &self,
        world: World,
        disagreement: &Disagreement,
        confirms_hangs: bool,
    ) -> Result<Option<Cause>, HostError> {
        let mut shrinker = Shrinker::new(self, disagreement, world)?;
        shrinker.confirms_hangs = confirms_hangs;
        shrinker.shrink();
        while !shrinker.is_spent()
            && let Some(world) = self.with_fewer_factors(shrinker.world().factors(), disagreement)?
            && shrinker.adopt(world)
        {
            shrinker.shrink();
        }
        if !shrinker.world().factors().without(self.plan.factors).is_empty() {
            return Ok(None);
        }
        let is_cut_short = shrinker.is_spent();
        self.move_blame_out_of_start_up(&mut shrinker)?;
        let world = shrinker.world().clone();
        let margin = (0..world.deviations.len()).rev().find_map(|index| self.margin(&mut shrinker, index));
        let access_log =
            [Factor::Schedule, Factor::Order].into_iter().any(|factor| world.factors().contains(factor));
        let (sites, run) = self.locate(&mut shrinker, access_log)?;
        let effect = match (self.disagreement(&run), &self.baseline.outcome) {
            (Some(Disagreement::Fails(failure)), _) => Effect::Fails(failure),
            (Some(Disagreement::Passes), Outcome::Fail(failure)) => Effect::Passes(failure.clone()),
            (Some(Disagreement::Checkpoint(checkpoint)), _) => {
                Effect::Differs(self.difference(&run, checkpoint)?)
            }
            _ => return Err(HostError::two_results()),
        };
        let failing = if matches!(effect, Effect::Passes(_)) { &*self.baseline } else { &run };
        let (thread_events, blocked) =
            (race::key_events(self.subject, &run), blocked(self.subject, &failing.consumed, failing));
        let (run_diff, sizes) = (self.diff_runs(&world)?, shrinker.sizes);
        let refusal = run.excuse().or(self.baseline.excuse()).cloned();
        let failure_stack = self.subject.frames(match effect {
            Effect::Fails(_) | Effect::Passes(_) => &failing.stack,
            Effect::Differs(_) => &[],
        });
        let mut cause = Cause {
            world,
            effect,
            refusal,
            failure_stack,
            sites,
            thread_events,
            blocked,
            margin,
            run_diff,
            sizes,
            is_cut_short,
        };
        mark_helpers(self.subject, &run, &mut cause);
        Ok(Some(cause))
    }

    /// Moving a block that libc allocates before `main` moves all later ones too, so the shrinker can end
    /// on that block, which has no line in the user's code. This looks for a later block with the same
    /// effect.
    fn move_blame_out_of_start_up(&self, shrinker: &mut Shrinker) -> Result<(), HostError> {
        let [moved] = &shrinker.world().deviations.clone()[..] else { return Ok(()) };
        if moved.question() != layout::PLACE || !moved.span.is_single() {
            return Ok(());
        }
        if self.locate(shrinker, false)?.0.iter().all(|site| own_frame(&site.stack).is_none()) {
            let later = moved.span.start + 1..shrinker.best.profile.count_for(moved);
            let answer = layout::Answer::Place { seed: 1, which: layout::Which::All };
            let mut latest_first =
                later.rev().take(LATER_BLOCKS).map(|block| Deviation::new(answer.clone(), Span::at(block)));
            latest_first.any(|deviation| shrinker.polish(World::from_iter([deviation])));
        }
        Ok(())
    }

    /// Where each deviation of the shrinker's world enters the guest, and the run that showed it.
    pub fn locate(&self, shrinker: &mut Shrinker, access_log: bool) -> Result<(Vec<Site>, Run), HostError> {
        let world = shrinker.world().clone();
        let choices: Vec<_> =
            (0..world.deviations.len()).map(|index| deciding_choice(shrinker, index)).collect();
        if let Some(fault) = shrinker.fault.take() {
            return Err(fault);
        }
        let recorders = Recorders { trace: Trace::Only(choices.clone()), access_log, ..Recorders::default() };
        let run = self.subject.run(world.clone(), recorders)?;
        let site = |(deviation, choice): (&Deviation, &Choice)| {
            let traced = run.traced.iter().find(|traced| traced.asked.choice == *choice);
            let stack = traced.map(|traced| self.subject.frames(&traced.stack)).unwrap_or_default();
            Site {
                words: self.subject.describe_site(deviation.factor(), &stack),
                deviation: deviation.clone(),
                stack,
                step: traced.and_then(|traced| traced.step),
            }
        };
        Ok((world.deviations.iter().zip(&choices).map(site).collect(), run))
    }

    /// Looks for the same disagreement without each of the factors in turn. A factor can seem needed only
    /// because it changed another's luck, as hash order may decide which item gets which random number.
    fn with_fewer_factors(
        &self,
        factors: FactorSet,
        disagreement: &Disagreement,
    ) -> Result<Option<World>, HostError> {
        let budget = Budget::Within { least: LEAST_WORLDS, most: WORLDS_WITHOUT, work: self.plan.budget };
        // An earlier test also moves addresses and the clock, so without `order` all other factors get a
        // try.
        let without = |factor| {
            if factor == Factor::Order { FactorSet::all() } else { factors }.without(FactorSet::only(factor))
        };
        let mut controls: Vec<_> = factors.iter().map(|factor| (without(factor), budget)).collect();
        if factors.contains(Factor::Order) {
            // A test normally gets few `layout` worlds. Here moved addresses are the likely explanation,
            // so it gets more.
            let affordable = self.plan.budget.as_nanos() / self.baseline.work.as_nanos().max(1);
            let worlds = affordable.clamp(LEAST_WORLDS.into(), WORLDS_WITHOUT.into()) as u64;
            controls.push((FactorSet::only(Factor::Layout), Budget::Exactly(worlds)));
        }
        for (rest, budget) in controls {
            let stop_at = &|found: &Disagreement| found.is_like(disagreement);
            let mut result = self.sample(&SampleRequest { factors: rest, budget, stop_at })?;
            if let Some((world, _)) = result.found.pop().filter(|(_, found)| stop_at(found)) {
                return Ok(Some(world));
            }
        }
        Ok(None)
    }

    /// Describes the answer as a threshold, if the next smaller one has no effect and every larger one
    /// tried has.
    fn margin(&self, shrinker: &mut Shrinker, index: usize) -> Option<String> {
        let world = shrinker.world().clone();
        let Deviation { answer, span } = &world.deviations[index];
        if shrinker.is_spent() {
            return None;
        }
        let (words, scale) = (answer.margin()?, answer.scale(self.input())?);
        let mut holds_at = |position| {
            let answer = answer.scaled(position, self.input());
            answer.is_some_and(|it| shrinker.probe(world.with(index, Deviation::new(it, *span))).is_some())
        };
        let room = scale.end.saturating_sub(scale.position);
        let mut beyond = (0..=MARGIN_PROBES).map(|step| (room * step / MARGIN_PROBES).max(room.min(1)));
        // The smallest possible deviation is no threshold, since then every deviating answer has the
        // effect.
        (scale.position > 1
            && !holds_at(scale.position - 1)
            && beyond.all(|extra| holds_at(scale.position + extra)))
        .then_some(words)
    }
}

/// The choice at which a deviation takes effect.
///
/// An answer that holds for a whole run is also given to reads that do not matter. The read that does is
/// the last one from which on the answer still has its effect. No real machine changes its answer midway,
/// so these worlds serve only to find the line, and none of them is reported.
fn deciding_choice(shrinker: &mut Shrinker, index: usize) -> Choice {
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
