//! The `pid` factor: the process id.

use crate::world::factor::Rules;
use crate::world::stream::Dice;
use crate::world::{Deviation, Extent, Factor, Ground, Oracle, Question, Scale, Span};
use serde::{Deserialize, Serialize};

const ID: Question = Question::new(Factor::Pid, 0, Extent::Run);

const BASELINE: u32 = 4242;
/// The largest id that Linux hands out.
const LARGEST: u32 = (1 << 22) - 1;
/// Both sides of each change in width, in digits and in bits. Id 1 is common in containers.
const EDGES: [u32; 17] = [
    LARGEST, 1, 65_536, 100_000, 99, 32_768, 1_000_000, 65_535, 9, 10, 100, 999, 1_000, 9_999, 10_000,
    99_999, 999_999,
];
/// Enough to see a fault that one id in a hundred shows.
const WORLDS: u64 = 1_000;

/// Another id.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Answer(pub u32);

/// The process id.
pub fn id(oracle: &mut Oracle) -> u32 {
    let id = oracle.ask::<Answer>(ID).map_or(BASELINE, |answer| answer.0);
    oracle.tell(|| format!("the process id is {id}"));
    id
}

impl Rules for Answer {
    fn question(&self) -> Question {
        ID
    }

    fn worth(ground: Ground) -> u64 {
        if ground.profile.count(ID) > 0 { WORLDS } else { 0 }
    }

    fn aimed(_: &mut Dice, _: Ground) -> Vec<Vec<Deviation>> {
        EDGES.iter().map(|id| vec![Deviation::throughout(Answer(*id))]).collect()
    }

    fn draw(dice: &mut Dice, _: Ground, world: &mut Vec<Deviation>) {
        let least = 10_u64.pow(dice.below(7) as u32);
        let most = (least * 10 - 1).min(LARGEST.into());
        world.push(Deviation::throughout(Answer((least + dice.below(most - least + 1)) as u32)));
    }

    fn scale(&self, _: Ground) -> Option<Scale> {
        let end = if self.0 > BASELINE { LARGEST } else { 1 };
        let distance = |id: u32| id.abs_diff(BASELINE).into();
        Some(Scale { position: distance(self.0), end: distance(end) })
    }

    fn scaled(&self, position: u64, _: Ground) -> Option<Self> {
        let distance = u32::try_from(position).ok()?;
        let step = if self.0 > BASELINE { u32::checked_add } else { u32::checked_sub };
        step(BASELINE, distance).map(Answer)
    }

    fn margin(&self) -> Option<String> {
        let side = if self.0 > BASELINE { "more" } else { "less" };
        Some(format!("the process id is {} or {side}", self.0))
    }

    fn describe(&self, _: Span) -> String {
        format!("the process id is {}", self.0)
    }

    fn rarity(&self) -> u32 {
        2
    }

    fn advice(&self) -> &'static str {
        "an id has one to seven digits: allow for all of them, or pass the id in"
    }
}
