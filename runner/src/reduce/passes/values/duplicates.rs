//! Lowers all equal values of one kind at once.
//!
//! Contract: when it finds nothing, values that must stay equal are as low as `lower` would take one.

use crate::reduce::evaluator::Evaluator;
use crate::reduce::search::lowest;
use crate::reduce::sequence::Sequence;
use std::collections::BTreeMap;

pub fn run(evaluator: &mut dyn Evaluator) {
    let groups = groups(&evaluator.best());
    evaluator.for_each(
        |_| groups.len(),
        |evaluator, best, group| {
            let (value, positions) = &groups[group];
            if positions.iter().all(|position| best.values.get(*position) == Some(value)) {
                lowest(evaluator, *value, |value| best.with(positions.iter().map(|at| (*at, value))));
            }
        },
    );
}

/// Each value that occurs more than once, with its positions. Flags are left out, since they are often
/// equal by chance.
fn groups(best: &Sequence) -> Vec<(u64, Vec<usize>)> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for position in (0..best.len()).filter(|at| best.values[*at] > 0 && best.bound(*at) > 1) {
        groups.entry((best.values[position], best.kind(position))).or_default().push(position);
    }
    groups.into_iter().filter(|(_, all)| all.len() > 1).map(|((value, _), all)| (value, all)).collect()
}
