//! What one run asked of its machine. Its size is bounded, however often the guest asks.

use crate::choice::{CountsAsChoice, thread_of};
use crate::{Deviation, FactorSet, Question, Scope};
use std::collections::BTreeMap;
use std::ops::Range;

/// How many samples of one question are kept. Once full, each new one replaces the last, so that the
/// start and the very end of a run are both known. It is more than the aimed worlds use.
const MOST_SAMPLES: usize = 1024;
/// How many resources get a counter of their own. Any others share one, which bounds the memory that a
/// guest can take by naming ever new ones.
const MOST_RESOURCES: usize = 1024;

/// One occurrence of a question, with the figure that its factor aims by: a time, a length or an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub occurrence: u64,
    pub detail: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Counter {
    question: Question,
    count: u64,
    samples: Vec<Sample>,
    resources: BTreeMap<String, u64>,
    /// The count of each thread, for a per-thread question.
    threads: BTreeMap<u32, u32>,
}

/// How often a run asked each question.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    /// For each question, its index in `counters` plus one. Zero if it was never asked.
    places: [u8; Question::LIMIT],
    counters: Vec<Counter>,
}

impl Default for Profile {
    fn default() -> Self {
        Profile { places: [0; Question::LIMIT], counters: Vec::new() }
    }
}

impl Profile {
    fn counter(&self, question: Question) -> Option<&Counter> {
        self.counters.get(usize::from(self.places[question.index()]).checked_sub(1)?)
    }

    fn counter_mut(&mut self, question: Question) -> &mut Counter {
        let place = &mut self.places[question.index()];
        if *place == 0 {
            let (samples, resources, threads) = Default::default();
            self.counters.push(Counter { question, count: 0, samples, resources, threads });
            *place = self.counters.len() as u8;
        }
        &mut self.counters[usize::from(*place) - 1]
    }

    /// Counts that `question` is asked once more, and returns the number of this occurrence.
    pub(crate) fn count_one(&mut self, question: Question, resource: &str, thread: u32) -> u64 {
        let counter = self.counter_mut(question);
        let mut occurrence = counter.count;
        counter.count += 1;
        if question.is_per_thread {
            let count = counter.threads.entry(thread).or_default();
            occurrence = u64::from(thread) << 32 | u64::from(*count);
            *count = count.saturating_add(1);
        } else if let Some(count) = counter.resources.get_mut(resource) {
            occurrence = *count;
            *count += 1;
        } else if !resource.is_empty() && counter.resources.len() < MOST_RESOURCES {
            counter.resources.insert(resource.to_owned(), 1);
            occurrence = 0;
        }
        occurrence
    }

    pub(crate) fn sample(&mut self, question: Question, sample: Sample) {
        let samples = &mut self.counter_mut(question).samples;
        samples.truncate(MOST_SAMPLES - 1);
        samples.push(sample);
    }

    /// Raises the count to one that the guest kept itself, without calling the host each time.
    pub fn count_at_least(&mut self, question: Question, count: u64) {
        if count > self.count(question) {
            self.counter_mut(question).count = count;
        }
    }

    pub fn count(&self, question: Question) -> u64 {
        self.counter(question).map_or(0, |counter| counter.count)
    }

    /// The occurrence that `thread` would make next.
    pub(crate) fn next_occurrence(&self, question: Question, thread: u32) -> u64 {
        let count = self.counter(question).and_then(|counter| counter.threads.get(&thread).copied());
        u64::from(thread) << 32 | u64::from(count.unwrap_or(0))
    }

    /// For a per-thread question, the range of occurrences of each thread that asked it.
    pub fn threads(&self, question: Question) -> Vec<Range<u64>> {
        let threads = self.counter(question).into_iter().flat_map(|counter| counter.threads.keys());
        threads.map(|thread| u64::from(*thread) << 32..self.next_occurrence(question, *thread)).collect()
    }

    /// One past the run's last occurrence of what `deviation` answers, in the thread where it starts.
    pub fn count_for(&self, deviation: &Deviation) -> u64 {
        let question = deviation.question();
        if question.is_per_thread {
            return self.next_occurrence(question, thread_of(deviation.span.start));
        }
        self.counter(question).map_or(0, |counter| {
            counter.resources.get(deviation.answer.resource()).copied().unwrap_or(counter.count)
        })
    }

    /// The run's occurrences that `deviation` covers, as one range for each thread.
    pub fn covered_by(&self, deviation: &Deviation) -> Vec<Range<u64>> {
        let (question, span) = (deviation.question(), deviation.span);
        let all = if question.is_per_thread {
            self.threads(question)
        } else {
            Vec::from_iter(std::iter::once(0..self.count_for(deviation)))
        };
        let covered = all.into_iter().map(|made| made.start.max(span.start)..span.within(made.end).end);
        covered.filter(|range| !range.is_empty()).collect()
    }

    /// The samples of a question, in order. Only a baseline run has any.
    pub fn samples(&self, question: Question) -> &[Sample] {
        self.counter(question).map_or(&[], |counter| &counter.samples)
    }

    pub fn resources(&self, question: Question) -> impl Iterator<Item = &str> {
        self.counter(question).into_iter().flat_map(|counter| counter.resources.keys().map(String::as_str))
    }

    fn factors(&self, keep: impl Fn(CountsAsChoice) -> bool) -> FactorSet {
        let questions = self.counters.iter().map(|counter| counter.question);
        questions.filter(|question| keep(question.counts)).map(|question| question.factor).collect()
    }

    /// The factors in which the run made a choice.
    pub fn chosen(&self, scope: &Scope) -> FactorSet {
        self.factors(|counts| {
            counts == CountsAsChoice::Always || (counts == CountsAsChoice::WhenExtreme && scope.extreme)
        })
    }

    /// The factors that reached the run, whether it asked or not.
    pub fn touched(&self, scope: &Scope) -> FactorSet {
        self.chosen(scope).union(self.factors(|counts| counts == CountsAsChoice::Never))
    }
}
