//! Puts a span in the place of one with the same label that holds it.
//!
//! Contract: when it finds nothing, no tree can be replaced by one of its subtrees.

use crate::reduce::evaluator::Evaluator;

pub fn run(evaluator: &mut dyn Evaluator) {
    evaluator.for_each(|best| best.spans.len(), |evaluator, _, span| while hoist(evaluator, span) {});
}

fn hoist(evaluator: &mut dyn Evaluator, span: usize) -> bool {
    let best = evaluator.best();
    let Some(outer) = best.spans.get(span) else { return false };
    let inner = (span + 1..outer.after).filter(|inner| best.spans[*inner].label == outer.label);
    let hoisted = |inner| Some(best.spliced(&[(outer.range.clone(), best.of(inner))], Some(span)));
    evaluator.first_of(inner, hoisted).is_some()
}
