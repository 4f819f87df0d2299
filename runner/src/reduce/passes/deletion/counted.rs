//! Deletes parts, and lowers an earlier value that may be their count by the same number.
//!
//! Contract: when it finds nothing, no element can go from a list that starts with its length. In a short
//! flat sequence, any value may be the length of what closely follows it.

use crate::reduce::evaluator::Evaluator;
use crate::reduce::passes::sweep::sweep;
use crate::reduce::sequence::{Candidate, Sequence};
use std::ops::Range;

/// How far after their count the counted values may start. It allows for a 32-bit length field.
const REACH: usize = 4;
/// Every value of a flat sequence is tried as a count, which is too slow until other passes have cut it to this.
const LONGEST_FLAT: usize = 1_024;

pub fn run(evaluator: &mut dyn Evaluator) {
    if evaluator.best().is_flat() {
        return flat(evaluator);
    }
    evaluator.for_each(
        |best| best.spans.len(),
        |evaluator, best, span| {
            // A flag before each part belongs to that part, and is no count.
            let Some(first) = best.children(span).next() else { return };
            let count = best.spans[first].range.start.checked_sub(1);
            let Some(count) = count.filter(|count| best.bound(*count) > 1) else { return };
            sweep(evaluator, |best| best.parts(span), |best, run, gone| without(best, count, run, gone));
        },
    );
}

fn flat(evaluator: &mut dyn Evaluator) {
    evaluator.for_each(
        |best| if best.len() <= LONGEST_FLAT { best.len() } else { 0 },
        |evaluator, _, count| {
            let counted = |best: &Sequence| {
                let length = usize::try_from(best.values[count]).ok().filter(|it| count + it < best.len());
                let end = length.map_or(0, |length| best.len().min(count + length + REACH));
                (count + 1..end).map(|position| position..position + 1).collect()
            };
            sweep(evaluator, counted, |best, run, gone| without(best, count, run, gone));
        },
    );
}

fn without(best: &Sequence, count: usize, run: Range<usize>, gone: usize) -> Option<Candidate> {
    let left = [best.values[count].checked_sub(gone as u64)?];
    let candidate = best.spliced(&[(count..count + 1, &left), (run, &[])], None);
    Some(Candidate { must_be_shorter: true, ..candidate })
}
