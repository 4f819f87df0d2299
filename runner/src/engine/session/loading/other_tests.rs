//! Puts into the plan of each test of a module the other tests that could disturb it.

use super::costs::{Costs, NEGLIGIBLE};
use super::pace::{Alone, Pace, is_exposed, survives_panics};
use super::slow_tests::SlowTests;
use crate::engine::{Plan, Suspects, TestAccesses, TimedRun, find_suspects, pair_tests};
use crate::wasm::{Entry, HostError, Sandbox, Test};
use ndwasm_model::Factor;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::time::Duration;

/// The tests that run as a whole suite take at most this much counted work together, so that two runs of each stay well
/// within the timeout. The slowest are left out.
const SUITE_WORK: Duration = Duration::from_secs(2);

/// One test of the module.
pub struct Member<'a> {
    pub sandbox: &'a Sandbox,
    pub test: &'a Test,
    pub is_selected: bool,
    pub plan: &'a mut Plan,
    /// These get what its run alone has shown, and that run if it is worth keeping.
    pub pace: &'a mut Pace,
    pub baseline: &'a mut Option<Box<TimedRun>>,
}

/// Runs each test once, to tell each which of the others could disturb it. If some are slow, it gives what is needed to
/// do the same for those later.
pub fn find_other_tests<'a>(all: impl Iterator<Item = Member<'a>>) -> Result<Option<SlowTests>, HostError> {
    let is_direct = |it: &Member| it.test.ignored.is_none() && matches!(it.test.entry, Entry::Direct { .. });
    let mut members = Vec::from_iter(all.filter(is_direct));
    let has_several = members.len() > 1;
    members.iter_mut().for_each(|it| it.plan.has_other_tests = has_several);
    if !has_several || !members.iter().any(|it| it.is_selected && it.plan.factors.contains(Factor::Order)) {
        return Ok(None);
    }
    let runs = members.par_iter_mut().with_max_len(1).map(|member| {
        let mut alone = Alone::run_if_quick(member.sandbox, member.test)?;
        *member.pace = alone.as_ref().map_or(Pace::Slow, |alone| Pace::Takes(alone.work));
        *member.baseline = alone.as_mut().and_then(|alone| alone.baseline.take());
        Ok(alone)
    });
    let runs: Vec<_> = runs.collect::<Result<_, HostError>>()?;
    let for_later = runs.iter().any(Option::is_none).then(|| runs.clone());
    // A slow test counts here as one that does not pass, and so is no partner.
    let (accesses, work): (Vec<_>, Vec<_>) =
        runs.into_iter().map(Option::unwrap_or_default).map(|alone| (alone.accesses, alone.work)).unzip();
    let features = &members[0].sandbox.guest().features;
    let pairs = pair_tests(&accesses, features.threads, features.beside);
    let suspects = suspects(&members, &accesses, &work)?;
    let slow_tests = for_later.map(|runs| SlowTests {
        members: members
            .iter()
            .zip(runs)
            .map(|(it, alone)| (it.sandbox.clone(), it.test.clone(), alone))
            .collect(),
        has_suite: suspects.is_some(),
    });

    let (costs, mut suspects) = (
        Costs(members.iter().map(|it| it.test.name.clone()).zip(work).collect()),
        suspects.unwrap_or_default(),
    );
    for (index, (Member { plan, .. }, mut other_tests)) in members.into_iter().zip(pairs).enumerate() {
        plan.lacks_other_tests =
            costs.keep_affordable(&mut other_tests, plan) || suspects.left_out.contains(&index);
        plan.scope.other_tests = suspects.worlds.remove(&index).into_iter().chain(other_tests).collect();
    }
    Ok(slow_tests)
}

/// The members that fail when the whole suite runs, by their places among all members. `None` if no such run is needed.
fn suspects(
    members: &[Member],
    accesses: &[TestAccesses],
    work: &[Duration],
) -> Result<Option<Suspects>, HostError> {
    // One test's override must not turn this off for all.
    let Member { sandbox, plan, .. } =
        members.iter().find(|it| it.plan.runs != Some(1)).unwrap_or(&members[0]);
    let leaves_traces = |it: &TestAccesses| {
        it.returns && (it.access_set.changed.is_some() || !it.access_set.writes.is_empty())
    };
    if !survives_panics(sandbox) || plan.runs == Some(1) || !accesses.iter().any(leaves_traces) {
        return Ok(None);
    }
    let mut passing = Vec::from_iter((0..members.len()).filter(|index| accesses[*index].returns));
    passing.sort_by_key(|index| work[*index]);
    let mut spent = Duration::ZERO;
    let (mut suite, too_slow): (Vec<_>, Vec<_>) = passing.into_iter().partition(|index| {
        spent += work[*index];
        spent <= SUITE_WORK && (plan.runs.is_some() || work[*index] <= plan.budget.max(NEGLIGIBLE))
    });
    suite.sort_unstable();
    let tests = Vec::from_iter(suite.iter().map(|index| members[*index].test));
    let Suspects { worlds, left_out } = find_suspects(sandbox, &tests, plan.seed)?;
    let mut left_out = BTreeSet::from_iter(left_out.into_iter().map(|place| suite[place]));
    left_out.extend(too_slow.into_iter().filter(|index| is_exposed(sandbox, &accesses[*index])));
    Ok(Some(Suspects {
        worlds: worlds.into_iter().map(|(place, world)| (suite[place], world)).collect(),
        left_out,
    }))
}
