//! Gives one thread no processor while time passes. It finds sleeps and timeouts that wait for a thread.

use super::Strategy;
use super::shared::{any_point, shuffled_points};
use crate::factors::clock;
use crate::factors::clock::{pause_at, pause_budget, rung_of};
use crate::factors::schedule::{Answer, POINT};
use crate::stream::Rng;
use crate::{Deviation, SamplerInput, Span};

/// The threads whose first point is tried before any drawn world.
const MOST_AIMED: usize = 16;
/// The shared points that are tried after those, and the part of the pause budget that each gets.
const MOST_WINDOWS: usize = 64;
const WINDOW_PART: u64 = 16;

pub struct Starve;

fn stall(nanos: u64, point: u64) -> Option<Deviation> {
    Some(Deviation::new(Answer::Stall(pause_at(rung_of(nanos)).filter(|it| *it > 0)?), Span::at(point)))
}

fn uses_time(input: SamplerInput) -> bool {
    input.profile.count(clock::RESOLUTION) > 0
}

impl Strategy for Starve {
    /// Where no thread sleeps or reads the clock, a stall only keeps a thread out for longer than a switch.
    fn weight(&self, input: SamplerInput) -> u64 {
        if uses_time(input) { 3 } else { 1 }
    }

    /// Each thread at its start. Then each point at which two threads meet, since a thread that sleeps
    /// between its looks sees a window only if time passes while it is open.
    fn aimed(&self, rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        let threads = input.profile.threads(POINT).into_iter().rev().take(MOST_AIMED);
        let starts = threads.map(|points| stall(pause_budget(input), points.start));
        let most = if uses_time(input) { MOST_WINDOWS } else { 0 };
        let points = shuffled_points(rng, input, most);
        let windows = points.iter().map(|point| stall(pause_budget(input) / WINDOW_PART, *point));
        starts.chain(windows).map(Vec::from_iter).collect()
    }

    fn draw(&self, rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        let most = pause_budget(input) >> (rng.below(3) * rng.below(5));
        let nanos = most - rng.below(most / 2);
        world.extend(any_point(rng, input).and_then(|point| stall(nanos, point)));
    }
}
