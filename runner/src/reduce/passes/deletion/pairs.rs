//! Deletes two entries of a list at once.
//!
//! Contract: when it finds nothing, no two entries of a short list can go together, such as a step
//! and the one that undoes it.

use crate::reduce::evaluator::Evaluator;
use crate::reduce::passes::limits::SHORT_SEQUENCE;

pub fn run(evaluator: &mut dyn Evaluator) {
    evaluator.for_each(|best| best.spans.len(), |evaluator, _, span| while delete_pair(evaluator, span) {});
}

fn delete_pair(evaluator: &mut dyn Evaluator, span: usize) -> bool {
    let best = evaluator.best();
    let entries = best.entries(span);
    let count = if entries.len() <= SHORT_SEQUENCE / 2 { entries.len() } else { 0 };
    let pairs = (1..count).flat_map(|gap| (gap..count).map(move |second| [second - gap, second]));
    let without = |pair: [usize; 2]| Some(best.without(&pair.map(|index| entries[index].clone()), span));
    evaluator.first_of(pairs, without).is_some()
}
