//! Gives one thread no processor while time passes. It finds sleeps and timeouts that wait for a thread.

use super::Strategy;
use super::shared::any_point;
use crate::world::factors::clock::{self, pause_at, pause_budget, rung_of};
use crate::world::factors::schedule::{Answer, POINT};
use crate::world::stream::Dice;
use crate::world::{Deviation, Ground, Span};

/// The threads whose first point is tried before any drawn world.
const MOST_AIMED: usize = 16;

pub struct Starve;

fn stall(nanos: u64, point: u64) -> Option<Deviation> {
    Some(Deviation::new(Answer::Stall(pause_at(rung_of(nanos)).filter(|it| *it > 0)?), Span::at(point)))
}

impl Strategy for Starve {
    /// Where no thread sleeps or reads the clock, a stall only keeps a thread out for longer than a switch.
    fn weight(&self, ground: Ground) -> u64 {
        if ground.profile.count(clock::RESOLUTION) > 0 { 3 } else { 1 }
    }

    fn aimed(&self, _: &mut Dice, ground: Ground) -> Vec<Vec<Deviation>> {
        let threads = ground.profile.threads(POINT).into_iter().rev().take(MOST_AIMED);
        threads.map(|points| Vec::from_iter(stall(pause_budget(ground), points.start))).collect()
    }

    fn draw(&self, dice: &mut Dice, ground: Ground, world: &mut Vec<Deviation>) {
        let most = pause_budget(ground) >> (dice.below(3) * dice.below(5));
        let nanos = most - dice.below(most / 2);
        world.extend(any_point(dice, ground).and_then(|point| stall(nanos, point)));
    }
}
