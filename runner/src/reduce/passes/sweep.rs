//! Adaptive deletion, which the passes that delete runs of anything share.
//!
//! It goes from left to right, so of two units that each suffice the later one stays. A run is
//! halved when it cannot go, and doubled when it can. Keeping k of n units takes about
//! 2k log(n/k) calls, and keeping all takes n + log n.

use crate::reduce::evaluator::Evaluator;
use crate::reduce::sequence::{Candidate, ROOT, Sequence};
use std::iter::successors;
use std::ops::Range;

/// `units` splits the best case into ranges. `delete` makes the candidate without a run of them, given
/// the range that the run covers and the number of units in it.
pub fn sweep(
    evaluator: &mut dyn Evaluator,
    units: impl Fn(&Sequence) -> Vec<Range<usize>>,
    delete: impl Fn(&Sequence, Range<usize>, usize) -> Option<Candidate>,
) {
    let (mut start, mut length, mut is_growing) = (0, usize::MAX, false);
    while !evaluator.must_stop() {
        let best = evaluator.best();
        let units = units(&best);
        let fit = |start: usize, length: usize| {
            (start < units.len()).then(|| (start, length.min(units.len() - start)))
        };
        let runs = successors(fit(start, length), |&(start, length)| match length {
            1 => fit(start + 1, 1),
            _ => Some((start, length / 2)),
        });
        let first = fit(start, length);
        let Some(gone) = evaluator.first_of(runs, |(start, length)| {
            delete(&best, units[start].start..units[start + length - 1].end, length)
        }) else {
            return;
        };
        // If a longer run was just rejected here, the unit that must stay is close, so the runs keep
        // shrinking.
        is_growing = gone.0 > start || (Some(gone) == first && (is_growing || length == 1));
        (start, length) = (gone.0, if is_growing { 2 * gone.1 } else { gone.1.div_ceil(2) });
    }
}

/// Deletes runs of the ranges that `cut` finds in a program's input, which it sees as ASCII.
pub fn sweep_text(evaluator: &mut dyn Evaluator, cut: fn(&[u8]) -> Vec<Range<usize>>) {
    let Some(alphabet) = evaluator.alphabet() else { return };
    let units = |best: &Sequence| cut(&alphabet.to_ascii(best));
    sweep(evaluator, units, |best, run, _| Some(best.without(&[run], ROOT)));
}

/// The consecutive ranges that pieces of these lengths cover.
pub fn ranges(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length)..*end)).collect()
}
