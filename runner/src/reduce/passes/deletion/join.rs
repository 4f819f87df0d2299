//! Deletes the values that end one list and start the next, which makes one list of the two.
//!
//! Contract: when it finds nothing, no two neighbouring lists in a list can be joined.

use crate::reduce::evaluator::Evaluator;

pub fn run(evaluator: &mut dyn Evaluator) {
    evaluator.for_each(|best| best.spans.len(), |evaluator, _, span| while join(evaluator, span) {});
}

/// Joins a span with its next sibling, by deleting the values between its last element and that sibling.
fn join(evaluator: &mut dyn Evaluator, span: usize) -> bool {
    let best = evaluator.best();
    let Some(first) = best.spans.get(span) else { return false };
    let next = best.spans.get(first.after).filter(|it| it.parent == first.parent && it.label == first.label);
    let Some(next) = next else { return false };
    let ends = best.spans[span + 1..first.after].iter().map(|inner| inner.range.end);
    let end = ends.filter(|end| *end < first.range.end).max().filter(|_| first.range.end < next.range.start);
    let joined = |gap| Some(best.without(&[gap], first.parent));
    evaluator.first_of(end.map(|end| end..next.range.start).into_iter(), joined).is_some()
}
