//! Deletes an entry of a list while it changes one other value, even to a higher one.
//!
//! Contract: when it finds nothing in a short sequence, no entry is needed only because some value was
//! not chosen differently.

use crate::reduce::evaluator::Evaluator;
use crate::reduce::passes::limits::SHORT_SEQUENCE;

/// The bounds of the values that are changed. Each possible value costs a call for each entry, so wide
/// ranges are left alone, and so are flags.
const FEW_VALUES: std::ops::RangeInclusive<u64> = 2..=7;

pub fn run(evaluator: &mut dyn Evaluator) {
    evaluator.for_each(|best| best.spans.len(), |evaluator, _, span| while trade(evaluator, span) {});
}

fn trade(evaluator: &mut dyn Evaluator, span: usize) -> bool {
    let best = &*evaluator.best();
    let entries = if best.len() <= 2 * SHORT_SEQUENCE { best.entries(span) } else { Vec::new() };
    let is_plain = |position: &usize| {
        best.of(best.owner(*position)).len() == 1 && FEW_VALUES.contains(&best.bound(*position))
    };
    let changes = Vec::from_iter(
        (0..best.len()).filter(is_plain).flat_map(|at| (0..=best.bound(at)).map(move |it| (at, it))),
    );
    // Only an entry that is more than its flag and one value is worth so many calls.
    let trades = entries
        .iter()
        .filter(|entry| entry.len() > 2 && entries.len() > 3)
        .flat_map(|entry| changes.iter().map(move |it| (entry, *it)));
    let traded = |(entry, (position, value)): (&std::ops::Range<usize>, _)| {
        let mut changed = best.clone();
        changed.values[position] = value;
        Some(changed.without(std::slice::from_ref(entry), span))
    };
    evaluator.first_of(trades, traded).is_some()
}
