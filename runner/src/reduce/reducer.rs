//! One reduction: what it starts from, its settings, and its result.

use super::alphabet::Alphabet;
use super::evaluator::{Case, Generator, ReductionState};
use super::passes::{self, Pass};
use super::predicate::PlainJudge;
use super::sequence::Candidate;
use super::{Predicate, Source, schedule};
use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A case to reduce. It is taken to show the bug, and is not tested.
pub struct Reducer<'a, T> {
    pub(super) state: ReductionState<'a, T>,
    pub(super) passes: &'static [Pass],
    pub(super) budget: Option<Duration>,
}

/// The result of a reduction.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reduced<T> {
    /// The smallest case that was found.
    pub value: T,
    /// How many candidates the predicate decided on. It is the same at any job count.
    pub calls: u64,
    /// Whether the budget or the predicate ended it while there was more to try.
    pub cut_short: bool,
}

impl Reducer<'_, Vec<u8>> {
    /// A program's input. Text stays UTF-8, and its letters get simpler towards `0`.
    pub fn bytes(input: &[u8]) -> Self {
        let (alphabet, values) = Alphabet::encode(input);
        let reducer = Reducer::new(values, Box::new(move |source| alphabet.read(source)), passes::INPUT);
        let mut reducer = reducer.expect("an alphabet reads what it wrote");
        reducer.state.alphabet = Some(alphabet);
        reducer
    }
}

impl<'a, I: Clone + Sync> Reducer<'a, Vec<I>> {
    /// A list whose items can only stay or go. Of two that each suffice, the later one stays.
    pub fn items(items: &'a [I]) -> Self {
        let pick = |source: &mut Source| {
            let indices = source.rest(items.len() as u64)?.iter();
            indices.map(|index| items.get(*index as usize).cloned()).collect()
        };
        Reducer::new((0..items.len() as u64).collect(), Box::new(pick), passes::ITEMS)
            .expect("each index has its item")
    }

    /// Like [`Reducer::items`], but cheaper: it never tries to delete two separate items at once.
    pub(crate) fn single_items(items: &'a [I]) -> Self {
        Reducer { passes: passes::SINGLE_ITEMS, ..Reducer::items(items) }
    }
}

impl<'a, T> Reducer<'a, T> {
    /// The value that `generator` makes of `integers`, or `None` if it makes none. Every candidate
    /// comes from the generator too, so each is valid.
    pub fn generated(
        integers: Vec<u64>,
        generator: impl Fn(&mut Source) -> Option<T> + Sync + 'a,
    ) -> Option<Self> {
        Reducer::new(integers, Box::new(generator), passes::GENERATED)
    }

    fn new(values: Vec<u64>, generator: Box<Generator<'a, T>>, passes: &'static [Pass]) -> Option<Self> {
        let state = ReductionState {
            best: Case::read(values, &generator)?,
            generator,
            alphabet: None,
            jobs: rayon::current_num_threads(),
            deadline: None,
            refuted: HashSet::new(),
            calls: 0,
            lowered: Vec::new(),
        };
        Some(Reducer { state, passes, budget: None })
    }

    /// Tries this many candidates at a time, on rayon's threads. The default is one for each of them.
    pub fn jobs(mut self, jobs: usize) -> Self {
        self.state.jobs = jobs.max(1);
        self
    }

    /// Ends with the best so far once this time has passed.
    pub fn budget(self, time: Duration) -> Self {
        Reducer { budget: Some(time), ..self }
    }

    /// Reduces for as long as `predicate` holds.
    pub fn run(mut self, predicate: &mut impl Predicate<T>) -> Reduced<T>
    where
        T: Send + Sync,
    {
        self.state.deadline = self.budget.and_then(|budget| Instant::now().checked_add(budget));
        let cut_short = !schedule::reduce(&mut self.state, &mut PlainJudge(predicate), self.passes);
        Reduced { value: self.state.best.value, calls: self.state.calls, cut_short }
    }
}

impl<T> Case<T> {
    pub(super) fn read(values: Vec<u64>, generator: &Generator<T>) -> Option<Case<T>> {
        let longest = values.len();
        let candidate = Candidate { values, fence: None, must_be_shorter: false };
        let (value, sequence) = Source::replay(&candidate, longest, generator)?;
        Some(Case { value, key: sequence.key(), sequence: Arc::new(sequence) })
    }
}
