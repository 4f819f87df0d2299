//! Answers the choices of one run from its world, and keeps account of them.

use crate::lookup::Lookup;
use crate::profile::Sample;
use crate::stream::{Key, Purpose, scramble};
use crate::{Answer, Choice, Deviation, Extent, Factor, Profile, Question, Span, World};

/// Which choices a run lists.
#[derive(Clone, Debug, Default)]
pub enum Trace {
    #[default]
    Nothing,
    Only(Vec<Choice>),
    /// The first [`Trace::LONGEST`] choices, but for those that no reader needs: see [`Oracle::tell`].
    Everything,
}

impl Trace {
    pub const LONGEST: usize = 10_000;
}

/// A choice that was made, and what came of it.
#[derive(Clone, Debug)]
pub struct Asked {
    pub choice: Choice,
    /// The answer in words, where the asker gave them.
    pub told: Option<String>,
    /// What the deviation that answered it does.
    pub deviation: Option<String>,
}

/// The thread that asks, and whether it is the test's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Requester {
    /// Follows from which thread spawned it, and how many that had spawned before.
    pub thread: u32,
    /// False for the runtime and for another test, whose askings are not the test's choices.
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
    key: Key,
    world: World,
    lookup: Lookup,
    /// Has the bit of each question for which the world has a deviation.
    deviating: u128,
    /// Who is asking.
    pub requester: Requester,
    /// Counts the askings that are not the test's, so that they too get different bytes each.
    not_by_test: u64,
    profile: Profile,
    /// Indices into the world, in the order in which they first answered.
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
            key: Key::of_test(test),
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

    /// Whether every asking of `question` has to reach the oracle, or a count at the end will do.
    pub fn cares_about(&self, question: Question) -> bool {
        self.deviating >> question.index() & 1 == 1
            || matches!(&self.trace, Trace::Only(all) if all.iter().any(|it| it.question == question))
    }

    pub fn has_not_asked(&self, question: Question) -> bool {
        self.profile.count(question) == 0
    }

    /// A test whose computing takes time has that in its baseline too.
    fn is_baseline(&self) -> bool {
        self.deviating & !(1 << crate::factors::clock::COMPUTING.index()) == 0
    }

    /// Whether this is the baseline, from whose samples the other worlds are drawn.
    pub fn wants_samples(&self) -> bool {
        self.is_baseline() && self.requester.is_test
    }

    pub(super) fn sample(&mut self, question: Question, sample: Sample) {
        self.profile.sample(question, sample);
    }

    pub(super) fn next_occurrence(&self, question: Question, thread: u32) -> u64 {
        self.profile.next_occurrence(question, thread)
    }

    /// The world's deviating answers to `question`, without making a choice.
    pub fn answers(&self, question: Question) -> impl Iterator<Item = &Answer> {
        self.world.deviations.iter().filter(move |it| it.question() == question).map(|it| &it.answer)
    }

    /// Adds what the real machine says to the world, just before that is asked. An event holds for the next
    /// occurrence. Of any other answers the first holds throughout.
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

    /// Whether the world answers the first asking of `question` about `resource`.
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

    /// Makes a choice about `resource`, and also gives its occurrence. `detail` goes into the profile.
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

    /// Puts the answer to the last choice into words, if the run is traced. One host call can ask
    /// several questions. A full trace shows those that were told or that deviated.
    pub fn tell(&mut self, words: impl FnOnce() -> String) {
        if let Some(asked) = self.pending.last_mut() {
            asked.told = Some(words());
        }
    }

    /// Takes the choices traced since the last call.
    pub fn take_traced(&mut self) -> Vec<Asked> {
        let mut asked = std::mem::take(&mut self.pending);
        if matches!(self.trace, Trace::Everything) {
            asked.retain(|asked| asked.told.is_some() || asked.deviation.is_some());
            asked.truncate(Trace::LONGEST - self.traced);
            self.traced += asked.len();
            if self.traced == Trace::LONGEST {
                self.trace = Trace::Nothing;
            }
        }
        asked
    }

    pub fn has_traced(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Fills `bytes` from the stream that `factor` has for this seed and occurrence.
    pub fn fill(&self, factor: Factor, seed: u32, occurrence: u64, bytes: &mut [u8]) {
        self.key.fill(Purpose::Answer, factor, [seed.into(), occurrence], bytes);
    }

    /// The world that it was made with, for a run that begins again.
    pub fn into_world(self) -> World {
        self.world
    }

    /// What was asked, and the deviations that answered, in the order in which they first did.
    /// Where two overlap the first in the world answers, so then they keep the world's order.
    pub fn finish(mut self) -> (Profile, World) {
        let deviations = &self.world.deviations;
        let (mut latest, mut is_turned) = (0, false);
        for (place, &index) in self.consumed.iter().enumerate() {
            let shadows =
                |earlier: &usize| *earlier > index && deviations[index].overlaps(&deviations[*earlier]);
            is_turned |= index < latest && self.consumed[..place].iter().any(shadows);
            latest = latest.max(index);
        }
        if is_turned {
            self.consumed.sort_unstable();
        }

        let consumed = self.consumed.iter().map(|index| self.world.deviations[*index].clone());
        (self.profile, consumed.collect())
    }
}
