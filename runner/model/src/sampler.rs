//! Numbers the worlds of a test. World k follows from the seed, k and the baseline run alone.

use crate::factors::{random, schedule};
use crate::stream::{Key, Rng};
use crate::{Deviation, Factor, FactorSet, SamplerInput, World};

/// In the first worlds every factor deviates. Later each sits some out, so that one factor's
/// deviations cannot keep hiding what another's would show.
const FULL_WORLDS: u64 = 8;
const SITS_OUT_ONE_IN: u64 = 4;

/// Draws the worlds of one test over some factors.
pub struct Sampler<'a> {
    key: Key,
    seed: u64,
    input: SamplerInput<'a>,
    /// Each factor with its share of the first worlds.
    factors: Vec<(Factor, Vec<Vec<Deviation>>)>,
}

impl<'a> Sampler<'a> {
    pub fn new(test: &str, seed: u64, factors: FactorSet, input: SamplerInput<'a>) -> Self {
        let key = Key::of_test(test);
        // Only a choice can lead to code that the baseline did not run.
        let may_branch = !input.profile.chosen(input.scope).is_empty();
        let factors = factors
            .iter()
            .filter(|factor| may_branch || factor.worth(input) > 0)
            .map(|factor| (factor, factor.aimed(&mut Rng::new(&key, factor, seed, 0), input)))
            .collect();
        Sampler { key, seed, input, factors }
    }

    /// World number `k`. Number zero is the baseline.
    pub fn world(&self, k: u64) -> World {
        let Some(index) = k.checked_sub(1) else { return World::BASELINE };
        let mut deviations = Vec::with_capacity(4 * self.factors.len());
        for (factor, aimed) in &self.factors {
            if let Some(share) = usize::try_from(index).ok().and_then(|index| aimed.get(index)) {
                deviations.extend_from_slice(share);
                continue;
            }
            let mut rng = Rng::new(&self.key, *factor, self.seed, k);
            let sits_out = rng.one_in(SITS_OUT_ONE_IN);
            if !(sits_out && k > FULL_WORLDS && self.factors.len() > 1) {
                factor.draw(&mut rng, self.input, &mut deviations);
            }
        }
        schedule::share_pause_budget(&mut deviations, k);
        World { deviations }
    }

    /// A world in which every factor draws freely, for a seed that names one world.
    pub fn any_world(&self) -> World {
        let mut deviations = Vec::new();
        for (factor, _) in &self.factors {
            let mut rng = Rng::new(&self.key, *factor, self.seed, u64::MAX);
            factor.draw(&mut rng, self.input, &mut deviations);
        }
        schedule::share_pause_budget(&mut deviations, self.seed);
        World { deviations }
    }

    /// The same without forced bytes. Hash keys and random bytes then come as they do natively.
    pub fn unforced_world(&self) -> World {
        self.any_world().deviations.into_iter().filter(|it| it.question() != random::FORCED).collect()
    }
}
