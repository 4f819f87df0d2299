//! Lowers a value, and raises a later one by the same amount.
//!
//! Contract: when it finds nothing, no value can pass one on to the next, or to a near value of its
//! kind. So a sum ends up in its last terms, and 2 can become -1.

use super::partners;
use crate::reduce::engine::Engine;
use crate::reduce::search::largest;

pub fn run(engine: &mut dyn Engine) {
    partners::for_each(engine, |engine, best, [first, second]| {
        let [one, other] = [first, second].map(|position| best.values[position]);
        let most = one.min(best.bound(second) - other);
        largest(engine, most, |by| best.with([(first, one - by), (second, other + by)]));
    });
}
