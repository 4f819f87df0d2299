//! The harness that the benchmark `explore` also has in TSTL's language.

use std::collections::HashSet;

type Int = u8;
type List = Vec<u8>;
type Set = HashSet<u8>;

#[ndwasm_guest::harness(pools(Int = 3, List = 2, Set = 2))]
mod lists {
    use super::*;

    #[action]
    fn int(#[range(1..=20)] number: u8) -> Int {
        number
    }

    #[action]
    fn list() -> List {
        List::new()
    }

    #[action]
    fn set() -> Set {
        Set::new()
    }

    #[action]
    fn append(list: &mut List, int: &Int) {
        list.push(*int)
    }

    #[action(none_fails)]
    fn remove(list: &mut List, int: &Int) -> Option<u8> {
        list.iter().position(|item| item == int).map(|index| list.remove(index))
    }

    #[action]
    fn sort(list: &mut List) {
        list.sort()
    }

    #[action]
    fn add(set: &mut Set, int: &Int) {
        set.insert(*int);
    }

    #[action(none_fails)]
    fn discard(set: &mut Set, int: &Int) -> Option<u8> {
        set.take(int)
    }

    #[action]
    fn update(set: &mut Set, list: &List) {
        set.extend(list)
    }

    #[property]
    fn is_no_shorter_than_its_set(list: &List) -> bool {
        list.len() >= Set::from_iter(list.iter().copied()).len()
    }
}
