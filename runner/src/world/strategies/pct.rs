//! Probabilistic concurrency testing (Burckhardt and others, ASPLOS 2010).
//!
//! Threads get random priorities, and at d - 1 points the running one drops below all others. That
//! finds a bug of depth d at a rate that falls with the number of points, so the points are taken
//! from those at which two threads meet, and only now and then from all.

use super::Strategy;
use super::shared::any_point;
use crate::world::factors::schedule::Answer;
use crate::world::stream::Dice;
use crate::world::{Deviation, Ground};

const DEEPEST: u64 = 4;

pub struct Pct;

fn of_depth(depth: u64, dice: &mut Dice, ground: Ground) -> Deviation {
    let changes = (1..depth).filter_map(|_| any_point(dice, ground)).collect();
    Deviation::throughout(Answer::Priorities { seed: dice.seed(), changes })
}

impl Strategy for Pct {
    fn weight(&self, _: Ground) -> u64 {
        3
    }

    fn aimed(&self, dice: &mut Dice, ground: Ground) -> Vec<Vec<Deviation>> {
        [1, 1, 2, 1, 2, 3].map(|depth| vec![of_depth(depth, dice, ground)]).into()
    }

    fn draw(&self, dice: &mut Dice, ground: Ground, world: &mut Vec<Deviation>) {
        let depth = 1 + dice.below(DEEPEST);
        world.push(of_depth(depth, dice, ground));
    }
}
