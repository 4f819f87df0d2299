//! Gives one thread no processor while time passes. It finds sleeps and timeouts that wait for a thread.

use super::Strategy;
use super::shared::{any_point, shuffled_points};
use crate::world::factors::clock::{self, pause_at, pause_budget, rung_of};
use crate::world::factors::schedule::{Answer, POINT};
use crate::world::stream::Dice;
use crate::world::{Deviation, Ground, Span};

/// The threads whose first point is tried before any drawn world.
const MOST_AIMED: usize = 16;
/// The shared points that are tried after those, and the part of the pause budget that each gets.
const MOST_WINDOWS: usize = 64;
const WINDOW_PART: u64 = 16;

pub struct Starve;

fn stall(nanos: u64, point: u64) -> Option<Deviation> {
    Some(Deviation::new(Answer::Stall(pause_at(rung_of(nanos)).filter(|it| *it > 0)?), Span::at(point)))
}

fn uses_time(ground: Ground) -> bool {
    ground.profile.count(clock::RESOLUTION) > 0
}

impl Strategy for Starve {
    /// Where no thread sleeps or reads the clock, a stall only keeps a thread out for longer than a switch.
    fn weight(&self, ground: Ground) -> u64 {
        if uses_time(ground) { 3 } else { 1 }
    }

    /// Each thread at its start. Then each point at which two threads meet, since a thread that sleeps
    /// between its looks sees a window only if time passes while it is open.
    fn aimed(&self, dice: &mut Dice, ground: Ground) -> Vec<Vec<Deviation>> {
        let threads = ground.profile.threads(POINT).into_iter().rev().take(MOST_AIMED);
        let starts = threads.map(|points| stall(pause_budget(ground), points.start));
        let most = if uses_time(ground) { MOST_WINDOWS } else { 0 };
        let points = shuffled_points(dice, ground, most);
        let windows = points.iter().map(|point| stall(pause_budget(ground) / WINDOW_PART, *point));
        starts.chain(windows).map(Vec::from_iter).collect()
    }

    fn draw(&self, dice: &mut Dice, ground: Ground, world: &mut Vec<Deviation>) {
        let most = pause_budget(ground) >> (dice.below(3) * dice.below(5));
        let nanos = most - dice.below(most / 2);
        world.extend(any_point(dice, ground).and_then(|point| stall(nanos, point)));
    }
}
