//! Chooses the steps of a sequence. It has a generator of its own, so that its draws are not choices of
//! the world.

use super::player::Player;
use crate::wire::script::{Breach, Step};

/// A sequence ends early after this many attempts in a row, for every four actions, that are not enabled.
/// Attempts are cheap, and a guard may allow only a few arguments.
const TRIES: usize = 200;
/// Once a pool is full, an action that would replace one of its values with a new one is taken only once
/// in this many times. Otherwise no value would last long enough to build up state.
const REPLACEMENT_ODDS: u64 = 4;
/// The same for a pool with one slot, where a replacement throws away all the state.
const ONLY_SLOT_ODDS: u64 = 32;
/// The lengths of sleeps, in milliseconds. The long ones end just short of a round time, such as a
/// minute, so that a pause in another world can carry the clock past a timeout.
const SLEEPS: [u64; 17] = [
    1, 10, 100, 1_000, 2_500, 4_500, 9_500, 14_500, 29_500, 59_500, 119_500, 299_500, 599_500, 899_500,
    1_799_500, 3_599_500, 86_399_500,
];

/// SplitMix64.
struct Rng(u64);

impl Rng {
    fn up_to(&mut self, last: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((u128::from(mixed ^ (mixed >> 31)) * (u128::from(last) + 1)) >> 64) as u64
    }

    fn below(&mut self, count: usize) -> usize {
        self.up_to(count.saturating_sub(1) as u64) as usize
    }

    /// An index up to `last`. In a wide range, half of the draws are near an end or the middle, where
    /// bugs gather.
    fn value(&mut self, last: u64) -> u64 {
        match if last > 16 { self.up_to(7) } else { 7 } {
            0 | 1 => self.up_to(3),
            2 => last - self.up_to(1),
            3 => last / 2 + self.up_to(2),
            _ => self.up_to(last),
        }
    }
}

pub fn generate(player: &mut Player, seed: u64, steps: usize, allowed: &[bool]) {
    let harness = player.harness;
    let actions = Vec::from_iter((0..harness.actions.len()).filter(|it| allowed.get(*it) == Some(&true)));
    let mut rng = Rng(seed);
    for taken in 0..steps {
        let tries = if actions.is_empty() { 0 } else { TRIES * actions.len().div_ceil(4) };
        let mut take_one = |attempt: usize| {
            let action = actions[rng.below(actions.len())];
            choose(player, &mut rng, action, attempt < TRIES / 8).is_some_and(|step| player.take(step))
        };
        if !(0..tries).any(&mut take_one) {
            if taken == 0 && allowed.iter().rev().skip(1).all(|is_allowed| *is_allowed) {
                let message =
                    "no action is enabled at the start: each needs a pool's value, or its guard is false";
                player.breach(Breach::NoAction, harness.fail, message);
            }
            return;
        }
    }
}

fn choose(player: &Player, rng: &mut Rng, index: usize, avoids_replacing: bool) -> Option<Step> {
    let (harness, action) = (player.harness, &player.harness.actions[index]);
    if index + 1 == harness.actions.len() {
        let has_state = player.pools.iter().any(|slots| !slots.is_empty());
        return has_state.then(|| Step {
            action: index,
            args: vec![SLEEPS[rng.below(SLEEPS.len())]],
            slot: 0,
        });
    }
    let mut slot = 0;
    if let Some((pool, _)) = action.makes {
        let (filled, size) = (player.pools[pool].len(), harness.pools[pool].size);
        let odds = if size == 1 { ONLY_SLOT_ODDS } else { REPLACEMENT_ODDS };
        let is_replacement = filled == size && action.params.iter().all(|param| param.pool().is_none());
        if is_replacement && avoids_replacing && rng.up_to(odds - 1) > 0 {
            return None;
        }
        slot = if filled < size { filled } else { rng.below(size) };
    }
    let args = action.params.iter().map(|param| match param.pool() {
        Some(pool) => Some(rng.up_to(player.pools[pool].len().checked_sub(1)? as u64)),
        None => param.last().map(|last| rng.value(last)),
    });
    Some(Step { action: index, args: args.collect::<Option<_>>()?, slot })
}
