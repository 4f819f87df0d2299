//! Lowers the value that opens a span, and gives the rest of that span zeros.
//!
//! Such a value often picks one of several forms, and what suited one form does not suit another.
//! Contract: when it finds nothing, no part can be the simplest of any of the few forms before its own.

use crate::reduce::engine::Engine;

const NEAREST_FORMS: usize = 4;

pub fn run(engine: &mut dyn Engine) {
    engine.for_each(
        |best| best.spans.len(),
        |engine, best, span| {
            let [form, _, ..] = best.of(span) else { return };
            let reset = |form| Some(best.spliced(&[(best.spans[span].range.clone(), &[form])], Some(span)));
            if best.spans[span].after > span + 1 {
                engine.first_of((1..*form).rev().take(NEAREST_FORMS), reset);
            }
        },
    );
}
