//! Lowers each value by search.
//!
//! Contract: when it finds nothing, no value can become 0, 1, its half, or one or two less. A value
//! that must only pass a threshold is then exactly at it.

use crate::reduce::evaluator::Evaluator;
use crate::reduce::search::lowest;

pub fn run(evaluator: &mut dyn Evaluator) {
    evaluator.for_each(
        |best| best.len(),
        |evaluator, best, position| {
            lowest(evaluator, best.values[position], |value| best.with([(position, value)]))
        },
    );
}
