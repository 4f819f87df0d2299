//! Lowers by one amount all the values that have lately gone down.
//!
//! Values that must stay near each other can each go down only a step at a time, which takes as
//! many rounds as they are large. Contract: they go down together, in about the logarithm of that.

use crate::reduce::engine::Engine;
use crate::reduce::search::largest;

pub fn run(engine: &mut dyn Engine) {
    let (best, mut lowered) = (engine.best(), engine.take_lowered());
    lowered.retain(|position| best.values.get(*position).is_some_and(|value| *value > 1));
    if let (Some(most), 2..) = (lowered.iter().map(|at| best.values[*at]).min(), lowered.len()) {
        largest(engine, most, |amount| best.with(lowered.iter().map(|at| (*at, best.values[*at] - amount))));
    }
}
