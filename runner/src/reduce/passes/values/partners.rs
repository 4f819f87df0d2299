//! The pairs of values that passes change together.

use crate::reduce::evaluator::Evaluator;
use crate::reduce::sequence::Sequence;

/// A value is paired with this many later values, so that the cost stays linear in the length.
const MOST_PARTNERS: usize = 8;
/// How far ahead partners are looked for. Values that depend on each other tend to lie close together.
const REACH: usize = 64;

/// Calls `step` with each value above zero, paired with the next value and with the next few of its kind.
/// A flag starts no pair, since other passes already try both its values.
pub fn for_each(evaluator: &mut dyn Evaluator, step: impl Fn(&mut dyn Evaluator, &Sequence, [usize; 2])) {
    evaluator.for_each(Sequence::len, |evaluator, _, first| {
        evaluator.for_each(
            |best| {
                let can_move = first < best.len() && best.values[first] > 0 && best.bound(first) > 1;
                if can_move { MOST_PARTNERS } else { 0 }
            },
            |evaluator, best, index| {
                let near = first + 1..best.len().min(first + REACH);
                let mut partners = near.filter(|at| *at == first + 1 || best.kind(*at) == best.kind(first));
                if let Some(second) = partners.nth(index) {
                    step(evaluator, best, [first, second]);
                }
            },
        );
    });
}
