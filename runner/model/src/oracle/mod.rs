//! Answers the choices of one run from its world, and records which were made.

mod lookup;
pub mod profile;

use crate::answers::{clock, schedule};
use crate::stream::{Purpose, StreamKey, scramble};
use crate::{Answer, Choice, Deviation, Extent, Factor, Profile, Question, Span, World};
use lookup::Lookup;
use profile::Sample;

/// The questions that have one answer in all worlds of a test, even its baseline.
pub const OF_ALL_WORLDS: [Question; 4] =
    [clock::COMPUTING, schedule::PATIENCE, schedule::RACY, schedule::PLAIN_STATICS];

/// Which choices a run records for the report.
#[derive(Clone, Debug, Default)]
pub enum Trace {
    #[default]
    Nothing,
    Only(Vec<Choice>),
    /// The first [`Trace::LONGEST`] choices that deviate or were described with [`Oracle::tell`].
    Everything,
}

impl Trace {
    /// Each traced choice keeps a stack, so a guest that asks in a loop must not fill the host's memory.
    pub const LONGEST: usize = 10_000;
}

/// A choice that was made, and what came of it.
#[derive(Clone, Debug)]
pub struct Asked {
    pub choice: Choice,
    /// The answer in words, if the caller described it with [`Oracle::tell`].
    pub told: Option<String>,
    /// What the deviation that answered it does.
    pub deviation: Option<String>,
}

/// The thread that asks a question, and whether it belongs to the test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Requester {
    /// An id that is the same under every schedule: it depends only on which thread spawned this one, and
    /// on how many that thread had spawned before.
    pub thread: u32,
    /// False for the language runtime and for another test. What they ask is not a choice of this test.
    pub is_test: bool,
}

impl Requester {
    pub const TEST: Requester = Requester { thread: 0, is_test: true };
    pub const RUNTIME: Requester = Requester { thread: 1, is_test: false };

    /// The requester of this thread's `nth` child.
    pub fn child(self, nth: u32) -> Requester {
        Requester {
            thread: 2 + (scramble(u64::from(self.thread) << 32 | u64::from(nth)) >> 36) as u32,
            ..self
        }
    }
}

/// One run's source of answers.
pub struct Oracle {
    key: StreamKey,
    world: World,
    lookup: Lookup,
    /// A bit set, by [`Question::index`], of the questions for which the world has a deviation.
    deviating: u128,
    /// Who is asking.
    pub requester: Requester,
    /// Numbers the questions that do not come from the test, so that each still gets different random
    /// bytes. It starts at 2^63, beyond any occurrence of the test's.
    not_by_test: u64,
    profile: Profile,
    /// The indices of the deviations that have answered a choice, in the order in which they first did.
    consumed: Vec<usize>,
    is_consumed: Vec<bool>,
    trace: Trace,
    /// Traced choices of the host call under way.
    pending: Vec<Asked>,
    traced: usize,
}

const _: () = assert!(Question::LIMIT <= u128::BITS as usize);

impl Oracle {
    pub fn new(test: &str, world: World, trace: Trace) -> Oracle {
        let lookup = Lookup::of(&world.deviations);
        Oracle {
            key: StreamKey::of_test(test),
            deviating: lookup.questions().fold(0, |all, index| all | 1 << index),
            lookup,
            is_consumed: vec![false; world.deviations.len()],
            world,
            requester: Requester::TEST,
            not_by_test: 1 << 63,
            profile: Profile::default(),
            consumed: Vec::new(),
            trace,
            pending: Vec::new(),
            traced: 0,
        }
    }

    /// Whether the oracle must hear of every occurrence of `question`. If not, a total at the end will
    /// do.
    pub fn cares_about(&self, question: Question) -> bool {
        self.deviating >> question.index() & 1 == 1
            || matches!(&self.trace, Trace::Only(all) if all.iter().any(|it| it.question == question))
    }

    pub fn has_not_asked(&self, question: Question) -> bool {
        self.profile.count(question) == 0
    }

    /// Whether the world has no deviation but those that all worlds of a test share.
    pub fn is_baseline(&self) -> bool {
        OF_ALL_WORLDS.iter().fold(self.deviating, |rest, question| rest & !(1 << question.index())) == 0
    }

    /// Whether the caller should record samples. Only the baseline run's are used, to aim the other
    /// worlds.
    pub fn wants_samples(&self) -> bool {
        self.is_baseline() && self.requester.is_test
    }

    pub(crate) fn sample(&mut self, question: Question, sample: Sample) {
        self.profile.sample(question, sample);
    }

    pub(crate) fn next_occurrence(&self, question: Question, thread: u32) -> u64 {
        self.profile.next_occurrence(question, thread)
    }

    /// The world's deviating answers to `question`, without making a choice.
    pub fn answers(&self, question: Question) -> impl Iterator<Item = &Answer> {
        self.world.deviations.iter().filter(move |it| it.question() == question).map(|it| &it.answer)
    }

    /// Adds an answer of the real machine to the world, while a run is being recorded. Call it just
    /// before the question is asked. An event holds for the next occurrence only. For any other question
    /// the first answer that is learnt holds for the whole run.
    pub fn learn(&mut self, answer: impl Into<Answer>) {
        let mut deviation = Deviation::throughout(answer);
        let question = deviation.question();
        if question.extent == Extent::Event {
            deviation.span = Span::at(self.profile.count(question));
        } else if self.knows(question, deviation.answer.resource()) {
            return;
        }
        self.deviating |= 1 << question.index();
        self.lookup.add(&deviation);
        self.world.deviations.push(deviation);
        self.is_consumed.push(false);
    }

    /// Whether the world has an answer for the first occurrence of `question` about `resource`.
    pub fn knows(&self, question: Question, resource: &str) -> bool {
        self.lookup.find(&self.world.deviations, question, resource, 0).is_some()
    }

    /// Makes a choice. `None` is the baseline's answer.
    pub fn ask<'a, A>(&'a mut self, question: Question) -> Option<&'a A>
    where
        &'a A: TryFrom<&'a Answer>,
    {
        self.ask_about(question, "", None).1
    }

    /// Makes a choice about `resource`, and also returns its occurrence. In the baseline run, `detail` is
    /// stored in the profile as a sample.
    pub fn ask_about<'a, A>(
        &'a mut self,
        question: Question,
        resource: &str,
        detail: Option<u64>,
    ) -> (u64, Option<&'a A>)
    where
        &'a A: TryFrom<&'a Answer>,
    {
        if !self.requester.is_test {
            // A machine has one date and one process id, whoever asks.
            self.not_by_test += 1;
            let found = (question.extent == Extent::Run).then(|| self.find(question, resource, 0)).flatten();
            return (
                self.not_by_test,
                found.and_then(|index| (&self.world.deviations[index].answer).try_into().ok()),
            );
        }
        let occurrence = self.profile.count_one(question, resource, self.requester.thread);
        if let (Some(detail), true) = (detail, self.is_baseline()) {
            self.profile.sample(question, Sample { occurrence, detail });
        }
        let found = self.find(question, resource, occurrence);
        let deviation = found.map(|index| &self.world.deviations[index]);
        if !matches!(self.trace, Trace::Nothing) {
            let choice = Choice { question, resource: resource.to_owned(), occurrence };
            if !matches!(&self.trace, Trace::Only(wanted) if !wanted.contains(&choice)) {
                let deviation = deviation.map(|deviation| deviation.describe());
                self.pending.push(Asked { choice, told: None, deviation });
            }
        }
        (occurrence, deviation.and_then(|deviation| (&deviation.answer).try_into().ok()))
    }

    fn find(&mut self, question: Question, resource: &str, occurrence: u64) -> Option<usize> {
        if self.deviating >> question.index() & 1 == 0 {
            return None;
        }
        let index = self.lookup.find(&self.world.deviations, question, resource, occurrence)?;
        if !std::mem::replace(&mut self.is_consumed[index], true) {
            self.consumed.push(index);
        }
        Some(index)
    }

    /// Describes the answer to the last choice, if the run is traced. One host call can ask several
    /// questions, and a full trace shows only those that were described or that deviated.
    pub fn tell(&mut self, words: impl FnOnce() -> String) {
        if let Some(asked) = self.pending.last_mut() {
            asked.told = Some(words());
        }
    }

    /// Takes the choices traced since the last call.
    pub fn take_traced(&mut self) -> Vec<Asked> {
        self.drop_untold();
        let mut asked = std::mem::take(&mut self.pending);
        if matches!(self.trace, Trace::Everything) {
            asked.truncate(Trace::LONGEST - self.traced);
            self.traced += asked.len();
            if self.traced == Trace::LONGEST {
                self.trace = Trace::Nothing;
            }
        }
        asked
    }

    /// Whether the host call that has just ended has choices for [`Oracle::take_traced`]. Each such call costs a backtrace.
    #[inline]
    pub fn has_traced(&mut self) -> bool {
        if !self.pending.is_empty() {
            self.drop_untold();
        }
        !self.pending.is_empty()
    }

    fn drop_untold(&mut self) {
        if matches!(self.trace, Trace::Everything) {
            self.pending.retain(|asked| asked.told.is_some() || asked.deviation.is_some());
        }
    }

    /// Fills `bytes` from the stream that `factor` has for this seed and occurrence.
    pub fn fill(&self, factor: Factor, seed: u32, occurrence: u64, bytes: &mut [u8]) {
        self.key.fill(Purpose::Answer, factor, [seed.into(), occurrence], bytes);
    }

    /// Gives the world back, so that the run can start again.
    pub fn into_world(self) -> World {
        self.world
    }

    /// Returns what the run asked, and the deviations that answered in the order in which they first did.
    ///
    /// Of two overlapping deviations the earlier one answers. If the new order would swap such a pair,
    /// the world's own order is kept, so that the result still replays the same run.
    pub fn finish(mut self) -> (Profile, World) {
        let deviations = &self.world.deviations;
        let (mut latest, mut swaps_overlapping) = (0, false);
        for (place, &index) in self.consumed.iter().enumerate() {
            let shadows =
                |earlier: &usize| *earlier > index && deviations[index].overlaps(&deviations[*earlier]);
            swaps_overlapping |= index < latest && self.consumed[..place].iter().any(shadows);
            latest = latest.max(index);
        }
        if swaps_overlapping {
            self.consumed.sort_unstable();
        }

        let consumed = self.consumed.iter().map(|index| self.world.deviations[*index].clone());
        (self.profile, consumed.collect())
    }
}
