//! Deletes runs of neighbouring spans or, in a flat sequence, of values.
//!
//! Contract: when it finds nothing, no single entry of any list can go.

use crate::reduce::evaluator::Evaluator;
use crate::reduce::passes::sweep::sweep;

pub fn run(evaluator: &mut dyn Evaluator) {
    evaluator.for_each(
        |best| best.spans.len(),
        |evaluator, _, span| {
            sweep(evaluator, |best| best.entries(span), |best, run, _| Some(best.without(&[run], span)));
        },
    );
}
