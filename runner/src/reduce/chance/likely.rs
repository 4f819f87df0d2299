//! Reduces a case whose bug shows only by chance, and keeps that chance at a target.
//!
//! Among hundreds of candidates some pass any test by luck, and a plain reducer is then stuck with one
//! (Groce and Holmes call this publication bias). So the result gets a last check on fresh trials, and if
//! it fails, the reduction returns to an earlier case.

use super::probability::{Probability, Wald};
use super::threshold::{Phase, Threshold, Trials};
use crate::reduce::evaluator::{Case, Judge, ReductionState};
use crate::reduce::passes::{self, Pass};
use crate::reduce::sequence::{Sequence, SequenceKey};
use crate::reduce::{Predicate, Reduced, Reducer, schedule};
use rayon::prelude::*;
use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

/// How many recent cases are kept to return to, besides the first. Each failed check goes back further,
/// so this lasts for more failures than there are [`RESUMPTIONS`].
const REMEMBERED: usize = 16;
/// After this many failed last checks it only returns to earlier cases, and does not reduce them again.
/// Each further check is stricter, and so slower, than the one before.
const RESUMPTIONS: u32 = 4;
/// The part of a time budget that is reserved for the last checks, without which no result counts as met.
const LAST_CHECK_SHARE: f64 = 0.25;
/// While the best is below the target, the search for a likelier case ends after this many rejected
/// candidates in a row. Each costs many trials, so it cannot wait for the passes to run out.
const CLIMBING_PATIENCE: u32 = 300;
/// A small cut removes at most the case's length divided by this, so that a climb overshoots by little.
const SMALL_CUT_DIVISOR: usize = 16;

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

/// A case that was once the best, with the threshold that it set.
type KeptCase = (Arc<Sequence>, Threshold);

/// The judge for a predicate that holds only in some trials.
struct SamplingJudge<'a, P> {
    predicate: &'a mut P,
    probability: Probability,
    deadline: Option<Instant>,
    threshold: Threshold,
    refused_in_a_row: u32,
    /// Set while only small cuts are allowed. It is the length of the best.
    small_cuts_from: Option<usize>,
    /// Whether only twins of the best are kept: see [`Threshold::is_twin`].
    wants_twins: bool,
    /// The cases that met the target in trials of their own, the smallest last.
    met: Vec<KeptCase>,
    trials: u64,
}

/// The threshold that a candidate sets if it is kept, and how many trials it took to decide.
type TrialResult = (Option<Threshold>, u64);

impl<P> SamplingJudge<'_, P> {
    /// Lets `decide` draw trials of a case, and counts those that it looks at. With several `jobs`,
    /// trials run ahead in batches.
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

    fn run_trials<T: Sync>(&self, tested: (&Case<T>, &P::Evidence), jobs: usize) -> TrialResult
    where
        P: Sampled<T, Evidence: Sync>,
    {
        self.sample(tested, jobs, |trials| match self.wants_twins {
            true => self.threshold.is_twin(trials).then(|| self.threshold.clone()),
            false => self.threshold.after(self.probability, trials, first_seed(tested.0.key, 0)),
        })
    }

    fn set_threshold(&mut self, threshold: Threshold, sequence: &Arc<Sequence>) {
        (self.threshold, self.refused_in_a_row) = (threshold, 0);
        self.small_cuts_from =
            self.small_cuts_from.filter(|_| self.threshold.phase != Phase::Target).map(|_| sequence.len());
        // A twin shares the trials of the case before it, so it is not a separate case to return to.
        if self.threshold.phase == Phase::Target
            && self.met.last().is_none_or(|(_, last)| last.seed != self.threshold.seed)
        {
            if self.met.len() > REMEMBERED {
                self.met.remove(1);
            }
            self.met.push((Arc::clone(sequence), self.threshold.clone()));
        }
    }
}

/// Each `round` of each case gets seeds of its own, so that lucky trials are never counted twice.
fn first_seed(key: SequenceKey, round: u32) -> u64 {
    let mut seed = [0; 8];
    blake3::Hasher::new()
        .update(&key.to_le_bytes())
        .update(&round.to_le_bytes())
        .finalize_xof()
        .fill(&mut seed);
    u64::from_le_bytes(seed)
}

impl<T: Sync, P: Sampled<T, Evidence: Sync>> Judge<T> for SamplingJudge<'_, P> {
    type Observation = (TrialResult, P::Evidence);

    fn examine(&self, case: &Case<T>) -> Self::Observation {
        let (holds, evidence) = self.predicate.test(&case.value);
        let cuts_much = self
            .small_cuts_from
            .is_some_and(|from| case.sequence.len() + from.div_ceil(SMALL_CUT_DIVISOR) < from);
        (if holds && !cuts_much { self.run_trials((case, &evidence), 1) } else { (None, 0) }, evidence)
    }

    fn decide(&mut self, case: &Case<T>, ((threshold, trials), evidence): Self::Observation) -> bool {
        self.trials += trials;
        let is_kept = threshold.is_some();
        match threshold {
            Some(threshold) => {
                self.set_threshold(threshold, &case.sequence);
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
        let is_stuck =
            matches!(self.threshold.phase, Phase::Rise(_)) && self.refused_in_a_row >= CLIMBING_PATIENCE;
        is_stuck || self.predicate.is_over()
    }
}

impl<P> SamplingJudge<'_, P> {
    /// Looks for a case that meets the target, and else ends at the likeliest that it found.
    ///
    /// A large cut can raise the share and yet take too much for the target, and nothing is ever put
    /// back. So if the first climb falls short, a second starts over and makes only small cuts.
    fn climb<T: Send + Sync>(&mut self, state: &mut ReductionState<T>, passes: &[Pass])
    where
        P: Sampled<T, Evidence: Sync>,
    {
        let here = |state: &ReductionState<T>, threshold: &Threshold| {
            (Arc::clone(&state.best.sequence), threshold.clone())
        };
        let start = here(state, &self.threshold);
        schedule::reduce(state, self, passes);
        let Phase::Rise(share) = self.threshold.phase else { return };
        let first = here(state, &self.threshold);
        if first.0.len() < start.0.len() && self.return_to(state, &start) {
            self.small_cuts_from = Some(start.0.len());
            schedule::reduce(state, self, passes);
            self.small_cuts_from = None;
            if matches!(self.threshold.phase, Phase::Rise(second) if second <= share) {
                self.return_to(state, &first);
            }
        }
        state.refuted.clear();
        if let Phase::Rise(share) = self.threshold.phase {
            self.threshold.phase = Phase::Hold(share);
        }
    }

    /// Deletes the parts that change no trial. This gives a second chance to candidates that were
    /// rejected by bad luck.
    fn delete_unneeded<T: Send + Sync>(&mut self, state: &mut ReductionState<T>)
    where
        P: Sampled<T, Evidence: Sync>,
    {
        let (_, evidence) = self.predicate.test(&state.best.value);
        let (threshold, trials) =
            self.sample((&state.best, &evidence), state.jobs, |trials| self.threshold.lengthened(trials));
        (self.threshold, self.trials, self.wants_twins) = (threshold, self.trials + trials, true);
        let refuted = std::mem::take(&mut state.refuted);
        schedule::reduce(state, self, passes::SINGLE_ITEMS);
        (state.refuted, self.wants_twins) = (refuted, false);
    }

    fn passes_last_check<T: Sync>(&mut self, state: &ReductionState<T>, index: u32) -> bool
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

    /// Rejects the last case that met the target, and returns to the one before it, or else to `start`.
    /// Returns whether there was such a case, and time to go on from it.
    fn go_back<T>(&mut self, state: &mut ReductionState<T>, start: Option<&KeptCase>) -> bool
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
    fn return_to<T>(&mut self, state: &mut ReductionState<T>, (sequence, threshold): &KeptCase) -> bool
    where
        P: Predicate<T>,
    {
        let Some(earlier) = Case::read(sequence.values.clone(), &state.generator) else { return false };
        let (holds, evidence) = self.predicate.test(&earlier.value);
        if holds {
            self.predicate.keep(&earlier.value, evidence);
            (state.best, self.threshold, self.refused_in_a_row) = (earlier, threshold.clone(), 0);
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
        state.deadline = after(if is_sequential { 1.0 - LAST_CHECK_SHARE } else { 1.0 });
        let mut judge = SamplingJudge {
            predicate,
            probability,
            deadline: state.deadline,
            threshold: Threshold::default(),
            refused_in_a_row: 0,
            small_cuts_from: None,
            wants_twins: false,
            met: Vec::new(),
            trials: 0,
        };
        let (_, evidence) = judge.predicate.test(&state.best.value);
        let (threshold, trials) = judge.run_trials((&state.best, &evidence), state.jobs);
        judge.trials += trials;
        threshold.into_iter().for_each(|threshold| judge.set_threshold(threshold, &state.best.sequence));
        let below = matches!(judge.threshold.phase, Phase::Rise(_));
        let start = below.then(|| (Arc::clone(&state.best.sequence), judge.threshold.clone()));

        let (mut retractions, mut cut_short) = (0, false);
        let is_met = loop {
            if retractions <= RESUMPTIONS {
                judge.deadline = state.deadline;
                if matches!(judge.threshold.phase, Phase::Rise(_)) {
                    judge.climb(&mut state, passes);
                }
                cut_short = !schedule::reduce(&mut state, &mut judge, passes);
            }
            if is_sequential && !state.is_late() {
                judge.delete_unneeded(&mut state);
            }
            // No case needs a last check, so the time that was reserved for one can go to the search.
            if cut_short && judge.met.is_empty() && state.deadline < deadline {
                state.deadline = deadline;
                continue;
            }
            if !is_sequential || judge.met.is_empty() {
                break !judge.met.is_empty();
            }
            judge.deadline = deadline;
            if judge.passes_last_check(&state, retractions) {
                break true;
            }
            let start = start.as_ref().filter(|_| retractions < RESUMPTIONS && !state.is_late());
            // Consecutive cases have about the same share, so each failed check goes back further than
            // the last.
            let kept = judge.met.len().saturating_sub(retractions as usize).max(2);
            state.refuted.extend(judge.met.drain(kept.min(judge.met.len())..).map(|(it, _)| it.key()));
            if !judge.go_back(&mut state, start) {
                break false;
            }
            retractions += 1;
        };
        let reduced = Reduced { value: state.best.value, calls: state.calls, cut_short };
        Likely { reduced, is_met, trials: judge.trials, retractions }
    }
}
