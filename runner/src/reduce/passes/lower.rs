//! Lowers each value by search.
//!
//! Contract: when it finds nothing, no value can become 0, 1, its half, or one or two less. A value
//! that must only pass a threshold is then exactly at it.

use crate::reduce::engine::Engine;
use crate::reduce::search::lowest;

pub fn run(engine: &mut dyn Engine) {
    engine.for_each(
        |best| best.len(),
        |engine, best, position| {
            lowest(engine, best.values[position], |value| best.with([(position, value)]))
        },
    );
}
