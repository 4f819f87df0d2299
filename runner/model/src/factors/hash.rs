//! The `hash` factor: the keys that decide the order of hash maps and sets.

use super::{ENDLESS, simpler_seeds};
use crate::factor::Rules;
use crate::stream::Rng;
use crate::{Deviation, Extent, Factor, Oracle, Question, SamplerInput, Span};
use serde::{Deserialize, Serialize};

/// Asked each time that a hasher is seeded: once a map where the module shows that.
const KEYS: Question = Question::new(Factor::Hash, 0, Extent::Each).per_thread();

/// Asked at each use of the seed that all maps of ahash, or of foldhash, share.
const SHARED: Question = Question::new(Factor::Hash, 1, Extent::Run);

/// The shared seed deviates in one drawn world of this many. In the others a map's own keys show alone.
const SHARED_ONE_IN: u64 = 2;
/// How many streams of keys get to do what a shared seed did, which would put the blame on the right map.
const KEYS_FOR_SHARED: u32 = 256;
/// What each byte of the shared seed is in the baseline.
pub const BASELINE_BYTE: u8 = 0x5a;

/// Bytes from the stream with this seed. The baseline's keys are from stream zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
pub enum Answer {
    Keys(u32),
    Shared(u32),
}

// A token has only a number here, and no variant.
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

/// Fills `keys` for one hasher.
pub fn keys(oracle: &mut Oracle, keys: &mut [u8]) {
    let (occurrence, answer) = oracle.ask_about::<Answer>(KEYS, "", None);
    let seed = answer.map_or(0, |answer| answer.seed());
    oracle.fill(Factor::Hash, seed, occurrence, keys);
    oracle.tell(|| "keys for a hash map or set".to_owned());
}

/// Fills `bytes` with the seed that a library's maps share. Gives whether that deviates.
pub fn shared_seed(oracle: &mut Oracle, bytes: &mut [u8]) -> bool {
    let is_first = oracle.has_not_asked(SHARED);
    let seed = oracle.ask::<Answer>(SHARED).map(|answer| answer.seed());
    match seed {
        Some(seed) => oracle.fill(Factor::Hash, seed, u64::MAX, bytes),
        None => bytes.fill(BASELINE_BYTE),
    }
    if is_first {
        oracle.tell(|| "the seed that a library's maps share".to_owned());
    }
    seed.is_some()
}

impl Answer {
    fn seed(self) -> u32 {
        let (Answer::Keys(seed) | Answer::Shared(seed)) = self;
        seed
    }

    fn with_seed(self, seed: u32) -> Answer {
        match self {
            Answer::Keys(_) => Answer::Keys(seed),
            Answer::Shared(_) => Answer::Shared(seed),
        }
    }
}

impl Rules for Answer {
    fn question(&self) -> Question {
        match self {
            Answer::Keys(_) => KEYS,
            Answer::Shared(_) => SHARED,
        }
    }

    fn worth(input: SamplerInput) -> u64 {
        if input.profile.count(KEYS) + input.profile.count(SHARED) > 0 { ENDLESS } else { 0 }
    }

    fn draw(rng: &mut Rng, _: SamplerInput, world: &mut Vec<Deviation>) {
        world.push(Deviation::throughout(Answer::Keys(rng.seed())));
        if rng.one_in(SHARED_ONE_IN) {
            world.push(Deviation::throughout(Answer::Shared(rng.seed())));
        }
    }

    fn simpler(&self, span: Span, input: SamplerInput) -> Vec<Deviation> {
        let has_keys = matches!(self, Answer::Shared(_)) && input.profile.count(KEYS) > 0;
        let keys =
            (1..=KEYS_FOR_SHARED).filter(|_| has_keys).map(|seed| Deviation::throughout(Answer::Keys(seed)));
        keys.chain(simpler_seeds(self.seed()).map(|seed| Deviation::new(self.with_seed(seed), span)))
            .collect()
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
