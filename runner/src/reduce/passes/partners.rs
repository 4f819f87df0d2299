//! The pairs of values that passes change together.

use crate::reduce::engine::Engine;
use crate::reduce::sequence::Sequence;

/// A value is paired with this many of its kind, from at most this far on.
const MOST_PARTNERS: usize = 8;
const REACH: usize = 64;

/// Calls `step` for each value above zero, with the one after it and with the next few of its kind.
/// A flag starts no pair: on its own it is tried both ways.
pub fn for_each(engine: &mut dyn Engine, step: impl Fn(&mut dyn Engine, &Sequence, [usize; 2])) {
    engine.for_each(Sequence::len, |engine, _, first| {
        engine.for_each(
            |best| {
                let can_move = first < best.len() && best.values[first] > 0 && best.bound(first) > 1;
                if can_move { MOST_PARTNERS } else { 0 }
            },
            |engine, best, index| {
                let near = first + 1..best.len().min(first + REACH);
                let mut partners = near.filter(|at| *at == first + 1 || best.kind(*at) == best.kind(first));
                if let Some(second) = partners.nth(index) {
                    step(engine, best, [first, second]);
                }
            },
        );
    });
}
