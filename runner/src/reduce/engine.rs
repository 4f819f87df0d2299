//! Tries candidates: keeps the best case, skips what is known or no smaller, and uses all workers.
//!
//! Candidates run in batches, on the guess that each will fail. Their results are read in order,
//! and those after the first that holds are thrown away. So the job count changes no result.

use super::Source;
use super::alphabet::Alphabet;
use super::sequence::{Candidate, Key, Sequence};
use rayon::prelude::*;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

/// After many failures in a row, a batch has up to this many candidates for each worker.
const DEEPEST_BATCH: usize = 4;

pub type Generator<'a, T> = dyn Fn(&mut Source) -> Option<T> + Sync + 'a;

/// A value, and the sequence that it was made from.
pub struct Case<T> {
    pub value: T,
    pub sequence: Arc<Sequence>,
    pub key: Key,
}

/// Decides on cases. What `examine` reads may change only when a case is kept.
pub trait Judge<T>: Sync {
    type Finding: Send;

    fn examine(&self, case: &Case<T>) -> Self::Finding;

    /// Called in order, once for each call that counts. Gives whether the case is the new best.
    fn decide(&mut self, case: &Case<T>, finding: Self::Finding) -> bool;

    fn is_over(&self) -> bool;
}

/// All that a pass sees of the engine.
pub trait Engine {
    fn best(&self) -> Arc<Sequence>;

    /// Makes the first candidate that holds the best, and gives its index.
    fn first(&mut self, candidates: &mut dyn Iterator<Item = Option<Candidate>>) -> Option<usize>;

    /// Whether the pass should return. Nothing more is tried once it should.
    fn must_stop(&self) -> bool;

    /// What the values stand for, if they are a program's input.
    fn alphabet(&self) -> Option<Alphabet>;

    /// The positions that went down since the length last changed, or since this was last asked.
    fn take_lowered(&mut self) -> Vec<usize>;
}

impl dyn Engine + '_ {
    /// The first of `keys` whose candidate holds. The keys are what to try if each before fails.
    pub fn first_of<K>(
        &mut self,
        mut keys: impl Iterator<Item = K> + Clone,
        mut candidate: impl FnMut(K) -> Option<Candidate>,
    ) -> Option<K> {
        let index = self.first(&mut keys.clone().map(&mut candidate))?;
        keys.nth(index)
    }

    /// Calls `step` with the best of the moment and 0, 1, 2..., while that is below its `count`.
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

/// What lasts from one pass to the next.
pub struct State<'a, T> {
    pub generator: Box<Generator<'a, T>>,
    pub alphabet: Option<Alphabet>,
    pub jobs: usize,
    pub deadline: Option<Instant>,
    pub best: Case<T>,
    pub refuted: HashSet<Key>,
    pub calls: u64,
    pub lowered: Vec<usize>,
}

impl<T> State<'_, T> {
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

/// One pass's use of the engine. It ends early after `patience` failed calls in a row.
pub struct PassRun<'t, 'a, T, J> {
    pub state: &'t mut State<'a, T>,
    pub judge: &'t mut J,
    pub patience: u64,
    pub failures: u64,
}

impl<T: Send + Sync, J: Judge<T>> PassRun<'_, '_, T, J> {
    fn next_batch(
        &self,
        candidates: &mut impl Iterator<Item = (usize, Option<Candidate>)>,
    ) -> Vec<(usize, Case<T>)> {
        let depth = (1 + self.failures as usize / 16).min(DEEPEST_BATCH);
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

impl<T: Send + Sync, J: Judge<T>> Engine for PassRun<'_, '_, T, J> {
    fn best(&self) -> Arc<Sequence> {
        Arc::clone(&self.state.best.sequence)
    }

    fn first(&mut self, candidates: &mut dyn Iterator<Item = Option<Candidate>>) -> Option<usize> {
        let mut candidates = candidates.enumerate().fuse();
        while !self.must_stop() {
            let (batch, judge) = (self.next_batch(&mut candidates), &*self.judge);
            let findings: Vec<_> = match &batch[..] {
                [] => break,
                [(_, case)] => vec![judge.examine(case)],
                _ => batch.par_iter().with_max_len(1).map(|(_, case)| judge.examine(case)).collect(),
            };
            for ((index, case), finding) in batch.into_iter().zip(findings) {
                self.state.calls += 1;
                if self.judge.decide(&case, finding) {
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
