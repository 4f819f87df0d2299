//! Reduces a case whose bug shows only by chance, and keeps that chance at a target.
//!
//! Of hundreds of candidates some pass any test by luck, and a plain reducer is then stuck with one
//! (Groce and Holmes call this publication bias). So the result gets a last check on fresh trials,
//! and the reduction goes back if it fails.

use super::engine::{Case, Judge, State};
use super::passes::{self, Pass};
use super::probability::Wald;
use super::sequence::{Key, Sequence};
use super::threshold::{Aim, Threshold, Trials};
use super::{Predicate, Probability, Reduced, Reducer, schedule};
use rayon::prelude::*;
use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

/// How many kept cases there are to go back to, besides the first.
const REMEMBERED: usize = 16;
/// After this many last checks it only goes back, and does not reduce again.
const RESUMPTIONS: u32 = 4;
/// The part of a budget that is left for the last checks.
const LAST_PART: f64 = 0.25;
/// While climbing, this many candidates in a row may fail to raise the share.
const CLIMBING_PATIENCE: u32 = 300;
/// A small cut takes at most one part in this many.
const GENTLE_CUTS: usize = 16;

/// A bug that shows only in some trials. [`by_chance`] makes one of a closure.
pub trait Sampled<T>: Predicate<T> {
    /// Whether the bug shows in one trial of a value that passed [`Predicate::test`]. It must
    /// depend only on `value` and `seed`, and each seed must be an independent trial.
    fn trial(&self, value: &T, evidence: &Self::Evidence, seed: u64) -> bool;
}

/// The predicate whose trials are `trial(value, seed)`.
pub fn by_chance<T>(trial: impl Fn(&T, u64) -> bool + Sync) -> impl Sampled<T, Evidence = ()> {
    ByChance(trial)
}

struct ByChance<F>(F);

impl<T, F: Fn(&T, u64) -> bool + Sync> Predicate<T> for ByChance<F> {
    type Evidence = ();

    fn test(&self, _: &T) -> (bool, ()) {
        (true, ())
    }
}

impl<T, F: Fn(&T, u64) -> bool + Sync> Sampled<T> for ByChance<F> {
    fn trial(&self, value: &T, (): &(), seed: u64) -> bool {
        self.0(value, seed)
    }
}

/// The result of a reduction that keeps a probability.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Likely<T> {
    /// The case, and what it took.
    pub reduced: Reduced<T>,
    /// Whether it passed its test of the target. If no case did, it is the likeliest that was found.
    pub is_met: bool,
    /// How many trials were decided on. It is the same at any job count.
    pub trials: u64,
    /// How many results failed the last check.
    pub retractions: u32,
}

/// A case that was the best, and the bar that it set.
type Kept = (Arc<Sequence>, Threshold);

struct Sampler<'a, P> {
    predicate: &'a mut P,
    probability: Probability,
    deadline: Option<Instant>,
    bar: Threshold,
    refused_in_a_row: u32,
    /// While only small cuts may raise the share: the length of the best.
    gentle_from: Option<usize>,
    /// Whether only a case with the very trials of the best is kept.
    wants_twins: bool,
    /// The cases that met the target in trials of their own, the smallest last.
    met: Vec<Kept>,
    trials: u64,
}

/// What the trials of a candidate showed: the bar for the next if it is kept, and their number.
type Verdict = (Option<Threshold>, u64);

impl<P> Sampler<'_, P> {
    /// Lets `decide` draw trials of a case, and counts those that it looks at. With several `jobs`
    /// they run ahead in batches.
    fn sample<T: Sync, R>(
        &self,
        (case, evidence): (&Case<T>, &P::Evidence),
        jobs: usize,
        decide: impl FnOnce(&Trials) -> R,
    ) -> (R, u64)
    where
        P: Sampled<T, Evidence: Sync>,
    {
        let (count, predicate) = (&Cell::new(0), &*self.predicate);
        let size = if jobs > 1 { 8 * jobs as u64 } else { 1 };
        let decision = decide(&|seed| {
            let trial = move |index: u64| predicate.trial(&case.value, evidence, seed.wrapping_add(index));
            let batch = move |batch: u64| match size {
                1 => vec![trial(batch)],
                _ => (batch * size..(batch + 1) * size).into_par_iter().map(trial).collect(),
            };
            Box::new(
                (0..).take_while(|_| self.has_time()).flat_map(batch).inspect(|_| count.update(|it| it + 1)),
            )
        });
        (decision, count.get())
    }

    fn has_time(&self) -> bool {
        self.deadline.is_none_or(|deadline| Instant::now() < deadline)
    }

    fn weigh<T: Sync>(&self, tested: (&Case<T>, &P::Evidence), jobs: usize) -> Verdict
    where
        P: Sampled<T, Evidence: Sync>,
    {
        self.sample(tested, jobs, |trials| match self.wants_twins {
            true => self.bar.is_twin(trials).then(|| self.bar.clone()),
            false => self.bar.after(self.probability, trials, first_seed(tested.0.key, 0)),
        })
    }

    fn set_bar(&mut self, bar: Threshold, sequence: &Arc<Sequence>) {
        (self.bar, self.refused_in_a_row) = (bar, 0);
        self.gentle_from = self.gentle_from.filter(|_| self.bar.aim != Aim::Target).map(|_| sequence.len());
        // A case that was kept for having the trials of the last stands or falls with that one.
        if self.bar.aim == Aim::Target && self.met.last().is_none_or(|(_, last)| last.seed != self.bar.seed) {
            if self.met.len() > REMEMBERED {
                self.met.remove(1);
            }
            self.met.push((Arc::clone(sequence), self.bar.clone()));
        }
    }
}

/// Each `round` of each case has seeds of its own, so no luck is used twice.
fn first_seed(key: Key, round: u32) -> u64 {
    let mut seed = [0; 8];
    blake3::Hasher::new()
        .update(&key.to_le_bytes())
        .update(&round.to_le_bytes())
        .finalize_xof()
        .fill(&mut seed);
    u64::from_le_bytes(seed)
}

impl<T: Sync, P: Sampled<T, Evidence: Sync>> Judge<T> for Sampler<'_, P> {
    type Finding = (Verdict, P::Evidence);

    fn examine(&self, case: &Case<T>) -> Self::Finding {
        let (holds, evidence) = self.predicate.test(&case.value);
        let cuts_much =
            self.gentle_from.is_some_and(|from| case.sequence.len() + from.div_ceil(GENTLE_CUTS) < from);
        (if holds && !cuts_much { self.weigh((case, &evidence), 1) } else { (None, 0) }, evidence)
    }

    fn decide(&mut self, case: &Case<T>, ((bar, trials), evidence): Self::Finding) -> bool {
        self.trials += trials;
        let is_kept = bar.is_some();
        match bar {
            Some(bar) => {
                self.set_bar(bar, &case.sequence);
                self.predicate.keep(&case.value, evidence);
            }
            None => {
                self.refused_in_a_row += 1;
                self.predicate.reject(&case.value, evidence);
            }
        }
        is_kept
    }

    fn is_over(&self) -> bool {
        let is_stuck = matches!(self.bar.aim, Aim::Rise(_)) && self.refused_in_a_row >= CLIMBING_PATIENCE;
        is_stuck || self.predicate.is_over()
    }
}

impl<P> Sampler<'_, P> {
    /// Looks for a case that meets the target, and else ends at the likeliest that it found.
    ///
    /// A large cut can raise the share and yet take too much for the target, and nothing is ever put
    /// back. So if the first climb falls short, a second starts over and makes only small cuts.
    fn climb<T: Send + Sync>(&mut self, state: &mut State<T>, passes: &[Pass])
    where
        P: Sampled<T, Evidence: Sync>,
    {
        let here = |state: &State<T>, bar: &Threshold| (Arc::clone(&state.best.sequence), bar.clone());
        let start = here(state, &self.bar);
        schedule::reduce(state, self, passes);
        let Aim::Rise(share) = self.bar.aim else { return };
        let first = here(state, &self.bar);
        if first.0.len() < start.0.len() && self.return_to(state, &start) {
            self.gentle_from = Some(start.0.len());
            schedule::reduce(state, self, passes);
            self.gentle_from = None;
            if matches!(self.bar.aim, Aim::Rise(second) if second <= share) {
                self.return_to(state, &first);
            }
        }
        state.refuted.clear();
        if let Aim::Rise(share) = self.bar.aim {
            self.bar.aim = Aim::Hold(share);
        }
    }

    /// Deletes what changes no trial. A case that once failed its own test by chance gets this second look.
    fn tidy<T: Send + Sync>(&mut self, state: &mut State<T>)
    where
        P: Sampled<T, Evidence: Sync>,
    {
        let (_, evidence) = self.predicate.test(&state.best.value);
        let (bar, trials) =
            self.sample((&state.best, &evidence), state.jobs, |trials| self.bar.lengthened(trials));
        (self.bar, self.trials, self.wants_twins) = (bar, self.trials + trials, true);
        let refuted = std::mem::take(&mut state.refuted);
        schedule::reduce(state, self, passes::SINGLE_ITEMS);
        (state.refuted, self.wants_twins) = (refuted, false);
    }

    fn passes_last_check<T: Sync>(&mut self, state: &State<T>, index: u32) -> bool
    where
        P: Sampled<T, Evidence: Sync>,
    {
        let (holds, evidence) = self.predicate.test(&state.best.value);
        let (check, seed) =
            (Wald::last_check(self.probability.target(), index), first_seed(state.best.key, 1 + index));
        let (passes, count) = self
            .sample((&state.best, &evidence), state.jobs, |trials| holds && check.accepts(&mut trials(seed)));
        self.trials += count;
        passes
    }

    /// Refutes the last case that met the target, and returns to the one before or else to `start`.
    /// Gives whether there was one, and time to go on from it.
    fn go_back<T>(&mut self, state: &mut State<T>, start: Option<&Kept>) -> bool
    where
        P: Predicate<T>,
    {
        while self.has_time()
            && !self.predicate.is_over()
            && let Some((refuted, _)) = self.met.pop()
        {
            state.refuted.insert(refuted.key());
            if self.met.last().or(start).cloned().is_some_and(|earlier| self.return_to(state, &earlier)) {
                return true;
            }
        }
        false
    }

    /// Makes an earlier case the best again, if the predicate still takes it.
    fn return_to<T>(&mut self, state: &mut State<T>, (sequence, bar): &Kept) -> bool
    where
        P: Predicate<T>,
    {
        let Some(earlier) = Case::read(sequence.values.clone(), &state.generator) else { return false };
        let (holds, evidence) = self.predicate.test(&earlier.value);
        if holds {
            self.predicate.keep(&earlier.value, evidence);
            (state.best, self.bar, self.refused_in_a_row) = (earlier, bar.clone(), 0);
        }
        holds
    }
}

impl<T: Send + Sync> Reducer<'_, T> {
    /// Reduces for as long as `predicate` holds in the share of trials that `probability` asks for.
    ///
    /// The first case need not reach that share: the reducer then looks for smaller ones that show
    /// the bug more often. When it goes back, [`Predicate::keep`] is told of the earlier case again.
    pub fn run_likely<P>(self, probability: Probability, predicate: &mut P) -> Likely<T>
    where
        P: Sampled<T, Evidence: Sync>,
    {
        let Reducer { mut state, passes, budget } = self;
        let is_sequential = probability.is_sequential();
        let after = |part: f64| budget.and_then(|budget| Instant::now().checked_add(budget.mul_f64(part)));
        let deadline = after(1.0);
        state.deadline = after(if is_sequential { 1.0 - LAST_PART } else { 1.0 });
        let mut sampler = Sampler {
            predicate,
            probability,
            deadline: state.deadline,
            bar: Threshold::default(),
            refused_in_a_row: 0,
            gentle_from: None,
            wants_twins: false,
            met: Vec::new(),
            trials: 0,
        };
        let (_, evidence) = sampler.predicate.test(&state.best.value);
        let (bar, trials) = sampler.weigh((&state.best, &evidence), state.jobs);
        sampler.trials += trials;
        bar.into_iter().for_each(|bar| sampler.set_bar(bar, &state.best.sequence));
        let below = matches!(sampler.bar.aim, Aim::Rise(_));
        let start = below.then(|| (Arc::clone(&state.best.sequence), sampler.bar.clone()));

        let (mut retractions, mut cut_short) = (0, false);
        let is_met = loop {
            if retractions <= RESUMPTIONS {
                sampler.deadline = state.deadline;
                if matches!(sampler.bar.aim, Aim::Rise(_)) {
                    sampler.climb(&mut state, passes);
                }
                cut_short = !schedule::reduce(&mut state, &mut sampler, passes);
            }
            if is_sequential && !state.is_late() {
                sampler.tidy(&mut state);
            }
            // With nothing to check, the time that was kept for that is free.
            if cut_short && sampler.met.is_empty() && state.deadline < deadline {
                state.deadline = deadline;
                continue;
            }
            if !is_sequential || sampler.met.is_empty() {
                break !sampler.met.is_empty();
            }
            sampler.deadline = deadline;
            if sampler.passes_last_check(&state, retractions) {
                break true;
            }
            let start = start.as_ref().filter(|_| retractions < RESUMPTIONS && !state.is_late());
            // Neighbours have much the same share, so each failure goes back further.
            let kept = sampler.met.len().saturating_sub(retractions as usize).max(2);
            state.refuted.extend(sampler.met.drain(kept.min(sampler.met.len())..).map(|(it, _)| it.key()));
            if !sampler.go_back(&mut state, start) {
                break false;
            }
            retractions += 1;
        };
        let reduced = Reduced { value: state.best.value, calls: state.calls, cut_short };
        Likely { reduced, is_met, trials: sampler.trials, retractions }
    }
}
