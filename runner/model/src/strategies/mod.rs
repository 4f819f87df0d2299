//! Ways to draw a schedule, one a file.

mod pct;
mod shared;
mod starve;

pub use shared::SharedAddresses;

use crate::factors::schedule::POINT;
use crate::stream::Rng;
use crate::{Deviation, SamplerInput};

/// One way to draw a schedule from what the baseline run did.
trait Strategy {
    /// Its share of the drawn worlds, against the others'. Zero if it has nothing to offer this test.
    fn weight(&self, input: SamplerInput) -> u64;

    /// Worlds that it would try before any drawn one.
    fn aimed(&self, rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>>;

    fn draw(&self, rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>);
}

const STRATEGIES: [&dyn Strategy; 3] = [&pct::Pct, &starve::Starve, &shared::Aim];

/// The strategies take turns, and a drawn world follows each turn.
pub fn aimed(rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
    if input.profile.samples(POINT).is_empty() {
        return Vec::new();
    }
    let offered = STRATEGIES.iter().filter(|strategy| strategy.weight(input) > 0);
    let mut lists: Vec<_> = offered.map(|strategy| strategy.aimed(rng, input).into_iter()).collect();
    let mut worlds = Vec::new();
    while lists.iter().any(|list| list.len() > 0) {
        worlds.extend(lists.iter_mut().filter_map(Iterator::next));
        let mut drawn = Vec::new();
        draw(rng, input, &mut drawn);
        worlds.push(drawn);
    }
    worlds
}

pub fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
    let mut roll = rng.below(STRATEGIES.iter().map(|strategy| strategy.weight(input)).sum());
    for strategy in STRATEGIES {
        match roll.checked_sub(strategy.weight(input)) {
            Some(rest) => roll = rest,
            None => return strategy.draw(rng, input, world),
        }
    }
}
