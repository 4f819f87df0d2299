//! Gives a span zeros for all that it reads.
//!
//! Contract: when it finds nothing, no part can be replaced by the simplest of its kind.

use crate::reduce::engine::Engine;

pub fn run(engine: &mut dyn Engine) {
    engine.for_each(
        |best| best.spans.len(),
        |engine, best, from| {
            let emptied = |span: usize| best.spliced(&[(best.spans[span].range.clone(), &[])], Some(span));
            let is_zero = |span| best.of(span).iter().all(|value| *value == 0);
            engine.first_of(from..from + 1, |span| (!is_zero(span)).then(|| emptied(span)));
        },
    );
}
