//! Evaluates candidates: keeps the best case, skips those that are known or no smaller, and uses all
//! workers.
//!
//! Candidates run in batches, on the guess that each will be rejected. Their results are read in order,
//! and those after the first accepted one are thrown away. So the job count changes no result.

use super::Source;
use super::alphabet::Alphabet;
use super::sequence::{Candidate, Sequence, SequenceKey};
use rayon::prelude::*;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

/// After many rejections in a row, a batch grows to this many candidates for each worker. Deeper batches
/// keep workers busy, but waste more once a candidate is accepted.
const DEEPEST_BATCH: usize = 4;
/// A batch gets one deeper for this many rejections in a row, so the waste stays a small part of the work.
const FAILURES_PER_DEPTH: usize = 16;

pub type Generator<'a, T> = dyn Fn(&mut Source) -> Option<T> + Sync + 'a;

/// A value, and the sequence that it was made from.
pub struct Case<T> {
    pub value: T,
    pub sequence: Arc<Sequence>,
    pub key: SequenceKey,
}

/// Decides whether a case is kept. `examine` runs in parallel, so what it reads may change only when a
/// case is kept.
pub trait Judge<T>: Sync {
    type Observation: Send;

    fn examine(&self, case: &Case<T>) -> Self::Observation;

    /// Called in order, once for each examined case that is not thrown away. Returns whether the case is
    /// the new best.
    fn decide(&mut self, case: &Case<T>, observation: Self::Observation) -> bool;

    fn is_over(&self) -> bool;
}

/// The interface through which a pass reads the best case and proposes smaller ones.
pub trait Evaluator {
    fn best(&self) -> Arc<Sequence>;

    /// Tries candidates in order, makes the first accepted one the best, and returns its index.
    fn first(&mut self, candidates: &mut dyn Iterator<Item = Option<Candidate>>) -> Option<usize>;

    /// Whether the pass should return. Nothing more is tried once it should.
    fn must_stop(&self) -> bool;

    /// What the values stand for, if they are a program's input.
    fn alphabet(&self) -> Option<Alphabet>;

    /// The positions whose values went down since the last call, or since the length last changed.
    fn take_lowered(&mut self) -> Vec<usize>;
}

impl dyn Evaluator + '_ {
    /// Like [`Evaluator::first`], with a candidate made from each key. Returns the key of the accepted
    /// one.
    pub fn first_of<K>(
        &mut self,
        mut keys: impl Iterator<Item = K> + Clone,
        mut candidate: impl FnMut(K) -> Option<Candidate>,
    ) -> Option<K> {
        let index = self.first(&mut keys.clone().map(&mut candidate))?;
        keys.nth(index)
    }

    /// Calls `step` with the current best and the indices 0, 1, 2..., while they are below `count` of
    /// that best.
    pub fn for_each(
        &mut self,
        count: impl Fn(&Sequence) -> usize,
        mut step: impl FnMut(&mut Self, &Sequence, usize),
    ) {
        for index in 0.. {
            let best = self.best();
            if index >= count(&best) || self.must_stop() {
                break;
            }
            step(self, &best, index);
        }
    }
}

/// The state of a reduction, which lasts from one pass to the next.
pub struct ReductionState<'a, T> {
    pub generator: Box<Generator<'a, T>>,
    pub alphabet: Option<Alphabet>,
    pub jobs: usize,
    pub deadline: Option<Instant>,
    pub best: Case<T>,
    /// The cases that were rejected, so that none is tried twice.
    pub refuted: HashSet<SequenceKey>,
    pub calls: u64,
    pub lowered: Vec<usize>,
}

impl<T> ReductionState<'_, T> {
    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// The case of a candidate, if it is smaller than the best and not yet refuted.
    fn admit(&self, candidate: &Candidate) -> Option<Case<T>> {
        let longest = self.best.sequence.len().checked_sub(candidate.must_be_shorter.into())?;
        let (value, sequence) = Source::replay(candidate, longest, &self.generator)?;
        let key = sequence.is_smaller_than(&self.best.sequence).then(|| sequence.key())?;
        (!self.refuted.contains(&key)).then(|| Case { value, sequence: Arc::new(sequence), key })
    }

    fn adopt(&mut self, case: Case<T>) {
        let (old, new) = (&self.best.sequence.values, &case.sequence.values);
        if old.len() == new.len() {
            self.lowered.extend((0..new.len()).filter(|position| new[*position] < old[*position]));
        } else {
            self.lowered.clear();
        }
        self.best = case;
    }
}

/// One run of one pass. It ends early after `patience` rejected candidates in a row.
pub struct PassRun<'t, 'a, T, J> {
    pub state: &'t mut ReductionState<'a, T>,
    pub judge: &'t mut J,
    pub patience: u64,
    pub failures: u64,
}

impl<T: Send + Sync, J: Judge<T>> PassRun<'_, '_, T, J> {
    fn next_batch(
        &self,
        candidates: &mut impl Iterator<Item = (usize, Option<Candidate>)>,
    ) -> Vec<(usize, Case<T>)> {
        let depth = (1 + self.failures as usize / FAILURES_PER_DEPTH).min(DEEPEST_BATCH);
        let size = if self.state.jobs > 1 { self.state.jobs * depth } else { 1 };
        let mut batch: Vec<(usize, Case<T>)> = Vec::new();
        while batch.len() < size
            && !self.state.is_late()
            && let Some((index, candidate)) = candidates.next()
        {
            let case = candidate.and_then(|candidate| self.state.admit(&candidate));
            let case = case.filter(|case| batch.iter().all(|(_, other)| other.key != case.key));
            batch.extend(case.map(|case| (index, case)));
        }
        batch
    }
}

impl<T: Send + Sync, J: Judge<T>> Evaluator for PassRun<'_, '_, T, J> {
    fn best(&self) -> Arc<Sequence> {
        Arc::clone(&self.state.best.sequence)
    }

    fn first(&mut self, candidates: &mut dyn Iterator<Item = Option<Candidate>>) -> Option<usize> {
        let mut candidates = candidates.enumerate().fuse();
        while !self.must_stop() {
            let (batch, judge) = (self.next_batch(&mut candidates), &*self.judge);
            let observations: Vec<_> = match &batch[..] {
                [] => break,
                [(_, case)] => vec![judge.examine(case)],
                _ => batch.par_iter().with_max_len(1).map(|(_, case)| judge.examine(case)).collect(),
            };
            for ((index, case), observation) in batch.into_iter().zip(observations) {
                self.state.calls += 1;
                if self.judge.decide(&case, observation) {
                    self.state.adopt(case);
                    self.failures = 0;
                    return Some(index);
                }
                self.state.refuted.insert(case.key);
                self.failures += 1;
                if self.must_stop() {
                    break;
                }
            }
        }
        None
    }

    fn must_stop(&self) -> bool {
        self.failures >= self.patience || self.judge.is_over() || self.state.is_late()
    }

    fn alphabet(&self) -> Option<Alphabet> {
        self.state.alphabet
    }

    fn take_lowered(&mut self) -> Vec<usize> {
        let mut lowered = std::mem::take(&mut self.state.lowered);
        lowered.sort_unstable();
        lowered.dedup();
        lowered
    }
}
