//! Lowers all values that have recently gone down, by the same amount.
//!
//! Values that must stay near each other can each be lowered only a little at a time, which takes as many
//! rounds as they are large. Contract: they go down together, in about the logarithm of that.

use crate::reduce::evaluator::Evaluator;
use crate::reduce::search::largest;

pub fn run(evaluator: &mut dyn Evaluator) {
    let (best, mut lowered) = (evaluator.best(), evaluator.take_lowered());
    lowered.retain(|position| best.values.get(*position).is_some_and(|value| *value > 1));
    if let (Some(most), 2..) = (lowered.iter().map(|at| best.values[*at]).min(), lowered.len()) {
        largest(evaluator, most, |amount| {
            best.with(lowered.iter().map(|at| (*at, best.values[*at] - amount)))
        });
    }
}
