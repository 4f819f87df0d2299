//! Reduces a disagreeing world to its fewest and simplest deviations.

use crate::engine::sample::context::{Disagreement, TestContext};
use crate::reduce::{self, Predicate, Reducer};
use crate::wasm::{HostError, Run};
use ndwasm_model::factors::schedule;
use ndwasm_model::{Answer, Deviation, Extent, Factor, FactorSet, Sampler, Span, World};
use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// Spans are not split once a world has this many deviations: it then needs a whole stretch.
const MOST_PIECES: usize = 16;
/// How many other streams a deviation gets to do alone what several did together.
const REDRAWS: u32 = 32;
/// An event is tried at this many of the last occurrences, before a search takes over.
const LAST_OCCURRENCES: u64 = 6;
/// How many schedules with fewer switches are tried, for each switch that might go.
const SHORTER_SCHEDULES: usize = 128;
const MOST_ROUNDS: usize = 6;
/// After this much counted work only deviations are removed, and none is polished.
const PATIENCE: Duration = Duration::from_secs(20);

/// The run of a world, if it disagrees in the same way.
type Tried = Result<Option<Run>, HostError>;

pub struct Shrinker<'a> {
    context: &'a TestContext<'a>,
    target: &'a Disagreement,
    /// The run of the smallest world so far. Its `consumed` is that world.
    pub best: Run,
    /// How many choices deviated in each best run.
    pub sizes: Vec<u64>,
    refuted: HashSet<World>,
    /// The first fault of the host. After one, every world is taken not to hold.
    pub fault: Option<HostError>,
    /// The counted work of all that was tried, in nanoseconds.
    work: AtomicU64,
    /// Whether the reduction under way ends with the patience.
    is_polishing: bool,
}

impl<'a> Shrinker<'a> {
    /// `world` must disagree with the baseline in the way of `target`.
    pub fn new(context: &'a TestContext, target: &'a Disagreement, world: World) -> Result<Self, HostError> {
        let best = context.run(world)?;
        Ok(Shrinker {
            context,
            target,
            sizes: vec![size(&best)],
            best,
            refuted: HashSet::new(),
            fault: None,
            work: AtomicU64::new(0),
            is_polishing: false,
        })
    }

    pub fn world(&self) -> &World {
        &self.best.consumed
    }

    /// The run of `world`, if it disagrees in the same way.
    pub fn probe(&mut self, world: World) -> Option<Run> {
        let tried = self.try_world(&world);
        self.note(world, tried)
    }

    fn try_world(&self, world: &World) -> Tried {
        if world.deviations.is_empty() || self.fault.is_some() || self.refuted.contains(world) {
            return Ok(None);
        }
        let holds = |run: &Run| self.context.disagreement(run).is_some_and(|way| way.is_like(self.target));
        let run = self.context.run(world.clone())?;
        self.work.fetch_add(run.work.as_nanos() as u64, Ordering::Relaxed);
        Ok(Some(run).filter(holds))
    }

    fn note(&mut self, world: World, tried: Tried) -> Option<Run> {
        let run = tried.map_err(|fault| self.fault = Some(fault)).ok()?;
        if run.is_none() {
            self.refuted.insert(world);
        }
        run
    }

    /// Makes `world` the best, if it disagrees in the same way.
    pub fn adopt(&mut self, world: World) -> bool {
        self.probe(world).map(|run| self.take(run)).is_some()
    }

    fn take(&mut self, run: Run) {
        self.sizes.extend(Some(size(&run)).filter(|size| Some(size) != self.sizes.last()));
        self.best = run;
    }

    fn has_patience(&self) -> bool {
        Duration::from_nanos(self.work.load(Ordering::Relaxed)) < PATIENCE
    }

    fn polish(&mut self, world: World) -> bool {
        self.has_patience() && self.adopt(world)
    }

    pub fn shrink(&mut self) {
        for _ in 0..MOST_ROUNDS {
            let before = self.world().clone();
            self.thin_out();
            self.redraw();
            for index in (0..self.world().deviations.len()).rev() {
                self.postpone(index);
                self.simplify(index);
                self.lower(index);
            }
            if *self.world() == before {
                break;
            }
        }
    }

    /// Deletes deviations and occurrences, and changes no answer.
    pub fn thin_out(&mut self) {
        self.delete(self.world().deviations.clone());
        self.spell_out();
        self.narrow();
    }

    /// Priorities cannot be reduced, but the switches that they made can.
    fn spell_out(&mut self) {
        let rest = self.world().deviations.iter().filter(|it| it.question() != schedule::PRIORITIES);
        let world: World = rest.chain(&self.best.explicit_switches).cloned().collect();
        if !self.best.explicit_switches.is_empty() && self.adopt(world) {
            self.delete(self.world().deviations.clone());
        }
    }

    /// A run lists its deviations in the order in which they entered, so the later ones stay.
    fn delete(&mut self, deviations: Vec<Deviation>) -> Vec<Deviation> {
        // The other workers have tests of their own, so nothing is tried ahead.
        Reducer::single_items(&deviations).jobs(1).run(self).value
    }

    /// Halves every span and deletes what is not needed, until only single occurrences are left.
    fn narrow(&mut self) {
        let mut pieces = self.world().deviations.clone();
        while pieces.len() <= MOST_PIECES {
            let halves: Vec<_> = pieces.iter().flat_map(|piece| self.halves(piece)).collect();
            if halves == pieces {
                break;
            }
            pieces = self.delete(halves);
        }
        self.adopt(joined(pieces));
    }

    fn halves(&self, deviation: &Deviation) -> Vec<Deviation> {
        if deviation.question().extent == Extent::Run {
            return vec![deviation.clone()];
        }
        let covered = self.best.profile.covered_by(deviation);
        let (Some(first), Some(last)) = (covered.first(), covered.last()) else { return Vec::new() };
        let middle = if covered.len() > 1 {
            covered[covered.len() / 2].start
        } else {
            first.start.midpoint(first.end)
        };
        let halves = [first.start..middle, middle..last.end].into_iter().filter(|half| !half.is_empty());
        halves.map(|half| deviation.over(Span::of(half))).collect()
    }

    /// Where a factor deviates more than once, tries whether one occurrence can do it all, with
    /// another stream or at the end of its scale. Two maps that were both unlucky are one cause.
    fn redraw(&mut self) {
        for factor in self.world().factors().iter() {
            let (own, others): (Vec<_>, Vec<_>) =
                self.world().deviations.iter().cloned().partition(|it| it.factor() == factor);
            let singles: Vec<_> = own.iter().flat_map(ends).rev().take(MOST_PIECES / 4).collect();
            if singles.len() < 2 {
                continue;
            }
            if factor == Factor::Schedule && self.fewer_switches(&own, &others) {
                continue;
            }
            let input = self.context.input();
            let stronger = |answer: &Answer, attempt| match attempt {
                0 => answer.scaled(answer.scale(input)?.end, input),
                seed => answer.reseeded(seed),
            };
            let attempts = (0..=REDRAWS).flat_map(|attempt| singles.iter().map(move |it| (it, attempt)));
            let mut lone = attempts
                .filter_map(|(it, attempt)| Some(Deviation::new(stronger(&it.answer, attempt)?, it.span)));
            lone.any(|lone| self.polish(others.iter().cloned().chain([lone]).collect()));
        }
    }

    /// Two switches can undo each other, and other points can do with fewer. Deleting one at a time
    /// finds neither, so this deletes pairs, and then tries the sampler's shorter schedules.
    fn fewer_switches(&mut self, own: &[Deviation], others: &[Deviation]) -> bool {
        let with = |switches: Vec<Deviation>| others.iter().cloned().chain(switches).collect::<World>();
        let all = self.world().deviations.clone();
        self.is_polishing = true;
        let left = Reducer::items(&all).jobs(1).run(self).value;
        self.is_polishing = false;
        if left.len() < all.len() {
            return true;
        }
        let context = self.context;
        let sampler =
            Sampler::new(context.subject.name(), 0, FactorSet::only(Factor::Schedule), context.input());
        let is_shorter = |world: &World| {
            world.deviations.len() < own.len()
                && world.deviations.iter().all(|it| it.question() == schedule::POINT)
        };
        let worlds = (1..8 * SHORTER_SCHEDULES as u64).map(|k| sampler.world(k)).filter(is_shorter);
        worlds
            .take(SHORTER_SCHEDULES * (own.len() - 1).min(3))
            .any(|world| self.polish(with(world.deviations)))
    }

    fn nth(&self, index: usize) -> Option<(World, Deviation)> {
        Some((self.world().clone(), self.world().deviations.get(index)?.clone()))
    }

    /// Moves an event to the last occurrence at which it still has its effect.
    fn postpone(&mut self, index: usize) {
        let Some((world, event)) = self.nth(index) else { return };
        if event.question().extent != Extent::Event || !event.span.is_single() {
            return;
        }
        // A thread that is held up may not get as far as it does in the baseline.
        let count = self.best.profile.count_for(&event).max(self.context.baseline.profile.count_for(&event));
        let start = event.span.start;
        let mut holds_at = |occurrence| self.polish(world.with(index, event.over(Span::at(occurrence))));
        let last = count.saturating_sub(LAST_OCCURRENCES).max(start + 1);
        if !(last..count).rev().any(&mut holds_at) {
            reduce::bisect(start, last, holds_at);
        }
    }

    fn simplify(&mut self, index: usize) {
        while let Some((world, deviation)) = self.nth(index) {
            let simpler = deviation.answer.simpler(deviation.span, self.context.input());
            if !simpler.into_iter().any(|simpler| self.polish(world.with(index, simpler))) {
                break;
            }
        }
    }

    /// Moves an answer along its scale towards the baseline, as far as it keeps its effect.
    fn lower(&mut self, index: usize) {
        let Some((world, deviation)) = self.nth(index) else { return };
        let input = self.context.input();
        let Some(scale) = deviation.answer.scale(input) else { return };
        reduce::bisect(scale.position, 0, |position| {
            let lower = deviation.answer.scaled(position, input);
            lower.is_some_and(|lower| self.polish(world.with(index, Deviation::new(lower, deviation.span))))
        });
    }
}

impl Predicate<Vec<Deviation>> for Shrinker<'_> {
    type Evidence = Tried;

    fn test(&self, deviations: &Vec<Deviation>) -> (bool, Tried) {
        let tried = self.try_world(&World { deviations: deviations.clone() });
        (matches!(tried, Ok(Some(_))), tried)
    }

    fn keep(&mut self, _: &Vec<Deviation>, tried: Tried) {
        tried.into_iter().flatten().for_each(|run| self.take(run));
    }

    fn reject(&mut self, deviations: &Vec<Deviation>, tried: Tried) {
        self.note(World { deviations: deviations.clone() }, tried);
    }

    fn is_over(&self) -> bool {
        self.is_polishing && !self.has_patience()
    }
}

fn size(run: &Run) -> u64 {
    let choices = |deviation: &Deviation| match deviation.question().extent {
        Extent::Run => 1,
        _ => run.profile.covered_by(deviation).iter().map(|range| range.end - range.start).sum(),
    };
    run.consumed.deviations.iter().map(choices).sum()
}

/// The first and the last occurrence of a deviation, or the whole of one that lasts a run.
fn ends(deviation: &Deviation) -> Vec<Deviation> {
    match deviation.span {
        Span { start, end: Some(end) } if end > start + 1 => {
            vec![deviation.over(Span::at(start)), deviation.over(Span::at(end - 1))]
        }
        _ => vec![deviation.clone()],
    }
}

/// Joins neighbouring pieces of one answer, unless they are few enough to show one by one.
fn joined(mut pieces: Vec<Deviation>) -> World {
    if pieces.len() > 3 {
        pieces.dedup_by(|next, kept| {
            let touches = next.answer == kept.answer && kept.span.end == Some(next.span.start);
            if touches {
                kept.span.end = next.span.end;
            }
            touches
        });
    }
    World { deviations: pieces }
}
