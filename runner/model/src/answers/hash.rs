//! The questions of the `hash` factor, and its deviating answers.

use super::describe::Describe;
use crate::{Extent, Factor, Question, Span};
use serde::{Deserialize, Serialize};

/// Asked each time that a hasher is seeded. That is once for each map, if the module can be hooked there.
pub(crate) const KEYS: Question = Question::new(Factor::Hash, 0, Extent::Each).per_thread();
/// Asked at each use of the seed that all maps of ahash, or of foldhash, share.
pub(crate) const SHARED: Question = Question::new(Factor::Hash, 1, Extent::Run);

/// Bytes from the stream with this seed. The baseline's keys are from stream zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
pub enum Answer {
    Keys(u32),
    Shared(u32),
}

// Tokens store this answer as a bare number, without a variant, so bit 32 tells the two variants apart.
impl From<Answer> for u64 {
    fn from(answer: Answer) -> u64 {
        match answer {
            Answer::Keys(seed) => seed.into(),
            Answer::Shared(seed) => 1 << 32 | u64::from(seed),
        }
    }
}

impl From<u64> for Answer {
    fn from(number: u64) -> Answer {
        u32::try_from(number).map_or(Answer::Shared(number as u32), Answer::Keys)
    }
}

impl Answer {
    pub(crate) fn seed(self) -> u32 {
        let (Answer::Keys(seed) | Answer::Shared(seed)) = self;
        seed
    }

    pub(crate) fn with_seed(self, seed: u32) -> Answer {
        match self {
            Answer::Keys(_) => Answer::Keys(seed),
            Answer::Shared(_) => Answer::Shared(seed),
        }
    }
}

impl Describe for Answer {
    fn question(&self) -> Question {
        match self {
            Answer::Keys(_) => KEYS,
            Answer::Shared(_) => SHARED,
        }
    }

    fn reseeded(&self, seed: u32) -> Option<Self> {
        Some(self.with_seed(seed))
    }

    fn describe(&self, span: Span) -> String {
        match self {
            Answer::Keys(_) if span.is_single() => "a hash map or set gets other keys, and so another order",
            Answer::Keys(_) => "hash maps or sets get other keys, and so another order",
            Answer::Shared(_) => "the seed that this library's maps share is another, and so is their order",
        }
        .to_owned()
    }

    fn rarity(&self) -> u32 {
        0
    }

    fn advice(&self) -> &'static str {
        "sort what you take out of it, or use a `BTreeMap` or `BTreeSet`"
    }
}
