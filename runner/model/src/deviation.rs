//! Deviations, and worlds as sparse lists of them.

use crate::{Answer, Choice, Extent, Factor, FactorSet, Question, Span};
use serde::{Deserialize, Serialize};

/// An answer other than the baseline's, for some occurrences of one question.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Deviation {
    pub answer: Answer,
    pub span: Span,
}

impl Deviation {
    pub fn new(answer: impl Into<Answer>, span: Span) -> Self {
        Deviation { answer: answer.into(), span }
    }

    /// A deviation for every occurrence.
    pub fn throughout(answer: impl Into<Answer>) -> Self {
        Deviation::new(answer, Span::ALL)
    }

    /// The same answer for other occurrences.
    pub fn over(&self, span: Span) -> Self {
        Deviation::new(self.answer.clone(), span)
    }

    #[inline]
    pub fn question(&self) -> Question {
        self.answer.question()
    }

    pub fn factor(&self) -> Factor {
        self.question().factor
    }

    /// Whether both answer the same question about the same resource.
    pub fn shares_topic(&self, other: &Deviation) -> bool {
        self.question() == other.question() && self.answer.resource() == other.answer.resource()
    }

    /// Whether there is a choice that both answer.
    pub fn overlaps(&self, other: &Deviation) -> bool {
        (self.span.contains(other.span.start) || other.span.contains(self.span.start))
            && self.shares_topic(other)
    }

    /// The choice that this answers at `occurrence`.
    pub fn choice(&self, occurrence: u64) -> Choice {
        Choice { question: self.question(), resource: self.answer.resource().to_owned(), occurrence }
    }

    /// What happens, as a clause: "midnight passes between two reads of the clock".
    pub fn describe(&self) -> String {
        self.answer.describe(self.span)
    }
}

/// The baseline plus some deviations. It has an answer to every choice.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct World {
    pub deviations: Vec<Deviation>,
}

impl World {
    /// The deviations of the choice's factor that cover its occurrence, each narrowed to that occurrence.
    pub fn only_at(&self, choice: &Choice) -> impl Iterator<Item = Deviation> {
        let covers =
            |it: &&Deviation| it.factor() == choice.question.factor && it.span.contains(choice.occurrence);
        self.deviations.iter().filter(covers).map(|it| it.over(Span::at(choice.occurrence)))
    }

    pub const BASELINE: World = World { deviations: Vec::new() };

    pub fn factors(&self) -> FactorSet {
        self.deviations.iter().map(Deviation::factor).collect()
    }

    /// This world with the baseline's answer to every choice that `other` answers.
    pub fn minus(&self, other: &World) -> World {
        let subtract = |world: World, taken: &Deviation| {
            let parts = world.deviations.into_iter().flat_map(|own| match own.question().extent {
                _ if !own.shares_topic(taken) => vec![own],
                Extent::Each => own.span.minus(taken.span).map(|span| own.over(span)).collect(),
                Extent::Run | Extent::Event => Vec::new(),
            });
            parts.collect()
        };
        other.deviations.iter().fold(self.clone(), subtract)
    }

    /// This world with the deviations of `base` added. Where two overlap, this world's answers.
    pub fn upon(mut self, base: &World) -> World {
        self.deviations.extend_from_slice(&base.deviations);
        self
    }

    /// This world with the deviation at `index` swapped for another.
    pub fn with(&self, index: usize, deviation: Deviation) -> World {
        let mut world = self.clone();
        world.deviations[index] = deviation;
        world
    }
}

impl FromIterator<Deviation> for World {
    fn from_iter<I: IntoIterator<Item = Deviation>>(deviations: I) -> Self {
        World { deviations: deviations.into_iter().collect() }
    }
}
