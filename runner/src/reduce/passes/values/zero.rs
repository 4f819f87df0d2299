//! Gives a span zeros for all that it reads.
//!
//! Contract: when it finds nothing, no part can be replaced by the simplest of its kind.

use crate::reduce::evaluator::Evaluator;

pub fn run(evaluator: &mut dyn Evaluator) {
    evaluator.for_each(
        |best| best.spans.len(),
        |evaluator, best, from| {
            let emptied = |span: usize| best.spliced(&[(best.spans[span].range.clone(), &[])], Some(span));
            let is_zero = |span| best.of(span).iter().all(|value| *value == 0);
            evaluator.first_of(from..from + 1, |span| (!is_zero(span)).then(|| emptied(span)));
        },
    );
}
