//! Finds the tests that fail after many others, by running a whole suite in one instance.
//!
//! Pairs miss a test that takes several others to fail, and one whose read cannot be seen. Here the suite runs twice in
//! a row, in a few orders. So each test comes after all others, at the cost of a few runs of each.

use crate::wasm::{HostError, Outcome, Recorders, Refusal, Sandbox, Test};
use ndwasm_model::factors::order::Answer;
use ndwasm_model::{Deviation, Patience, World, scramble};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// The lists of earlier tests together are at most this many times as long as the suite. Each is reduced on its own, so
/// this keeps the cost linear where one polluter has thousands of victims.
const MOST_LISTS: usize = 64;
/// A test can end the whole run, as by a hang. The order then starts again without that test, at most this often.
const MOST_RESTARTS: usize = 8;

/// The tests that failed after others, each by its place in the suite.
#[derive(Default)]
pub struct Suspects {
    /// The world to check each in. It may well pass there, as one does that only cannot run twice.
    pub worlds: BTreeMap<usize, Answer>,
    /// Those that have no such world, or were never reached.
    pub left_out: BTreeSet<usize>,
}

/// What one run of a list of tests has shown.
struct SuiteRun {
    order: Vec<usize>,
    /// The places in `order` of those that failed.
    failures: Vec<usize>,
}

/// Each of `tests` passes alone.
pub fn find_suspects(sandbox: &Sandbox, tests: &[&Test], seed: u64) -> Result<Suspects, HostError> {
    let forwards = Vec::from_iter(0..tests.len());
    let (backwards, mut shuffled) = (forwards.iter().rev().copied().collect(), forwards.clone());
    shuffled.sort_by_key(|index| scramble(scramble(seed) ^ *index as u64));
    let orders =
        [forwards, backwards, shuffled].into_par_iter().map(|it| run_in_order(sandbox, tests, it.repeat(2)));
    let (runs, unreached): (Vec<_>, Vec<_>) = orders.collect::<Result<_, _>>()?;

    // A failure in a test's first run is the likelier to be real, and has the shorter list.
    let mut failures = Vec::from_iter(
        runs.iter().flatten().flat_map(|run| run.failures.iter().map(|place| (place, &run.order[..=*place]))),
    );
    failures.sort_by_key(|(place, _)| **place);
    let (mut suspects, mut room) = (Suspects::default(), MOST_LISTS * tests.len());
    for (own, earlier) in failures.into_iter().filter_map(|(_, run)| run.split_last()) {
        if suspects.worlds.contains_key(own) || earlier.iter().all(|other| other == own) {
            continue;
        }
        let Some(left) = room.checked_sub(earlier.len().min(tests.len())) else {
            suspects.left_out.insert(*own);
            continue;
        };
        // The last runs of all the others, and none of its own.
        let latest = &earlier[earlier.len().saturating_sub(tests.len())..];
        let names = latest.iter().filter(|other| *other != own).map(|other| tests[*other].name.clone());
        suspects.worlds.insert(*own, Answer::AfterAll(names.collect()));
        room = left;
    }
    suspects.left_out.extend(unreached.into_iter().flatten());
    suspects.left_out.retain(|test| !suspects.worlds.contains_key(test));
    Ok(suspects)
}

/// Also gives the tests that no run has reached.
fn run_in_order(
    sandbox: &Sandbox,
    tests: &[&Test],
    mut order: Vec<usize>,
) -> Result<(Vec<SuiteRun>, Vec<usize>), HostError> {
    let (mut runs, mut unreached) = (Vec::new(), Vec::new());
    while let Some((last, earlier)) = order.split_last().filter(|_| runs.len() <= MOST_RESTARTS) {
        let earlier = Answer::AfterAll(earlier.iter().map(|other| tests[*other].name.clone()).collect());
        let world = World::from_iter([Deviation::throughout(earlier), Deviation::from(Patience::LEAST)]);
        let run = sandbox.run(tests[*last], world, Recorders::default())?;
        let ended_at = run.sequence.begun.clamp(1, order.len()) - 1;
        let has_failed = matches!(run.outcome, Outcome::Fail(_) | Outcome::Unsupported(Refusal::OtherTest));
        let failures = run.sequence.failed.into_iter().filter(|place| *place < order.len());
        runs.push(SuiteRun {
            order: order.clone(),
            failures: failures.chain(has_failed.then_some(ended_at)).collect(),
        });
        unreached = order[ended_at + 1..].to_vec();
        if unreached.is_empty() {
            break;
        }
        let culprit = order[ended_at];
        order.retain(|test| *test != culprit);
    }
    Ok((runs, unreached))
}
