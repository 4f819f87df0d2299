//! Reduces a disagreeing world to its fewest and simplest deviations.
//!
//! *Polishing*, which replaces a deviation with a simpler one, has a budget. Deleting deviations has a larger one, which
//! only a slow test uses up.

use crate::engine::sample::context::{Disagreement, TestContext};
use crate::reduce::{self, Predicate, Reducer};
use crate::wasm::{HostError, Run};
use ndwasm_model::factors::schedule;
use ndwasm_model::{Answer, Deviation, Extent, Factor, FactorSet, Sampler, Span, World};
use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// Spans are no longer split once a world has this many deviations. The bug then needs a whole range of
/// occurrences, and a list of single ones would not help the reader.
const MOST_PIECES: usize = 16;
/// How many other seeds one deviation gets, to do alone what several did together. That is likely to
/// succeed if one seed in ten has the effect.
const REDRAWS: u32 = 32;
/// An event is tried at each of the last few occurrences before bisection takes over. Its effect may come
/// and go, which misleads a bisection, and the assertion is usually near the end.
const LAST_OCCURRENCES: u64 = 6;
/// How many schedules with fewer switches are tried for each switch that might be spared. It is enough
/// for one at each shared point of a small test.
const SHORTER_SCHEDULES: usize = 128;
/// One simplification can enable another, so shrinking repeats until nothing changes. This only guards
/// against answers that keep replacing each other.
const MOST_ROUNDS: usize = 6;
/// After this much counted work, polishing stops, so that a slow test still gets its report soon.
const POLISHING_WORK: Duration = Duration::from_secs(20);
/// All reducing stops once it has had this much counted work and this many runs. That many take a usual world down to
/// one deviation, and that to one of some thousand occurrences.
const MOST_WORK: Duration = Duration::from_secs(30);
const LEAST_RUNS: u64 = 40;

/// The run of a world, if it disagrees in the same way as the original.
type ProbeResult = Result<Option<Run>, HostError>;

pub struct Shrinker<'a> {
    context: &'a TestContext<'a>,
    target: &'a Disagreement,
    /// The run of the smallest world so far. Its `consumed` is that world.
    pub best: Run,
    /// How many choices deviated in each best run.
    pub sizes: Vec<u64>,
    /// The worlds that were tried and did not disagree in the same way.
    refuted: HashSet<World>,
    /// The first error of the host. After one, every world is rejected without a run.
    pub fault: Option<HostError>,
    /// The counted work of all that was tried, in nanoseconds.
    work: AtomicU64,
    runs: AtomicU64,
    /// Whether a world that hangs counts only once that is confirmed, which takes a second run.
    pub confirms_hangs: bool,
    /// Whether the list reduction that is under way counts as polishing, and so must stop with its
    /// budget.
    is_polishing: bool,
}

impl<'a> Shrinker<'a> {
    /// `world` must disagree with the baseline in the way of `target`.
    pub fn new(context: &'a TestContext, target: &'a Disagreement, world: World) -> Result<Self, HostError> {
        let best = context.run(world)?;
        Ok(Shrinker {
            context,
            target,
            sizes: vec![deviating_choices(&best)],
            best,
            refuted: HashSet::new(),
            fault: None,
            work: AtomicU64::new(0),
            runs: AtomicU64::new(0),
            confirms_hangs: true,
            is_polishing: false,
        })
    }

    pub fn world(&self) -> &World {
        &self.best.consumed
    }

    /// The run of `world`, if it disagrees in the same way.
    pub fn probe(&mut self, world: World) -> Option<Run> {
        let tried = self.try_world(&world);
        self.record_probe(world, tried)
    }

    fn try_world(&self, world: &World) -> ProbeResult {
        if world.deviations.is_empty() || self.fault.is_some() || self.refuted.contains(world) {
            return Ok(None);
        }
        let run = self.context.run(world.clone())?;
        self.work.fetch_add(run.work.as_nanos() as u64, Ordering::Relaxed);
        self.runs.fetch_add(1, Ordering::Relaxed);
        let found = if self.confirms_hangs {
            self.context.confirmed_disagreement(&run)?
        } else {
            self.context.disagreement(&run)
        };
        Ok(found.filter(|found| found.is_like(self.target)).map(|_| run))
    }

    fn record_probe(&mut self, world: World, tried: ProbeResult) -> Option<Run> {
        let run = tried.map_err(|fault| self.fault = Some(fault)).ok()?;
        if run.is_none() {
            self.refuted.insert(world);
        }
        run
    }

    /// Makes `world` the best, if it disagrees in the same way.
    pub fn adopt(&mut self, world: World) -> bool {
        self.probe(world).map(|run| self.set_best(run)).is_some()
    }

    fn set_best(&mut self, run: Run) {
        self.sizes.extend(
            Some(deviating_choices(&run))
                .filter(|deviating_choices| Some(deviating_choices) != self.sizes.last()),
        );
        self.best = run;
    }

    fn work(&self) -> Duration {
        Duration::from_nanos(self.work.load(Ordering::Relaxed))
    }

    fn may_polish(&self) -> bool {
        self.work() < POLISHING_WORK
    }

    pub fn is_spent(&self) -> bool {
        self.work() >= MOST_WORK && self.runs.load(Ordering::Relaxed) >= LEAST_RUNS
    }

    /// Like [`Shrinker::adopt`], while the budget for polishing lasts.
    pub fn polish(&mut self, world: World) -> bool {
        self.may_polish() && self.adopt(world)
    }

    pub fn shrink(&mut self) {
        for _ in 0..MOST_ROUNDS {
            let before = self.world().clone();
            self.delete_unneeded();
            self.redraw();
            self.stall_alone();
            for index in (0..self.world().deviations.len()).rev() {
                self.postpone(index);
                self.simplify(index);
                self.lower(index);
            }
            if *self.world() == before || self.is_spent() {
                break;
            }
        }
    }

    /// Deletes deviations and occurrences, and changes no answer.
    pub fn delete_unneeded(&mut self) {
        self.delete(self.world().deviations.clone());
        self.make_switches_explicit();
        self.narrow();
    }

    /// Replaces thread priorities, which cannot be reduced, with the switches that they made, which can.
    fn make_switches_explicit(&mut self) {
        let rest = self.world().deviations.iter().filter(|it| it.question() != schedule::PRIORITIES);
        let world: World = rest.chain(&self.best.explicit_switches).cloned().collect();
        if !self.best.explicit_switches.is_empty() && self.adopt(world) {
            self.delete(self.world().deviations.clone());
        }
    }

    /// Deletes the deviations that are not needed. They are listed in the order in which they took
    /// effect, so of two that each suffice the later one stays, which is nearer to the failure.
    fn delete(&mut self, deviations: Vec<Deviation>) -> Vec<Deviation> {
        // The other workers are busy with other tests, so no candidates are tried speculatively.
        Reducer::single_items(&deviations).jobs(1).run(self).value
    }

    /// Halves every span and deletes what is not needed, until only single occurrences are left.
    fn narrow(&mut self) {
        let mut pieces = self.world().deviations.clone();
        while pieces.len() <= MOST_PIECES && !self.is_spent() {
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

    /// If a factor deviates more than once, tries whether a single occurrence can have the whole effect,
    /// with another seed or at the end of its scale. Two maps that both had unlucky keys are really one
    /// cause.
    fn redraw(&mut self) {
        for factor in self.world().factors().iter() {
            let (own, others): (Vec<_>, Vec<_>) =
                self.world().deviations.iter().cloned().partition(|it| it.factor() == factor);
            let singles: Vec<_> = own.iter().flat_map(end_occurrences).rev().take(MOST_PIECES / 4).collect();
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

    /// Tries whether one stall has the effect of a world that has a delay among several deviations. The others often only lead
    /// a thread to the place where it is late, and deleting them one by one cannot show that.
    fn stall_alone(&mut self) {
        let (world, context) = (self.world(), self.context);
        let has_delay = world.deviations.iter().any(|it| it.answer.delay().is_some());
        if has_delay && world.deviations.len() > 1 && context.plan.factors.contains(Factor::Schedule) {
            schedule::stalls_at_head_starts(context.input())
                .any(|stall| self.polish(World::from_iter([stall])));
        }
    }

    /// Two switches can cancel each other, and switches at other points may do the same with fewer.
    /// Deleting one at a time finds neither, so this deletes pairs, and then tries the sampler's shorter
    /// schedules.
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
    type Evidence = ProbeResult;

    fn test(&self, deviations: &Vec<Deviation>) -> (bool, ProbeResult) {
        let tried = self.try_world(&World { deviations: deviations.clone() });
        (matches!(tried, Ok(Some(_))), tried)
    }

    fn keep(&mut self, _: &Vec<Deviation>, tried: ProbeResult) {
        tried.into_iter().flatten().for_each(|run| self.set_best(run));
    }

    fn reject(&mut self, deviations: &Vec<Deviation>, tried: ProbeResult) {
        self.record_probe(World { deviations: deviations.clone() }, tried);
    }

    fn is_over(&self) -> bool {
        self.is_spent() || (self.is_polishing && !self.may_polish())
    }
}

/// How many choices of a run got a deviating answer. An answer that holds for the whole run counts once.
fn deviating_choices(run: &Run) -> u64 {
    let choices = |deviation: &Deviation| match deviation.question().extent {
        Extent::Run => 1,
        _ => run.profile.covered_by(deviation).iter().map(|range| range.end - range.start).sum(),
    };
    run.consumed.deviations.iter().map(choices).sum()
}

/// The first and the last occurrence of a deviation, or the whole of one that lasts a run.
fn end_occurrences(deviation: &Deviation) -> Vec<Deviation> {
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
