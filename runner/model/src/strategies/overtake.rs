//! Reverses one pair of conflicting accesses, and leaves no time after the one that now comes first.
//!
//! The kernel's `sched/overtake.rs` has the policy. Its point and the number of accesses are drawn here.

use super::shared::any_point;
use super::strategy::Strategy;
use crate::answers::schedule::{Answer, LEAD, POINT};
use crate::stream::Rng;
use crate::{Deviation, SamplerInput};

/// How many leads get aimed worlds. Those beyond are at busy addresses, which are mostly a runtime's own.
const MOST_AIMED: usize = 128;
/// A check has begun after one access, or after two if it first looks whether a lock is free.
const AIMED_ACCESSES: [u32; 2] = [1, 2];
/// The most that are drawn, for a thread that checks several times.
const MOST_ACCESSES: u64 = 8;

pub struct Overtake;

fn overtake(point: u64, accesses: u32) -> Deviation {
    Deviation::throughout(Answer::Overtake { point, accesses })
}

impl Strategy for Overtake {
    fn weight(&self, input: SamplerInput) -> u64 {
        if input.profile.samples(POINT).is_empty() { 0 } else { 2 }
    }

    fn aimed(&self, _: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        let leads = input.profile.samples(LEAD).iter().take(MOST_AIMED);
        let with = |count| leads.clone().map(move |lead| vec![overtake(lead.occurrence, count)]);
        AIMED_ACCESSES.into_iter().flat_map(with).collect()
    }

    fn draw(&self, rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        let lead = rng.pick(input.profile.samples(LEAD)).filter(|_| rng.one_in(2));
        let point = lead.map(|it| it.occurrence).or_else(|| any_point(rng, input));
        let most = 1 + rng.below(MOST_ACCESSES);
        world.extend(point.map(|point| overtake(point, 1 + rng.below(most) as u32)));
    }
}
