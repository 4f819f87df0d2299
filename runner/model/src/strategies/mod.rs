//! The strategies for drawing a schedule, one in each file, and the choice between them.

mod addresses;
mod by_address;
mod hand_over;
mod head_starts;
mod leads;
mod overtake;
mod pct;
mod pos;
mod shared;
mod starve;
mod strategy;

pub use addresses::SharedAddresses;
pub use head_starts::HeadStarts;
pub use leads::Leads;
pub use starve::stalls_at_head_starts;

use crate::answers::schedule::POINT;
use crate::stream::Rng;
use crate::{Deviation, SamplerInput};
use strategy::Strategy;

const STRATEGIES: [&dyn Strategy; 6] = [
    &pct::Pct,
    &starve::Starve,
    &shared::SharedSwitches,
    &hand_over::HandOver,
    &pos::Pos,
    &overtake::Overtake,
];

/// The aimed worlds of all strategies, interleaved, with a gap for a random world after each round. A test that
/// gets only a few worlds then meets every strategy.
pub fn aimed(rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
    if input.profile.samples(POINT).is_empty() {
        return Vec::new();
    }
    let offered = STRATEGIES.iter().filter(|strategy| strategy.weight(input) > 0);
    let mut lists: Vec<_> = offered.map(|strategy| strategy.aimed(rng, input).into_iter()).collect();
    let mut worlds = Vec::new();
    while lists.iter().any(|list| list.len() > 0) {
        worlds.extend(lists.iter_mut().filter_map(Iterator::next));
        worlds.push(Vec::new());
    }
    worlds
}

/// Draws a schedule with one strategy, chosen by weight.
pub fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
    let mut roll = rng.below(STRATEGIES.iter().map(|strategy| strategy.weight(input)).sum());
    for strategy in STRATEGIES {
        match roll.checked_sub(strategy.weight(input)) {
            Some(rest) => roll = rest,
            None => return strategy.draw(rng, input, world),
        }
    }
}
