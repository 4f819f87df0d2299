//! Chooses which other tests each test is tried after, and beside.
//!
//! Trying every pair would cost the square of the number of tests. So each test runs once alone, to
//! see what it reads and writes, and is paired with a bounded number of those that write what it uses.

use crate::wasm::{AccessSet, Resource};
use ndwasm_model::factors::order::Answer;
use std::collections::{BTreeMap, BTreeSet};

/// A test is tried after at most this many tests that write what it uses. This keeps the cost of a large
/// suite linear, and still tries every such pair in a small one.
const MOST_BEFORE: usize = 64;
/// It is tried beside fewer, since each of those takes several worlds.
const MOST_BESIDE: usize = 6;
/// It is also tried beside up to this many at once, as `cargo test` runs them on a machine with that many cores.
const MOST_AT_ONCE: usize = 15;
/// At how many of its touches each of two tests is interrupted by the other: the first and the last few.
const MOST_SWITCH_POINTS: usize = 4;
/// Only atomic reads of a static are visible. For plain reads, a test is also tried after this many tests
/// that each change the statics in another way. Every test pays for these guesses, so they are few.
const MOST_GUESSED: usize = 6;
/// In a module without atomics no read is visible, so guesses are all there is.
const MOST_GUESSED_WITHOUT_ATOMICS: usize = 24;

/// One test, as it ran alone.
#[derive(Clone, Default)]
pub struct TestAccesses {
    pub name: String,
    pub access_set: AccessSet,
    /// Whether it passes in such a way that another test could follow it.
    pub returns: bool,
    /// Whether it can be one of many that run beside a test at once.
    pub can_be_one_of_many: bool,
}

/// Orders `tests` as one of each kind, then a second of each, and so on, with the rarest kinds first.
/// Also returns the number of kinds.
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
    let changing_statics = usable().filter(|index| tests[*index].access_set.changed.is_some());
    // Two statics can lie in one region of memory, so tests count as alike only if they leave the same
    // values too.
    let (mut distinct, states) = by_rarity(changing_statics, |index| tests[index].access_set.changed);
    distinct.truncate(if has_atomics { states } else { distinct.len() });
    let (mut guessed, _) =
        by_rarity(distinct.into_iter(), |index| tests[index].access_set.changed.map(|(places, _)| places));
    let most_guessed = if has_atomics { MOST_GUESSED } else { MOST_GUESSED_WITHOUT_ATOMICS };

    // A test that is seen to write something is paired by that already.
    guessed.sort_by_key(|index| !tests[*index].access_set.writes.is_empty());
    guessed.truncate(most_guessed + 1);

    let for_test = |(own, test): (usize, &TestAccesses)| {
        let used: BTreeSet<_> = test.access_set.uses.iter().map(|(_, key)| key).collect();
        let mut lists: Vec<_> = used.iter().filter_map(|key| writers.get(key)).collect();
        lists.sort_by_key(|list| list.len());
        let mut seen = BTreeSet::from([own]);
        let in_turn = (0..=MOST_BEFORE).flat_map(|turn| lists.iter().filter_map(move |list| list.get(turn)));
        let conflicting: Vec<_> = in_turn.filter(|other| seen.insert(**other)).take(MOST_BEFORE).collect();
        let before = conflicting.iter().copied().chain(guessed.iter().filter(|other| seen.insert(**other)));
        let mut answers: Vec<_> = before.map(|other| Answer::After(tests[*other].name.clone())).collect();
        let beside = conflicting.iter().take(if can_run_beside { MOST_BESIDE } else { 0 });
        answers.extend(beside.flat_map(|other| interleavings(&test.access_set, &tests[**other])));
        answers.extend(beside_many(&test.access_set, conflicting.iter().map(|other| &tests[**other])));
        answers
    };
    tests.iter().enumerate().map(for_test).collect()
}

/// What one test uses and another writes.
fn contested(own: &AccessSet, theirs: &AccessSet) -> BTreeSet<u64> {
    own.uses.iter().map(|(_, key)| *key).filter(|key| theirs.writes.contains(key)).collect()
}

/// A switch before a test's first touch is the same as running one test after the other, so that is left out.
fn later_touches(access_set: &AccessSet, contested: &BTreeSet<u64>) -> Vec<u32> {
    let touches = access_set.uses.iter().filter(|(_, key)| contested.contains(key)).map(|(touch, _)| *touch);
    BTreeSet::from_iter(touches).into_iter().skip(1).collect()
}

/// The world in which several other tests are halfway through when this one runs.
fn beside_many<'a>(own: &AccessSet, others: impl Iterator<Item = &'a TestAccesses>) -> Option<Answer> {
    let halfway = |other: &TestAccesses| {
        let touches = later_touches(&other.access_set, &contested(own, &other.access_set));
        Some((other.name.clone(), *touches.get(touches.len().checked_sub(1)? / 2)?))
    };
    let (tests, theirs): (Vec<_>, _) =
        others.filter(|other| other.can_be_one_of_many).filter_map(halfway).take(MOST_AT_ONCE).unzip();
    (tests.len() > 1).then_some(Answer::BesideAll { tests, theirs })
}

/// The worlds in which the other test runs whole in the middle of this one, or this one in the middle of
/// it.
fn interleavings(own: &AccessSet, other: &TestAccesses) -> Vec<Answer> {
    let (theirs, contested) = (&other.access_set, contested(own, &other.access_set));
    let places = |access_set: &AccessSet| {
        let mut touches = later_touches(access_set, &contested);
        let each_end = MOST_SWITCH_POINTS / 2;
        if touches.len() > MOST_SWITCH_POINTS {
            touches.drain(each_end..touches.len() - each_end);
        }
        touches.into_iter().map(Some)
    };
    let beside = |theirs, ours| Answer::Beside { test: other.name.clone(), theirs, ours };
    // A port or a file lock is held from its last use until a close, which names nothing.
    let last_named = theirs.uses.iter().rfind(|(_, key)| contested.contains(key) && Resource::is_named(*key));
    let while_held = last_named.map(|(touch, _)| touch + 1..theirs.last_call + 1).unwrap_or_default();
    let while_held = BTreeSet::from_iter(while_held.clone().take(2).chain(while_held.last()));
    places(own)
        .map(|ours| beside(None, ours))
        .chain(places(theirs).chain(while_held.into_iter().map(Some)).map(|theirs| beside(theirs, None)))
        .collect()
}
