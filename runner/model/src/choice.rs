//! Questions, choices and spans. A choice is one occasion on which a guest asks a question of its
//! machine.

use crate::Factor;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// One kind of thing that a guest can ask, such as the date. Each factor defines its own in `answers`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Question {
    pub factor: Factor,
    /// Tells the questions of one factor apart.
    slot: u8,
    pub extent: Extent,
    /// Whether a test that asks this can no longer get the verdict `deterministic`.
    pub counts: CountsAsChoice,
    /// Whether each thread counts its own occurrences, so that a change of schedule does not give a
    /// thread other answers. The high 32 bits of an occurrence then hold the thread's id, which is zero
    /// for the main thread.
    pub is_per_thread: bool,
}

/// How long an answer holds. This decides whether a deviation can be narrowed to fewer occurrences.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// A real machine gives one answer for the whole run, as it does for a process id.
    Run,
    /// Every occurrence has an answer of its own, as every map has its keys.
    Each,
    /// Something happens just before an occurrence, and could as well happen before another.
    Event,
}

/// When asking a question counts as making a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CountsAsChoice {
    Always,
    /// Only under `--extreme`, since all healthy machines give the same answer.
    WhenExtreme,
    /// Every program depends on the answer without asking for it, as it does on addresses.
    Never,
}

impl Question {
    /// The most questions that one factor can have. The oracle keeps a bit for each in a `u128`.
    const SLOTS: usize = 12;
    /// An upper bound on [`Question::index`].
    pub const LIMIT: usize = Factor::ALL.len() * Self::SLOTS;

    pub const fn new(factor: Factor, slot: u8, extent: Extent) -> Self {
        assert!((slot as usize) < Self::SLOTS);
        Question { factor, slot, extent, counts: CountsAsChoice::Always, is_per_thread: false }
    }

    pub const fn counting(self, counts: CountsAsChoice) -> Self {
        Question { counts, ..self }
    }

    pub const fn per_thread(self) -> Self {
        Question { is_per_thread: true, ..self }
    }

    /// A small number that no other question has.
    pub const fn index(self) -> usize {
        self.factor as usize * Self::SLOTS + self.slot as usize
    }
}

/// The thread that an occurrence of a per-thread question belongs to.
pub fn thread_of(occurrence: u64) -> u32 {
    (occurrence >> 32) as u32
}

/// One occasion on which a question is asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub question: Question,
    /// What the question is about, such as a variable's name. Empty for most questions.
    pub resource: String,
    /// How often the test had asked the same about the same resource before.
    pub occurrence: u64,
}

/// The occurrences that a deviation answers. A span keeps a world small however often a guest asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u64,
    /// `None` reaches to the end of the run.
    pub end: Option<u64>,
}

impl Span {
    pub const ALL: Span = Span { start: 0, end: None };

    pub fn at(occurrence: u64) -> Span {
        Span::of(occurrence..occurrence.saturating_add(1))
    }

    pub fn of(range: Range<u64>) -> Span {
        Span { start: range.start, end: Some(range.end) }
    }

    pub fn contains(self, occurrence: u64) -> bool {
        occurrence >= self.start && self.end.is_none_or(|end| occurrence < end)
    }

    /// The occurrences that it covers in a run that asked `count` times.
    pub fn within(self, count: u64) -> Range<u64> {
        self.start..self.end.map_or(count, |end| end.min(count))
    }

    /// The parts of this span that lie before and after `other`.
    pub fn minus(self, other: Span) -> impl Iterator<Item = Span> {
        let before = Span::of(self.within(other.start));
        let after = other.end.map(|end| Span { start: end.max(self.start), ..self });
        [Some(before), after].into_iter().flatten().filter(|span| span.contains(span.start))
    }

    pub fn is_single(self) -> bool {
        self == Span::at(self.start)
    }
}
