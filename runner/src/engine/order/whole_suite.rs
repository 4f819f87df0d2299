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
/// A test can end the whole run, as by a hang. The rest then run in a new instance, at most this often for one order.
const MOST_RESTARTS: usize = 8;

/// The tests that failed after others, each by its place in the suite.
#[derive(Default)]
pub struct Suspects {
    /// The world to check each in. It may well pass there, as one does that only cannot run twice.
    pub worlds: BTreeMap<usize, Answer>,
    /// Those that have no such world, or were never reached.
    pub left_out: BTreeSet<usize>,
}

/// What one order has shown.
#[derive(Default)]
struct Pass {
    order: Vec<usize>,
    /// For each failure, the part of `order` from the start of its instance up to it.
    failures: Vec<std::ops::RangeInclusive<usize>>,
    reached: usize,
}

/// Each of `tests` passes alone.
pub fn find_suspects(sandbox: &Sandbox, tests: &[&Test], seed: u64) -> Result<Suspects, HostError> {
    let forwards = Vec::from_iter(0..tests.len());
    let (backwards, mut shuffled) = (forwards.iter().rev().copied().collect(), forwards.clone());
    shuffled.sort_by_key(|index| scramble(scramble(seed) ^ *index as u64));
    let passes =
        [forwards, backwards, shuffled].into_par_iter().map(|it| run_in_order(sandbox, tests, it.repeat(2)));
    let passes: Vec<_> = passes.collect::<Result<_, _>>()?;

    // A failure in a test's first run is the likelier to be real, and has the shorter list.
    let mut failures = Vec::from_iter(
        passes.iter().flat_map(|pass| pass.failures.iter().map(|it| (it.end(), &pass.order[it.clone()]))),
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
    suspects.left_out.extend(passes.iter().flat_map(|pass| &pass.order[pass.reached..]));
    suspects.left_out.retain(|test| !suspects.worlds.contains_key(test));
    Ok(suspects)
}

fn run_in_order(sandbox: &Sandbox, tests: &[&Test], order: Vec<usize>) -> Result<Pass, HostError> {
    let mut pass = Pass::default();
    for _ in 0..=MOST_RESTARTS {
        let (start, Some((last, earlier))) = (pass.reached, order[pass.reached..].split_last()) else {
            break;
        };
        let earlier = Answer::AfterAll(earlier.iter().map(|other| tests[*other].name.clone()).collect());
        let world = World::from_iter([Deviation::throughout(earlier), Deviation::from(Patience::LEAST)]);
        let run = sandbox.run(tests[*last], world, Recorders::default())?;
        pass.reached = order.len().min(start + run.sequence.begun.max(1));
        pass.failures.extend(run.sequence.failed.iter().map(|place| start..=start + place));
        if matches!(run.outcome, Outcome::Fail(_) | Outcome::Unsupported(Refusal::OtherTest)) {
            pass.failures.push(start..=pass.reached - 1);
        }
    }
    pass.failures.retain(|failure| *failure.end() < order.len());
    Ok(Pass { order, ..pass })
}
