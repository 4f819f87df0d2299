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

/// Says that the test starts a process.
pub fn note_spawn(oracle: &mut Oracle) {
    oracle.ask::<Answer>(SPAWN);
}

/// The least and the largest id that the test may get. Its children's count up from that, and need room. A child that finds
/// its parent's id to be 1 rightly takes itself for an orphan.
fn bounds(input: SamplerInput) -> (u32, u32) {
    const ROOM: u32 = 1 << 16;
    if input.profile.count(SPAWN) > 0 { (2, LARGEST - ROOM) } else { (1, LARGEST) }
}

fn within_bounds(id: u32, input: SamplerInput) -> Deviation {
    let (least, largest) = bounds(input);
    Deviation::throughout(Answer(id.clamp(least, largest)))
}

impl Rules for Answer {
    fn worth(input: SamplerInput) -> u64 {
        if input.profile.count(ID) > 0 { WORLDS } else { 0 }
    }

    fn aimed(_: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        EDGES.iter().map(|id| vec![within_bounds(*id, input)]).collect()
    }

    fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        let least = 10_u64.pow(rng.below(7) as u32);
        let most = (least * 10 - 1).min(LARGEST.into());
        world.push(within_bounds((least + rng.below(most - least + 1)) as u32, input));
    }

    fn scale(&self, input: SamplerInput) -> Option<Scale> {
        let (least, largest) = bounds(input);
        let end = if self.0 > BASELINE { largest } else { least };
        let distance = |id: u32| id.abs_diff(BASELINE).into();
        Some(Scale { position: distance(self.0), end: distance(end) })
    }

    fn scaled(&self, position: u64, _: SamplerInput) -> Option<Self> {
        let distance = u32::try_from(position).ok()?;
        let step = if self.0 > BASELINE { u32::checked_add } else { u32::checked_sub };
        step(BASELINE, distance).map(Answer)
    }
}
