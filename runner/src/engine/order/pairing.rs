//! Chooses which other tests each test is tried after, and beside.
//!
//! Trying every pair would cost the square of the number of tests. So each test runs once alone, to
//! see what it reads and writes, and is paired with a bounded number of those that write what it uses.

use crate::wasm::AccessSet;
use ndwasm_model::factors::order::Answer;
use std::collections::{BTreeMap, BTreeSet};

/// The most tests that one test is tried after for what it is seen to use, and beside.
const MOST_BEFORE: usize = 64;
const MOST_BESIDE: usize = 6;
/// The most places at which two tests change places, for each of the two.
const MOST_PLACES: usize = 4;
/// Reads of a static show only where they are atomic. For the others, a test is tried after one
/// test for each of this many kinds of change: more where the module has no atomics at all.
const MOST_BLIND: usize = 6;
const MOST_BLIND_WITHOUT_ATOMICS: usize = 24;

/// One test, as it ran alone.
pub struct TestAccesses<'a> {
    pub name: &'a str,
    pub access_set: AccessSet,
    /// Whether it returned, so that another test could follow it.
    pub returns: bool,
}

/// Of `tests`, one of each kind and then a second of each and so on, the rarest kinds first.
fn by_rarity<K: Ord>(tests: impl Iterator<Item = usize>, kind: impl Fn(usize) -> K) -> (Vec<usize>, usize) {
    let mut kinds: BTreeMap<K, Vec<usize>> = BTreeMap::new();
    tests.for_each(|test| kinds.entry(kind(test)).or_default().push(test));
    let ranked =
        kinds.values().flat_map(|same| same.iter().enumerate().map(|(nth, test)| (nth, same.len(), *test)));
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_unstable();
    (ranked.into_iter().map(|(.., test)| test).collect(), kinds.len())
}

/// For each of the tests of one module, the `order` deviations worth trying.
pub fn pair_tests(tests: &[TestAccesses], has_atomics: bool, can_run_beside: bool) -> Vec<Vec<Answer>> {
    let usable = || (0..tests.len()).filter(|index| tests[*index].returns);
    let mut writers: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
    for index in usable() {
        tests[index].access_set.writes.iter().for_each(|key| writers.entry(*key).or_default().push(index));
    }
    // Among many writers of one thing, the one that leaves something unusual behind comes first.
    for all in writers.values_mut() {
        let left_behind = |index: usize| (tests[index].access_set.changed, &tests[index].access_set.writes);
        *all = by_rarity(all.iter().copied(), left_behind).0;
    }
    let changers = usable().filter(|index| tests[*index].access_set.changed.is_some());
    // Two statics can lie in one place, so tests are alike only if they also leave the same values there.
    let (mut unlike, states) = by_rarity(changers, |index| tests[index].access_set.changed);
    unlike.truncate(if has_atomics { states } else { unlike.len() });
    let (mut blind, _) =
        by_rarity(unlike.into_iter(), |index| tests[index].access_set.changed.map(|(places, _)| places));
    let most_blind = if has_atomics { MOST_BLIND } else { MOST_BLIND_WITHOUT_ATOMICS };

    // A test that is seen to write something is paired by that already.
    blind.sort_by_key(|index| !tests[*index].access_set.writes.is_empty());
    blind.truncate(most_blind + 1);

    let for_test = |(own, test): (usize, &TestAccesses)| {
        let used: BTreeSet<_> = test.access_set.uses.iter().map(|(_, key)| key).collect();
        let mut lists: Vec<_> = used.iter().filter_map(|key| writers.get(key)).collect();
        lists.sort_by_key(|list| list.len());
        let mut seen = BTreeSet::from([own]);
        let in_turn = (0..=MOST_BEFORE).flat_map(|turn| lists.iter().filter_map(move |list| list.get(turn)));
        let rivals: Vec<_> = in_turn.filter(|other| seen.insert(**other)).take(MOST_BEFORE).collect();
        let before = rivals.iter().copied().chain(blind.iter().filter(|other| seen.insert(**other)));
        let mut answers: Vec<_> = before.map(|other| Answer::After(tests[*other].name.to_owned())).collect();
        let beside = rivals.iter().take(if can_run_beside { MOST_BESIDE } else { 0 });
        answers.extend(beside.flat_map(|other| meetings(&test.access_set, &tests[**other])));
        answers
    };
    tests.iter().enumerate().map(for_test).collect()
}

/// The other test runs whole in the middle of this one, or this one in the middle of the other.
fn meetings(own: &AccessSet, other: &TestAccesses) -> Vec<Answer> {
    let theirs = &other.access_set;
    let contested: BTreeSet<_> =
        own.uses.iter().map(|(_, key)| *key).filter(|key| theirs.writes.contains(key)).collect();
    // A change of places before a test's first use is no different from running one after the other.
    let places = |access_set: &AccessSet| {
        let touches =
            access_set.uses.iter().filter(|(_, key)| contested.contains(key)).map(|(touch, _)| *touch);
        let mut touches = Vec::from_iter(BTreeSet::from_iter(touches).into_iter().skip(1));
        touches.drain(
            (MOST_PLACES / 2).min(touches.len())
                ..touches.len().saturating_sub(MOST_PLACES / 2).max((MOST_PLACES / 2).min(touches.len())),
        );
        touches.into_iter().map(Some)
    };
    let beside = |theirs, ours| Answer::Beside { test: other.name.to_owned(), theirs, ours };
    places(own)
        .map(|ours| beside(None, ours))
        .chain(places(theirs).map(|theirs| beside(theirs, None)))
        .collect()
}
