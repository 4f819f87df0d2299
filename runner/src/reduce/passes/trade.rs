//! Deletes an entry of a list, and gives one value elsewhere another of its few values, even a higher one.
//!
//! Contract: when it finds nothing in a short sequence, no entry is there only to make up for a
//! value that could have been another.

use super::MOST_FOR_PAIRS;
use crate::reduce::engine::Engine;

/// Flags are left alone, and so is a value with more choices than this.
const FEW_VALUES: std::ops::RangeInclusive<u64> = 2..=7;

pub fn run(engine: &mut dyn Engine) {
    engine.for_each(|best| best.spans.len(), |engine, _, span| while trade(engine, span) {});
}

fn trade(engine: &mut dyn Engine, span: usize) -> bool {
    let best = &*engine.best();
    let entries = if best.len() <= 2 * MOST_FOR_PAIRS { best.entries(span) } else { Vec::new() };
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
    engine.first_of(trades, traded).is_some()
}
