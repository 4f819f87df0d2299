//! Deletes two entries of a list at once.
//!
//! Contract: when it finds nothing, no two entries of a short list can go together, such as a step
//! and the one that undoes it.

use super::MOST_FOR_PAIRS;
use crate::reduce::engine::Engine;

pub fn run(engine: &mut dyn Engine) {
    engine.for_each(|best| best.spans.len(), |engine, _, span| while delete_pair(engine, span) {});
}

fn delete_pair(engine: &mut dyn Engine, span: usize) -> bool {
    let best = engine.best();
    let entries = best.entries(span);
    let count = if entries.len() <= MOST_FOR_PAIRS / 2 { entries.len() } else { 0 };
    let pairs = (1..count).flat_map(|gap| (gap..count).map(move |second| [second - gap, second]));
    let without = |pair: [usize; 2]| Some(best.without(&pair.map(|index| entries[index].clone()), span));
    engine.first_of(pairs, without).is_some()
}
