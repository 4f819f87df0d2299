//! Ways to draw a schedule, one a file.

mod pct;
mod shared;
mod starve;

pub use shared::Sharing;

use super::factors::schedule::POINT;
use super::stream::Dice;
use super::{Deviation, Ground};

/// One way to draw a schedule from what the baseline run did.
trait Strategy {
    /// Its share of the drawn worlds, against the others'. Zero if it has nothing to offer this test.
    fn weight(&self, ground: Ground) -> u64;

    /// Worlds that it would try before any drawn one.
    fn aimed(&self, dice: &mut Dice, ground: Ground) -> Vec<Vec<Deviation>>;

    fn draw(&self, dice: &mut Dice, ground: Ground, world: &mut Vec<Deviation>);
}

const STRATEGIES: [&dyn Strategy; 3] = [&pct::Pct, &starve::Starve, &shared::Aim];

/// The strategies take turns, and a drawn world follows each turn.
pub fn aimed(dice: &mut Dice, ground: Ground) -> Vec<Vec<Deviation>> {
    if ground.profile.samples(POINT).is_empty() {
        return Vec::new();
    }
    let offered = STRATEGIES.iter().filter(|strategy| strategy.weight(ground) > 0);
    let mut lists: Vec<_> = offered.map(|strategy| strategy.aimed(dice, ground).into_iter()).collect();
    let mut worlds = Vec::new();
    while lists.iter().any(|list| list.len() > 0) {
        worlds.extend(lists.iter_mut().filter_map(Iterator::next));
        let mut drawn = Vec::new();
        draw(dice, ground, &mut drawn);
        worlds.push(drawn);
    }
    worlds
}

pub fn draw(dice: &mut Dice, ground: Ground, world: &mut Vec<Deviation>) {
    let mut roll = dice.below(STRATEGIES.iter().map(|strategy| strategy.weight(ground)).sum());
    for strategy in STRATEGIES {
        match roll.checked_sub(strategy.weight(ground)) {
            Some(rest) => roll = rest,
            None => return strategy.draw(dice, ground, world),
        }
    }
}
