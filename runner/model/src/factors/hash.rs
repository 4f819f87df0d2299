//! The `hash` factor: the keys that decide the order of hash maps and sets.

pub use crate::answers::hash::*;

use crate::sampling::rules::{ENDLESS, Rules, simpler_seeds};
use crate::stream::Rng;
use crate::{Deviation, Factor, Oracle, SamplerInput, Span};

/// The shared seed deviates in one drawn world of this many. The other worlds show what a map's own keys
/// do alone.
const SHARED_ONE_IN: u64 = 2;
/// If the shared seed causes a failure, this many seeds for the maps' own keys are tried in its place,
/// since those point at the line of the map. It takes many, since each fails only by chance.
const KEYS_FOR_SHARED: u32 = 256;
/// What each byte of the shared seed is in the baseline.
pub const BASELINE_BYTE: u8 = 0x5a;

/// Fills `keys` for one hasher.
pub fn keys(oracle: &mut Oracle, keys: &mut [u8]) {
    let (occurrence, answer) = oracle.ask_about::<Answer>(KEYS, "", None);
    let seed = answer.map_or(0, |answer| answer.seed());
    oracle.fill(Factor::Hash, seed, occurrence, keys);
    oracle.tell(|| "keys for a hash map or set".to_owned());
}

/// Fills `bytes` with the seed that a library's maps share. Returns whether that deviates.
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

impl Rules for Answer {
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
}
