//! Keeps one thread from running while time passes. This finds tests that wait for a thread by sleeping.

use super::shared::{any_point, shuffled_points};
use super::strategy::Strategy;
use crate::answers::clock;
use crate::answers::schedule::{Answer, HEAD_START, POINT};
use crate::sampling::pause::{pause_at, pause_budget, rung_of};
use crate::stream::Rng;
use crate::{Deviation, SamplerInput, Span};

/// How many threads get an aimed world that stalls them at their start. More threads than this are
/// usually a pool of identical workers.
const MOST_AIMED: usize = 16;
/// How many points at shared addresses get an aimed world after those. It is fewer than for plain
/// switches, since a thread that polls makes each stalled run slow.
const MOST_WINDOWS: usize = 64;
/// Such a stall lasts the pause budget divided by this: by default 125 ms, which outlasts a usual polling
/// interval but not a usual timeout.
const WINDOW_PART: u64 = 16;
/// How many head starts get an aimed world. A test with a runtime of tokio's has some dozens.
const MOST_HEAD_STARTS: usize = 128;

pub struct Starve;

fn stall(nanos: u64, point: u64) -> Option<Deviation> {
    Some(Deviation::new(Answer::Stall(pause_at(rung_of(nanos)).filter(|it| *it > 0)?), Span::at(point)))
}

/// For each point that has a head start, a stall there that takes it away, if the budget for pauses allows that.
pub fn stalls_at_head_starts(input: SamplerInput) -> impl Iterator<Item = Deviation> {
    let budget = pause_budget(input);
    let within_budget = input.profile.samples(HEAD_START).iter().filter(move |it| it.detail < budget);
    within_budget
        .filter_map(move |it| stall(budget.min(it.detail.saturating_mul(2)), it.occurrence))
        .take(MOST_HEAD_STARTS)
}

fn uses_time(input: SamplerInput) -> bool {
    input.profile.count(clock::RESOLUTION) > 0
}

impl Strategy for Starve {
    /// If no thread sleeps or reads the clock, a stall is only a longer switch, and so is drawn less
    /// often.
    fn weight(&self, input: SamplerInput) -> u64 {
        if uses_time(input) { 3 } else { 1 }
    }

    /// Stalls each thread at its start, where it has a head start, and then at each shared address. A thread that polls with sleeps
    /// sees another's intermediate state only if time passes while that state lasts.
    fn aimed(&self, rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        let threads = input.profile.threads(POINT).into_iter().rev().take(MOST_AIMED);
        let starts = threads.map(|points| stall(pause_budget(input), points.start));
        let most = if uses_time(input) { MOST_WINDOWS } else { 0 };
        let points = shuffled_points(rng, input, most);
        let windows = points.iter().map(|point| stall(pause_budget(input) / WINDOW_PART, *point));
        starts.chain(stalls_at_head_starts(input).map(Some)).chain(windows).map(Vec::from_iter).collect()
    }

    fn draw(&self, rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        let count = stalls_at_head_starts(input).count() as u64;
        if count > 0 && rng.one_in(2) {
            return world.extend(stalls_at_head_starts(input).nth(rng.below(count) as usize));
        }
        let most = pause_budget(input) >> (rng.below(3) * rng.below(5));
        let nanos = most - rng.below(most / 2);
        world.extend(any_point(rng, input).and_then(|point| stall(nanos, point)));
    }
}
