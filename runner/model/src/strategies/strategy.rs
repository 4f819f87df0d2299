//! The interface of a way to draw a schedule.

use crate::answers::schedule::{POINT, thread_at};
use crate::stream::Rng;
use crate::{Deviation, SamplerInput};
use std::collections::BTreeSet;

/// One way to draw a schedule from what the baseline run did.
pub trait Strategy {
    /// How often it is chosen, relative to the other strategies. Zero if it is of no use for this test.
    fn weight(&self, input: SamplerInput) -> u64;

    /// The worlds that it wants tried before any random one.
    fn aimed(&self, rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>>;

    /// Adds the deviations of one random schedule to `world`.
    fn draw(&self, rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>);
}

/// With no more than two threads besides the test's, a plain switch already goes to the right one.
pub fn has_many_threads(input: SamplerInput) -> bool {
    BTreeSet::from_iter(input.profile.threads(POINT).iter().map(|points| thread_at(points.start))).len() > 3
}
