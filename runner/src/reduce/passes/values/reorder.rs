//! Sorts the parts of each span, and moves parts to the places of others that they could stand in for.
//!
//! Contract: when it finds nothing in a short sequence, no smaller case comes of swapping two spans
//! with one label, or two values of a flat sequence. Where they are few, nor of rotating three spans.

use crate::reduce::evaluator::Evaluator;
use crate::reduce::passes::limits::SHORT_SEQUENCE;
use crate::reduce::sequence::{Candidate, ROOT, Sequence, Splice};
use std::ops::Range;

/// Spans are rotated, and single values swapped, only if there are at most this many. Sixteen spans
/// already have over a thousand rotations.
const FEW: usize = 16;

type Part = (&'static str, Range<usize>);

pub fn run(evaluator: &mut dyn Evaluator) {
    evaluator.for_each(|best| best.spans.len(), sort);
    while exchange(evaluator) {}
}

fn sort(evaluator: &mut (dyn Evaluator + '_), best: &Sequence, span: usize) {
    let parts = best.parts(span);
    let mut sorted: Vec<_> = parts.iter().map(|part| &best.values[part.clone()]).collect();
    if !sorted.is_sorted() {
        sorted.sort_unstable();
        let splices: Vec<Splice> = parts.into_iter().zip(sorted).collect();
        evaluator.first(&mut [Some(best.spliced(&splices, Some(span)))].into_iter());
    }
}

fn exchange(evaluator: &mut dyn Evaluator) -> bool {
    let best = evaluator.best();
    let parts: Vec<Part> = match best.is_flat() {
        true if best.len() <= FEW => best.parts(ROOT).into_iter().map(|range| ("", range)).collect(),
        false if best.spans.len() <= SHORT_SEQUENCE => {
            best.spans.iter().map(|span| (span.label, span.range.clone())).collect()
        }
        _ => return false,
    };
    let pairs = (0..parts.len()).flat_map(|first| (first + 1..parts.len()).map(move |it| [first, it]));
    let thirds = if best.is_flat() || parts.len() > FEW { 0 } else { parts.len() };
    let swaps = pairs.clone().map(|[a, b]| vec![[a, b], [b, a]]);
    let rotations = pairs.flat_map(|[a, b]| {
        (b + 1..thirds).flat_map(move |c| [vec![[a, b], [b, c], [c, a]], vec![[a, c], [b, a], [c, b]]])
    });
    evaluator.first_of(swaps.chain(rotations), |moves| moved(&best, &parts, &moves)).is_some()
}

/// Each move is a place, and the part that goes there.
fn moved(best: &Sequence, parts: &[Part], moves: &[[usize; 2]]) -> Option<Candidate> {
    let are_apart = moves.windows(2).all(|pair| {
        let ((label, one), (other_label, other)) = (&parts[pair[0][0]], &parts[pair[1][0]]);
        label == other_label && one.end <= other.start
    });
    let splice = |[place, part]: &[usize; 2]| (parts[*place].1.clone(), &best.values[parts[*part].1.clone()]);
    are_apart.then(|| best.spliced(&Vec::from_iter(moves.iter().map(splice)), None))
}
