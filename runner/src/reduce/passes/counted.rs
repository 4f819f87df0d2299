//! Deletes parts, and lowers by as many an earlier value that may be their count.
//!
//! Contract: when it finds nothing, no element can go from a list that its length leads. In a short
//! flat sequence any value may be such a length, of what follows it closely.

use super::MOST_FOR_PAIRS;
use super::sweep::sweep;
use crate::reduce::engine::Engine;
use crate::reduce::sequence::{Candidate, Sequence};
use std::ops::Range;

/// How far in a flat sequence the counted values may start after their count.
const REACH: usize = 4;

pub fn run(engine: &mut dyn Engine) {
    if engine.best().is_flat() {
        return flat(engine);
    }
    engine.for_each(
        |best| best.spans.len(),
        |engine, best, span| {
            // A flag before each part belongs to that part, and is no count.
            let Some(first) = best.children(span).next() else { return };
            let count = best.spans[first].range.start.checked_sub(1);
            let Some(count) = count.filter(|count| best.bound(*count) > 1) else { return };
            sweep(engine, |best| best.parts(span), |best, run, gone| without(best, count, run, gone));
        },
    );
}

fn flat(engine: &mut dyn Engine) {
    engine.for_each(
        |best| if best.len() <= 16 * MOST_FOR_PAIRS { best.len() } else { 0 },
        |engine, _, count| {
            let counted = |best: &Sequence| {
                let length = usize::try_from(best.values[count]).ok().filter(|it| count + it < best.len());
                let end = length.map_or(0, |length| best.len().min(count + length + REACH));
                (count + 1..end).map(|position| position..position + 1).collect()
            };
            sweep(engine, counted, |best, run, gone| without(best, count, run, gone));
        },
    );
}

fn without(best: &Sequence, count: usize, run: Range<usize>, gone: usize) -> Option<Candidate> {
    let left = [best.values[count].checked_sub(gone as u64)?];
    let candidate = best.spliced(&[(count..count + 1, &left), (run, &[])], None);
    Some(Candidate { must_be_shorter: true, ..candidate })
}
