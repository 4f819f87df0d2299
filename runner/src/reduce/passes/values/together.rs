//! Lowers two values of one kind by the same amount.
//!
//! Contract: when it finds nothing, no two near values can both go down by one. So a difference
//! between them does not keep them large.

use super::partners;
use crate::reduce::evaluator::Evaluator;
use crate::reduce::search::largest;

pub fn run(evaluator: &mut dyn Evaluator) {
    partners::for_each(evaluator, |evaluator, best, [first, second]| {
        let [one, other] = [first, second].map(|position| best.values[position]);
        if best.kind(first) == best.kind(second) {
            largest(evaluator, one.min(other), |by| best.with([(first, one - by), (second, other - by)]));
        }
    });
}
