//! Lowers all equal values of one kind at once.
//!
//! Contract: when it finds nothing, values that must stay equal are as low as `lower` would take one.

use crate::reduce::engine::Engine;
use crate::reduce::search::lowest;
use crate::reduce::sequence::Sequence;
use std::collections::BTreeMap;

pub fn run(engine: &mut dyn Engine) {
    let groups = groups(&engine.best());
    engine.for_each(
        |_| groups.len(),
        |engine, best, group| {
            let (value, positions) = &groups[group];
            if positions.iter().all(|position| best.values.get(*position) == Some(value)) {
                lowest(engine, *value, |value| best.with(positions.iter().map(|at| (*at, value))));
            }
        },
    );
}

/// Each value that stands more than once, with its positions. Flags are equal by chance.
fn groups(best: &Sequence) -> Vec<(u64, Vec<usize>)> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for position in (0..best.len()).filter(|at| best.values[*at] > 0 && best.bound(*at) > 1) {
        groups.entry((best.values[position], best.kind(position))).or_default().push(position);
    }
    groups.into_iter().filter(|(_, all)| all.len() > 1).map(|((value, _), all)| (value, all)).collect()
}
