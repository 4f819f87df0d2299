//! Deletes an entry of a list, and lowers by one each value that points past it.
//!
//! Contract: when it finds nothing, no entry can go from a short list whose values are its indices.

use crate::reduce::evaluator::Evaluator;
use crate::reduce::passes::limits::SHORT_SEQUENCE;

pub fn run(evaluator: &mut dyn Evaluator) {
    evaluator.for_each(|best| best.spans.len(), |evaluator, _, span| while delete_one(evaluator, span) {});
}

fn delete_one(evaluator: &mut dyn Evaluator, span: usize) -> bool {
    let best = evaluator.best();
    let entries = best.entries(span);
    let count = if entries.len() <= SHORT_SEQUENCE { entries.len() } else { 0 };
    let without = |index: usize| {
        let mut renumbered = (*best).clone();
        let is_index = |at: &usize| (index + 1..count).any(|later| later as u64 == best.values[*at]);
        for position in (0..best.len()).filter(|at| best.bound(*at) > 1).filter(is_index) {
            renumbered.values[position] -= 1;
        }
        Some(renumbered.without(&entries[index..=index], span))
    };
    evaluator.first_of(0..count, without).is_some()
}
