//! Shrinks lists and numbers while a predicate holds. It knows nothing of worlds or wasm.

/// Removes items until no single one can go. `holds` is true of `items` and of the result.
///
/// Earlier items are tried first, so of two items that each suffice the later one stays.
/// It starts with large pieces: one needed item among n costs about 2 log n calls.
pub fn fewest<T: Clone>(mut items: Vec<T>, mut holds: impl FnMut(&[T]) -> bool) -> Vec<T> {
    let mut piece = items.len().div_ceil(2).max(1);
    loop {
        let before = items.len();
        let mut start = 0;
        while start < items.len() {
            let end = (start + piece).min(items.len());
            let rest = [&items[..start], &items[end..]].concat();
            if holds(&rest) {
                items = rest;
            } else {
                start = end;
            }
        }
        if piece == 1 && items.len() == before {
            return items;
        }
        piece = piece.div_ceil(2).min(items.len().div_ceil(2)).max(1);
    }
}

/// Walks from `good`, where `holds` is true, towards `bad`, where it is taken to be false, and
/// gives a number that holds while its neighbour on the side of `bad` does not.
pub fn edge(mut good: u64, mut bad: u64, mut holds: impl FnMut(u64) -> bool) -> u64 {
    while good.abs_diff(bad) > 1 {
        let middle = good.midpoint(bad);
        *if holds(middle) { &mut good } else { &mut bad } = middle;
    }
    good
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;
    use proptest::prelude::*;

    #[test]
    fn of_two_items_that_each_suffice_the_later_stays() {
        let either = |items: &[u32]| items.contains(&3) || items.contains(&70);
        assert_eq!(fewest((0..100).collect(), either), [70]);
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn exactly_the_needed_items_stay(needed in prop::collection::btree_set(0..60_u32, 0..6)) {
            let all = |items: &[u32]| needed.iter().all(|item| items.contains(item));
            prop_assert_eq!(fewest((0..60).collect(), all), Vec::from_iter(needed.clone()));
        }

        #[test]
        fn a_threshold_is_found_from_either_side(threshold in 1..u64::MAX) {
            prop_assert_eq!(edge(u64::MAX, 0, |n| n >= threshold), threshold);
            prop_assert_eq!(edge(0, u64::MAX, |n| n <= threshold), threshold);
        }
    }
}
