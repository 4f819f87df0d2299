//! Tries each lower value for the one that opens a span, with the rest of the span kept or set to zero.
//!
//! Such a value often selects a variant, and variants have no order that a binary search could use.
//! Contract: when it finds nothing, no part can become an earlier variant, as it is or at its simplest.

use crate::reduce::evaluator::Evaluator;

/// Each costs two calls. A value above this is more likely a number than a variant.
const MOST_FORMS: u64 = 64;

pub fn run(evaluator: &mut dyn Evaluator) {
    evaluator.for_each(
        |best| best.spans.len(),
        |evaluator, best, span| {
            let ([own, _, ..], true) = (best.of(span), best.spans[span].after > span + 1) else { return };
            let range = &best.spans[span].range;
            let forms =
                (0..MOST_FORMS.min(*own)).flat_map(|form| [(form, range.end), (form, range.start + 1)]);
            evaluator.first_of(forms, |(form, end)| {
                Some(best.spliced(&[(range.start..end, &[form])], Some(span)))
            });
        },
    );
}
