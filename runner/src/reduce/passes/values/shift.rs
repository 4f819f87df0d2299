//! Lowers a value, and raises a later one by the same amount.
//!
//! Contract: when it finds nothing, no value can be lowered by one at the cost of the next value, or of a
//! near value of its kind. So a sum ends up in its last terms, and a signed 2 can become -1.

use super::partners;
use crate::reduce::evaluator::Evaluator;
use crate::reduce::search::largest;

pub fn run(evaluator: &mut dyn Evaluator) {
    partners::for_each(evaluator, |evaluator, best, [first, second]| {
        let [one, other] = [first, second].map(|position| best.values[position]);
        let most = one.min(best.bound(second) - other);
        largest(evaluator, most, |by| best.with([(first, one - by), (second, other + by)]));
    });
}
