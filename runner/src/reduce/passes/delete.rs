//! Deletes runs of neighbouring spans or, in a flat sequence, of values.
//!
//! Contract: when it finds nothing, no single entry of any list can go.

use super::sweep::sweep;
use crate::reduce::engine::Engine;

pub fn run(engine: &mut dyn Engine) {
    engine.for_each(
        |best| best.spans.len(),
        |engine, _, span| {
            sweep(engine, |best| best.entries(span), |best, run, _| Some(best.without(&[run], span)));
        },
    );
}
