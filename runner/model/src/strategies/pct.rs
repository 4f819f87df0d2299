//! Probabilistic concurrency testing (Burckhardt and others, ASPLOS 2010).
//!
//! Threads get random priorities, and at d - 1 points the running one drops below all others. That
//! finds a bug of depth d at a rate that falls with the number of points, so the points are taken
//! from those at which two threads meet, and only now and then from all.

use super::shared::any_point;
use super::strategy::Strategy;
use crate::answers::schedule::Answer;
use crate::stream::Rng;
use crate::{Deviation, SamplerInput};

/// The greatest depth that is drawn. The chance of a hit falls steeply with depth, and most real
/// concurrency bugs are shallow.
const DEEPEST: u64 = 4;

pub struct Pct;

fn of_depth(depth: u64, rng: &mut Rng, input: SamplerInput) -> Deviation {
    let changes = (1..depth).filter_map(|_| any_point(rng, input)).collect();
    Deviation::throughout(Answer::Priorities { seed: rng.seed(), changes })
}

impl Strategy for Pct {
    // Lower than that of aimed switches, whose worlds are easier to reduce and to explain.
    fn weight(&self, _: SamplerInput) -> u64 {
        3
    }

    fn aimed(&self, rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        [1, 1, 2, 1, 2, 3].map(|depth| vec![of_depth(depth, rng, input)]).into()
    }

    fn draw(&self, rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        let depth = 1 + rng.below(DEEPEST);
        world.push(of_depth(depth, rng, input));
    }
}
