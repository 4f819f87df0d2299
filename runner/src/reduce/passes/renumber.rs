//! Deletes an entry of a list, and lowers by one each value that points past it.
//!
//! Contract: when it finds nothing, no entry can go from a short list whose values are its indices.

use super::MOST_FOR_PAIRS;
use crate::reduce::engine::Engine;

pub fn run(engine: &mut dyn Engine) {
    engine.for_each(|best| best.spans.len(), |engine, _, span| while delete_one(engine, span) {});
}

fn delete_one(engine: &mut dyn Engine, span: usize) -> bool {
    let best = engine.best();
    let entries = best.entries(span);
    let count = if entries.len() <= MOST_FOR_PAIRS { entries.len() } else { 0 };
    let without = |index: usize| {
        let mut renumbered = (*best).clone();
        let is_index = |at: &usize| (index + 1..count).any(|later| later as u64 == best.values[*at]);
        for position in (0..best.len()).filter(|at| best.bound(*at) > 1).filter(is_index) {
            renumbered.values[position] -= 1;
        }
        Some(renumbered.without(&entries[index..=index], span))
    };
    engine.first_of(0..count, without).is_some()
}
