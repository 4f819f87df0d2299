//! Deletes the values that end one list and start the next, which makes one list of the two.
//!
//! Contract: when it finds nothing, no two neighbouring lists in a list can be joined.

use crate::reduce::engine::Engine;

pub fn run(engine: &mut dyn Engine) {
    engine.for_each(|best| best.spans.len(), |engine, _, span| while join(engine, span) {});
}

/// Joins a span with the one after it: all goes from the end of its last descendant that is followed
/// by values of its own, up to the start of its sibling.
fn join(engine: &mut dyn Engine, span: usize) -> bool {
    let best = engine.best();
    let Some(first) = best.spans.get(span) else { return false };
    let next = best.spans.get(first.after).filter(|it| it.parent == first.parent && it.label == first.label);
    let Some(next) = next else { return false };
    let ends = best.spans[span + 1..first.after].iter().map(|inner| inner.range.end);
    let end = ends.filter(|end| *end < first.range.end).max().filter(|_| first.range.end < next.range.start);
    let joined = |gap| Some(best.without(&[gap], first.parent));
    engine.first_of(end.map(|end| end..next.range.start).into_iter(), joined).is_some()
}
