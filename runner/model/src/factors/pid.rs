//! The `pid` factor: the process id.

pub use crate::answers::pid::*;

use crate::sampling::rules::Rules;
use crate::stream::Rng;
use crate::{Deviation, Oracle, SamplerInput, Scale};

/// The largest id that Linux hands out.
const LARGEST: u32 = (1 << 22) - 1;
/// The ids on both sides of each change in the number of digits or bits. Id 1 is common in containers.
const EDGES: [u32; 17] = [
    LARGEST, 1, 65_536, 100_000, 99, 32_768, 1_000_000, 65_535, 9, 10, 100, 999, 1_000, 9_999, 10_000,
    99_999, 999_999,
];
/// Enough to see a fault that one id in a hundred shows.
const WORLDS: u64 = 1_000;

/// The process id.
pub fn id(oracle: &mut Oracle) -> u32 {
    let id = oracle.ask::<Answer>(ID).map_or(BASELINE, |answer| answer.0);
    oracle.tell(|| format!("the process id is {id}"));
    id
}

impl Rules for Answer {
    fn worth(input: SamplerInput) -> u64 {
        if input.profile.count(ID) > 0 { WORLDS } else { 0 }
    }

    fn aimed(_: &mut Rng, _: SamplerInput) -> Vec<Vec<Deviation>> {
        EDGES.iter().map(|id| vec![Deviation::throughout(Answer(*id))]).collect()
    }

    fn draw(rng: &mut Rng, _: SamplerInput, world: &mut Vec<Deviation>) {
        let least = 10_u64.pow(rng.below(7) as u32);
        let most = (least * 10 - 1).min(LARGEST.into());
        world.push(Deviation::throughout(Answer((least + rng.below(most - least + 1)) as u32)));
    }

    fn scale(&self, _: SamplerInput) -> Option<Scale> {
        let end = if self.0 > BASELINE { LARGEST } else { 1 };
        let distance = |id: u32| id.abs_diff(BASELINE).into();
        Some(Scale { position: distance(self.0), end: distance(end) })
    }

    fn scaled(&self, position: u64, _: SamplerInput) -> Option<Self> {
        let distance = u32::try_from(position).ok()?;
        let step = if self.0 > BASELINE { u32::checked_add } else { u32::checked_sub };
        step(BASELINE, distance).map(Answer)
    }
}
