//! Gives the value that opens a span each lower value, with the rest of the span kept or at zero.
//!
//! Such a value often picks one of several forms, in no order that a search could use.
//! Contract: when it finds nothing, no part can take an earlier form, as it is or at its simplest.

use crate::reduce::engine::Engine;

const MOST_FORMS: u64 = 64;

pub fn run(engine: &mut dyn Engine) {
    engine.for_each(
        |best| best.spans.len(),
        |engine, best, span| {
            let ([own, _, ..], true) = (best.of(span), best.spans[span].after > span + 1) else { return };
            let range = &best.spans[span].range;
            let forms =
                (0..MOST_FORMS.min(*own)).flat_map(|form| [(form, range.end), (form, range.start + 1)]);
            engine.first_of(forms, |(form, end)| {
                Some(best.spliced(&[(range.start..end, &[form])], Some(span)))
            });
        },
    );
}
