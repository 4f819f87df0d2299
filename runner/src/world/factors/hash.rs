//! The `hash` factor: the keys that decide the order of hash maps and sets.

use super::{ENDLESS, simpler_seeds};
use crate::world::factor::Rules;
use crate::world::stream::Dice;
use crate::world::{Deviation, Extent, Factor, Ground, Oracle, Question, Span};
use serde::{Deserialize, Serialize};

/// Asked each time that a hasher is seeded: once a map where the module shows that.
const KEYS: Question = Question::new(Factor::Hash, 0, Extent::Each).per_thread();

/// Keys from the stream with this seed. The baseline's stream is number zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Answer(pub u32);

/// Fills `keys` for one hasher.
pub fn keys(oracle: &mut Oracle, keys: &mut [u8]) {
    let (occurrence, answer) = oracle.ask_about::<Answer>(KEYS, "", None);
    let seed = answer.map_or(0, |answer| answer.0);
    oracle.fill(Factor::Hash, seed, occurrence, keys);
    oracle.tell(|| "keys for a hash map or set".to_owned());
}

impl Rules for Answer {
    fn question(&self) -> Question {
        KEYS
    }

    fn worth(ground: Ground) -> u64 {
        if ground.profile.count(KEYS) > 0 { ENDLESS } else { 0 }
    }

    fn draw(dice: &mut Dice, _: Ground, world: &mut Vec<Deviation>) {
        world.push(Deviation::throughout(Answer(dice.seed())));
    }

    fn simpler(&self, span: Span, _: Ground) -> Vec<Deviation> {
        simpler_seeds(self.0).map(|seed| Deviation::new(Answer(seed), span)).collect()
    }

    fn reseeded(&self, seed: u32) -> Option<Self> {
        Some(Answer(seed))
    }

    fn describe(&self, span: Span) -> String {
        let what = if span.is_single() { "a hash map or set gets" } else { "hash maps or sets get" };
        format!("{what} other keys, and so another order")
    }

    fn rarity(&self) -> u32 {
        0
    }

    fn advice(&self) -> &'static str {
        "sort what you take out of it, or use a `BTreeMap` or `BTreeSet`"
    }
}
