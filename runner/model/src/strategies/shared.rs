//! Switches threads at the addresses that two of them share.

use super::strategy::Strategy;
use crate::answers::schedule::{Answer, POINT, thread_at};
use crate::oracle::profile::Sample;
use crate::stream::Rng;
use crate::{Deviation, SamplerInput, Span};

/// How many points get an aimed world each. Beyond that, random chains of switches should get their turn.
const MOST_AIMED: usize = 256;

/// Usually a point at a shared address. One time in eight it is any point, since the baseline run may not
/// have shown all sharing.
pub fn any_point(rng: &mut Rng, input: SamplerInput) -> Option<u64> {
    if rng.one_in(8) {
        let points = rng.pick(&input.profile.threads(POINT))?.clone();
        return Some(points.start + rng.below(points.end - points.start));
    }
    Some(rng.pick(input.profile.samples(POINT))?.occurrence)
}

/// The first `most` points at shared addresses, shuffled.
pub fn shuffled_points(rng: &mut Rng, input: SamplerInput, most: usize) -> Vec<u64> {
    let mut points =
        Vec::from_iter(input.profile.samples(POINT).iter().take(most).map(|point| point.occurrence));
    points.sort_by_cached_key(|_| rng.seed());
    points
}

/// The strategy that switches threads at shared addresses.
pub struct SharedSwitches;

pub fn preempt(point: u64, to: Option<u32>) -> Deviation {
    Deviation::new(Answer::Preempt { to }, Span::at(point))
}

impl Strategy for SharedSwitches {
    // The highest weight, since these switches go straight to where threads interact.
    fn weight(&self, input: SamplerInput) -> u64 {
        if input.profile.samples(POINT).is_empty() { 0 } else { 5 }
    }

    /// One world for each point. They are shuffled, since a slow test may try only the first few.
    fn aimed(&self, rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        shuffled_points(rng, input, MOST_AIMED).into_iter().map(|point| vec![preempt(point, None)]).collect()
    }

    /// A chain of two to four switches. Each hands over to the thread in which the next one happens, and
    /// half of the time the next one is at the same address.
    fn draw(&self, rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        let samples = input.profile.samples(POINT);
        let length = 2 + rng.below(2) * rng.below(3);
        let mut here = rng.pick(samples);
        for step in 1..=length {
            let Some(point) = here else { return };
            let same_address = rng.one_in(2);
            let meets = |other: &&Sample| {
                thread_at(other.occurrence) != thread_at(point.occurrence)
                    && (!same_address || other.detail == point.detail)
            };
            let count = samples.iter().filter(meets).count() as u64;
            here = samples.iter().filter(meets).nth(rng.below(count) as usize);
            let to = here.filter(|_| step < length).map(|next| thread_at(next.occurrence));
            world.push(preempt(point.occurrence, to));
        }
    }
}
