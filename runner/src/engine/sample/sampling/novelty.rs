//! Decides whether a test has earned more than its budget, by showing new interleavings in the few worlds that it got.

use std::collections::BTreeSet;
use std::time::Duration;

/// A test with this many worlds has had most of the aimed ones, and gets no more.
const ENOUGH_WORLDS: u64 = 128;
/// No test gets more than this many budgets.
const MOST_BUDGETS: u32 = 3;
/// It goes on while at least half of this many latest worlds were new.
const LATEST: u32 = 8;

#[derive(Default)]
pub struct Novelty {
    seen: BTreeSet<u64>,
    /// A bit for each of the latest worlds, which is set if that was new.
    latest: u8,
}

impl Novelty {
    /// Whether the interleaving of the world with this number is needed.
    pub fn wants(world: u64) -> bool {
        world <= ENOUGH_WORLDS
    }

    pub fn note(&mut self, interleaving: u64) {
        self.latest = self.latest << 1 | u8::from(self.seen.insert(interleaving));
    }

    pub fn earns_more(&self, worlds: u64, work: Duration, budget: Duration) -> bool {
        worlds < ENOUGH_WORLDS
            && work < budget.saturating_mul(MOST_BUDGETS)
            && self.latest.count_ones() >= LATEST / 2
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many worlds of this many milliseconds a budget of 1 s gives.
    fn worlds(millis: u64, interleaving: fn(u64) -> u64) -> u64 {
        let (mut novelty, budget) = (Novelty::default(), Duration::from_secs(1));
        let is_last = |world: &u64| {
            novelty.note(interleaving(*world));
            let work = Duration::from_millis(world * millis);
            work >= budget && !novelty.earns_more(*world, work, budget)
        };
        (1..).find(is_last).unwrap()
    }

    #[test]
    fn only_a_test_with_few_worlds_and_new_interleavings_gets_more() {
        assert_eq!([50, 10, 1].map(|millis| worlds(millis, |world| world)), [60, 128, 1_000]);
        assert_eq!(worlds(50, |world| world % 5), 20);
        assert_eq!(worlds(50, |world| world.min(30)), 35);
    }
}
