//! What one run asked of its machine, in a size that does not grow with the number of askings.

use crate::choice::{Counts, thread_of};
use crate::{Deviation, FactorSet, Question, Scope};
use std::collections::BTreeMap;
use std::ops::Range;

/// Samples kept of each question. The last asking takes the place of the last sample.
const MOST_SAMPLES: usize = 1024;
/// Resources told apart. A guest that names more shares one counter among the rest.
const MOST_RESOURCES: usize = 1024;

/// One asking, with the figure that its factor aims by: a time, or a length.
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
    /// For a question that each thread counts for itself.
    threads: BTreeMap<u32, u32>,
}

/// How often a run asked each question.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    /// For each question, one more than its place in `tallies`, or zero.
    places: [u8; Question::LIMIT],
    tallies: Vec<Counter>,
}

impl Default for Profile {
    fn default() -> Self {
        Profile { places: [0; Question::LIMIT], tallies: Vec::new() }
    }
}

impl Profile {
    fn tally(&self, question: Question) -> Option<&Counter> {
        self.tallies.get(usize::from(self.places[question.index()]).checked_sub(1)?)
    }

    fn tally_mut(&mut self, question: Question) -> &mut Counter {
        let place = &mut self.places[question.index()];
        if *place == 0 {
            let (samples, resources, threads) = Default::default();
            self.tallies.push(Counter { question, count: 0, samples, resources, threads });
            *place = self.tallies.len() as u8;
        }
        &mut self.tallies[usize::from(*place) - 1]
    }

    /// Counts one asking, and gives its occurrence.
    pub(super) fn count_one(&mut self, question: Question, resource: &str, thread: u32) -> u64 {
        let tally = self.tally_mut(question);
        let mut occurrence = tally.count;
        tally.count += 1;
        if question.is_per_thread {
            let count = tally.threads.entry(thread).or_default();
            occurrence = u64::from(thread) << 32 | u64::from(*count);
            *count = count.saturating_add(1);
        } else if let Some(count) = tally.resources.get_mut(resource) {
            occurrence = *count;
            *count += 1;
        } else if !resource.is_empty() && tally.resources.len() < MOST_RESOURCES {
            tally.resources.insert(resource.to_owned(), 1);
            occurrence = 0;
        }
        occurrence
    }

    pub(super) fn sample(&mut self, question: Question, sample: Sample) {
        let samples = &mut self.tally_mut(question).samples;
        samples.truncate(MOST_SAMPLES - 1);
        samples.push(sample);
    }

    /// Takes over a count that the guest kept for itself.
    pub fn count_at_least(&mut self, question: Question, count: u64) {
        if count > self.count(question) {
            self.tally_mut(question).count = count;
        }
    }

    pub fn count(&self, question: Question) -> u64 {
        self.tally(question).map_or(0, |tally| tally.count)
    }

    /// The occurrence that `thread` would make next.
    pub(super) fn next_occurrence(&self, question: Question, thread: u32) -> u64 {
        let count = self.tally(question).and_then(|tally| tally.threads.get(&thread).copied());
        u64::from(thread) << 32 | u64::from(count.unwrap_or(0))
    }

    /// The occurrences of each thread that asked a question which threads count for themselves.
    pub fn threads(&self, question: Question) -> Vec<Range<u64>> {
        let threads = self.tally(question).into_iter().flat_map(|tally| tally.threads.keys());
        threads.map(|thread| u64::from(*thread) << 32..self.next_occurrence(question, *thread)).collect()
    }

    /// One past the run's last occurrence of what `deviation` answers, in the thread where it starts.
    pub fn count_for(&self, deviation: &Deviation) -> u64 {
        let question = deviation.question();
        if question.is_per_thread {
            return self.next_occurrence(question, thread_of(deviation.span.start));
        }
        self.tally(question).map_or(0, |tally| {
            tally.resources.get(deviation.answer.resource()).copied().unwrap_or(tally.count)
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

    /// Only a baseline run has samples.
    pub fn samples(&self, question: Question) -> &[Sample] {
        self.tally(question).map_or(&[], |tally| &tally.samples)
    }

    pub fn resources(&self, question: Question) -> impl Iterator<Item = &str> {
        self.tally(question).into_iter().flat_map(|tally| tally.resources.keys().map(String::as_str))
    }

    fn factors(&self, keep: impl Fn(Counts) -> bool) -> FactorSet {
        let questions = self.tallies.iter().map(|tally| tally.question);
        questions.filter(|question| keep(question.counts)).map(|question| question.factor).collect()
    }

    /// The factors in which the run made a choice.
    pub fn chosen(&self, scope: &Scope) -> FactorSet {
        self.factors(|counts| counts == Counts::Always || (counts == Counts::WhenExtreme && scope.extreme))
    }

    /// The factors that reached the run, whether it asked or not.
    pub fn touched(&self, scope: &Scope) -> FactorSet {
        self.chosen(scope).union(self.factors(|counts| counts == Counts::Never))
    }
}
