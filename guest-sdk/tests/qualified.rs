//! What the qualifier types allow. What they refuse is in `refused`, rule for rule.

use ndwasm_guest::generic::{Det, Down, List, NonDeterministic, Qualifier, Up};
use ndwasm_guest::{assume_deterministic, deterministic, shown, sources, NonDet, OrderNonDet};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem::size_of;

fn peek<T>(value: NonDet<T>) -> T {
    assume_deterministic!(value, "the test looks inside")
}

fn set(items: impl IntoIterator<Item = u8>) -> OrderNonDet<HashSet<u8>> {
    items.into_iter().collect()
}

#[test]
fn size_membership_lookup_and_equality_are_deterministic() {
    let ages: OrderNonDet<HashMap<_, _>> = [("ada", 36), ("grace", 85)].into_iter().collect();
    assert_eq!((ages.len(), ages.contains_key("ada"), ages.get("grace")), (2, true, Some(&85)));
    assert_eq!(set(0..50), set((0..50).rev()));
    assert_eq!(OrderNonDet::new(vec![1, 2, 2]), OrderNonDet::new(vec![2, 1, 2]));
    assert_ne!(OrderNonDet::new(vec![1, 2, 2]), OrderNonDet::new(vec![2, 1, 1]));
}

#[test]
fn an_element_is_nondet_and_how_many_there_are_is_not() {
    let all: NonDet<Vec<&u8>> = NonDet::new(Vec::new());
    let items = set(0..3);
    let all = items.iter().fold(all, |mut all, item| {
        all.update(item, Vec::push);
        all
    });
    assert_eq!(peek(all.map(BTreeSet::from_iter)), BTreeSet::from([&0, &1, &2]));
    let list = items.map(|item| item + 1);
    assert_eq!((list.get(2).is_some(), list.get(3).is_some()), (true, false));
}

#[test]
fn mapping_and_filtering_keep_the_qualifier_and_sorting_drops_it() {
    let squares: OrderNonDet<Vec<u8>> = set(0..6).filter(|item| item % 2 == 1).map(|item| item * item);
    assert_eq!(format!("{squares:?} {}", shown(&set(0..3))), "[1, 9, 25] {0, 1, 2}");
    assert_eq!(squares.clone().sorted(), [1, 9, 25]);
    assert_eq!(squares.into_ordered_set(), BTreeSet::from([1, 9, 25]));
    assert_eq!(
        OrderNonDet::new(vec![set(2..4), set(0..2)]).map(OrderNonDet::sorted).sorted(),
        [[0, 1], [2, 3]]
    );
}

#[test]
fn values_flow_upward_and_can_be_computed_with() {
    let list: NonDet<Vec<u8>> = OrderNonDet::new(vec![7]).into_nondet();
    let index = NonDet::new(4_usize) % 2 * NonDet::new(3);
    let item = list.zip(index).map(|(list, index): (_, usize)| list[index]);
    assert_eq!(peek((!item.map(|item| item == 7)).select("other", "seven")), "seven");
}

#[test]
fn the_sources_are_the_real_ones() {
    assert_ne!(peek(sources::random()), peek(sources::random()));
    assert_eq!(peek(sources::var("CARGO_PKG_NAME")).as_deref(), Some("ndwasm-guest"));
    assert_eq!(peek(sources::process_id()), std::process::id());
    assert!(
        peek(sources::now()) > std::time::UNIX_EPOCH && peek(sources::instant()) <= std::time::Instant::now()
    );
    let pair = [0_u8; 2];
    assert_eq!(peek(sources::address(&pair[1]) - sources::address(&pair[0])), 1);
    assert!(sources::read_dir("tests").unwrap().contains(&"tests/qualified.rs".into()));
}

#[deterministic]
fn ends<L: List<Item = u8>>(list: &L) -> (Up<L, Option<u8>>, Down<L, usize>) {
    (L::Up::map(list.at(0), |first| first.copied()), list.size())
}

#[test]
fn code_can_be_generic_over_the_qualifier() {
    fn sum<Q: Qualifier>(one: Q::Of<u8>, other: u8) -> Q::Of<u8> {
        Q::map(Q::zip(one, Q::lift(other)), |(one, other)| one + other)
    }
    assert_eq!((sum::<Det>(1, 2), peek(sum::<NonDeterministic>(NonDet::new(1), 2))), (3, 3));
    assert_eq!(ends(&vec![4, 5].filter_each(|item| *item > 4)), (Some(5), 1));
    let (first, size): (NonDet<Option<u8>>, usize) = ends(&OrderNonDet::new(vec![5]));
    assert_eq!((peek(first), size), (Some(5), 1));
    assert_eq!(peek(ends(&NonDet::new(vec![5])).1), 1);
}

#[test]
fn the_types_take_no_room() {
    assert_eq!(size_of::<Option<NonDet<&u8>>>(), size_of::<&u8>());
    assert_eq!(size_of::<OrderNonDet<HashSet<u8>>>(), size_of::<HashSet<u8>>());
}
