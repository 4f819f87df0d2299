//! Draws the numbered worlds of a test. World k depends only on the seed, k and the baseline run.

use super::turns::{Aimed, renumbers_points, take_turns};
use crate::factors::{net, random, schedule};
use crate::stream::{Rng, StreamKey};
use crate::{Deviation, Factor, FactorSet, SamplerInput, World};

/// In this many first worlds every factor deviates, since a slow test gets no more than these.
const FULL_WORLDS: u64 = 8;
/// After those, a factor is left out of one world in this many, so that its deviations cannot keep hiding
/// what another factor's would show. Most worlds still vary most factors.
const SITS_OUT_ONE_IN: u64 = 4;

/// Draws the worlds of one test over some factors.
pub struct Sampler<'a> {
    key: StreamKey,
    seed: u64,
    input: SamplerInput<'a>,
    factors: Vec<(Factor, Aimed)>,
}

/// `None` if the factor is to be drawn at random. The aimed schedules leave gaps for that.
fn aimed_at((factor, aimed): &(Factor, Aimed), index: u64) -> Option<&Vec<Deviation>> {
    aimed.get(usize::try_from(index).ok()?).filter(|it| *factor != Factor::Schedule || !it.is_empty())
}

impl<'a> Sampler<'a> {
    pub fn new(test: &str, seed: u64, factors: FactorSet, input: SamplerInput<'a>) -> Self {
        let key = StreamKey::of_test(test);
        // A test that made no choice runs the same code in every world, so it needs only the factors that
        // reached its baseline run.
        let may_branch = !input.profile.chosen(input.scope).is_empty();
        let mut factors: Vec<_> = factors
            .iter()
            .filter(|factor| may_branch || factor.worth(input) > 0)
            .map(|factor| (factor, factor.aimed(&mut Rng::new(&key, factor, seed, 0), input)))
            .collect();
        take_turns(&mut factors, FULL_WORLDS as usize);
        Sampler { key, seed, input, factors }
    }

    /// World number `k`. Number zero is the baseline.
    pub fn world(&self, k: u64) -> World {
        let Some(index) = k.checked_sub(1) else { return World::BASELINE };
        let keeps_points =
            self.factors.iter().any(|it| it.0 == Factor::Schedule && aimed_at(it, index).is_some());
        let mut deviations = Vec::with_capacity(4 * self.factors.len());
        for entry @ (factor, _) in &self.factors {
            if let Some(aimed) = aimed_at(entry, index) {
                deviations.extend_from_slice(aimed);
                continue;
            }
            let mut rng = Rng::new(&self.key, *factor, self.seed, k);
            let sits_out = rng.one_in(SITS_OUT_ONE_IN);
            if !(sits_out && k > FULL_WORLDS && self.factors.len() > 1) {
                let drawn = deviations.len();
                factor.draw(&mut rng, self.input, &mut deviations);
                deviations.extract_if(drawn.., |it| keeps_points && renumbers_points(it)).for_each(drop);
            }
        }
        schedule::share_pause_budget(&mut deviations, k);
        net::share_pause_budget(&mut deviations, self.input);
        World { deviations }
    }

    /// A world in which every factor is drawn at random, for when a seed is to name a single world.
    pub fn any_world(&self) -> World {
        let mut deviations = Vec::new();
        for (factor, _) in &self.factors {
            let mut rng = Rng::new(&self.key, *factor, self.seed, u64::MAX);
            factor.draw(&mut rng, self.input, &mut deviations);
        }
        schedule::share_pause_budget(&mut deviations, self.seed);
        net::share_pause_budget(&mut deviations, self.input);
        World { deviations }
    }

    /// Like [`Sampler::any_world`], but no random byte is forced to a value. Hash keys and random bytes
    /// then have their native distribution, which matters when a probability is measured.
    pub fn unforced_world(&self) -> World {
        self.any_world().deviations.into_iter().filter(|it| it.question() != random::FORCED).collect()
    }
}
