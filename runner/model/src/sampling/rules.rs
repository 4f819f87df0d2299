//! The rules by which a factor draws its deviations and makes them simpler, and helpers for writing them.

use crate::stream::Rng;
use crate::{Deviation, SamplerInput, Span};

/// How one factor's deviations are drawn for a test, and how they are simplified afterwards.
pub trait Rules: Sized {
    /// How many worlds it takes to try everything that this factor can do to the test. Zero if it can do
    /// nothing.
    fn worth(input: SamplerInput) -> u64;

    /// This factor's deviations for each of the first worlds. They aim at edge cases that a random draw
    /// would seldom hit. The likeliest to find a bug come first, since a slow test gets only a few
    /// worlds.
    fn aimed(_rng: &mut Rng, _input: SamplerInput) -> Vec<Vec<Deviation>> {
        Vec::new()
    }

    /// Adds this factor's random deviations to a later world. It is called even if the baseline run asked
    /// nothing of the factor, since another factor's deviation may lead the test to code that does.
    fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>);

    /// Deviations that could replace this one, simplest first. Each must be strictly simpler, so that
    /// repeated simplification ends.
    fn simpler(&self, _span: Span, _input: SamplerInput) -> Vec<Deviation> {
        Vec::new()
    }

    /// How far this answer is from the baseline's, if answers of its kind have a size, as pauses do. The
    /// shrinker searches along the scale for the smallest answer that still has an effect.
    fn scale(&self, _input: SamplerInput) -> Option<Scale> {
        None
    }

    /// The answer of the same kind at another position of [`Rules::scale`].
    fn scaled(&self, _position: u64, _input: SamplerInput) -> Option<Self> {
        None
    }
}

/// The size of an answer, among those of its kind. The baseline's is at position zero.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub position: u64,
    /// The farthest position that a world may have.
    pub end: u64,
}

/// What [`Rules::worth`] returns for a factor that has more answers than any budget can try.
pub const ENDLESS: u64 = u64::MAX;
/// How many small seeds are tried in place of a large one. Each costs a run, and a few are enough for a
/// bug that many seeds show.
const SIMPLE_SEEDS: u32 = 6;

/// Seeds simpler than `seed`. Small ones make short tokens, and the same token for any `--seed`.
pub fn simpler_seeds(seed: u32) -> impl Iterator<Item = u32> {
    (1..=SIMPLE_SEEDS).take_while(move |simple| *simple < seed)
}

/// The last few of `items`, backwards, and then the first few. A test tends to set up at its start and to
/// assert at its end, so a deviation matters most there.
pub fn from_both_ends<T>(items: &[T]) -> impl Iterator<Item = &T> {
    // Each item becomes at least one aimed world, and these must leave room for the random ones.
    const EACH_END: usize = 8;
    let (front, back) = items.split_at(items.len().saturating_sub(EACH_END));
    back.iter().rev().chain(front.iter().take(EACH_END))
}
