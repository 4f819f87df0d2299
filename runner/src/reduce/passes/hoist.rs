//! Puts a span in the place of one with the same label that holds it.
//!
//! Contract: when it finds nothing, no tree can be replaced by one of its subtrees.

use crate::reduce::engine::Engine;

pub fn run(engine: &mut dyn Engine) {
    engine.for_each(|best| best.spans.len(), |engine, _, span| while hoist(engine, span) {});
}

fn hoist(engine: &mut dyn Engine, span: usize) -> bool {
    let best = engine.best();
    let Some(outer) = best.spans.get(span) else { return false };
    let inner = (span + 1..outer.after).filter(|inner| best.spans[*inner].label == outer.label);
    let hoisted = |inner| Some(best.spliced(&[(outer.range.clone(), best.of(inner))], Some(span)));
    engine.first_of(inner, hoisted).is_some()
}
