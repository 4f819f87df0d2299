//! Puts into the plan of each test of a module the other tests that could disturb it.

use crate::engine::{Plan, Sandboxed, Suspects, TestAccesses, TimedRun, find_suspects, pair_tests};
use crate::wasm::{Entry, HostError, Outcome, Recorders, Sandbox, ShouldPanic, SystemInterface, Test};
use ndwasm_model::Factor;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::time::Duration;

/// The baseline that pairing runs is kept for the test's check if it took this much work. A shorter one is cheap
/// to repeat.
const SLOW: Duration = Duration::from_millis(5);
/// It is kept only with fewer bytes of output and observed values than this, since all of a module's are held at once.
const MOST_KEPT: usize = 4 << 10;
/// A test that takes longer than another's whole budget is tried with that only if this many budgets pay for trying it
/// with all. Otherwise one stress test in a module would be run again for each of the others.
const SLOW_PARTNER_BUDGETS: u32 = 30;
/// The tests that run as a whole suite take at most this much counted work together, so that two runs of each stay well
/// within the timeout. The slowest are left out.
const SUITE_WORK: Duration = Duration::from_secs(2);

/// Only tests with no more counted work than this run many at once, so that such a world takes a small part of a budget.
const MOST_WORK_AMONG_MANY: Duration = Duration::from_millis(20);

/// One test of the module.
pub struct Member<'a> {
    pub sandbox: &'a Sandbox,
    pub test: &'a Test,
    pub is_selected: bool,
    pub plan: &'a mut Plan,
    /// Gets its run alone, if that is too slow to repeat.
    pub baseline: &'a mut Option<Box<TimedRun>>,
}

/// Runs each test once, to tell each which of the others could disturb it.
pub fn find_other_tests<'a>(all: impl Iterator<Item = Member<'a>>) -> Result<(), HostError> {
    let is_direct = |it: &Member| it.test.ignored.is_none() && matches!(it.test.entry, Entry::Direct { .. });
    let mut members = Vec::from_iter(all.filter(is_direct));
    let has_several = members.len() > 1;
    members.iter_mut().for_each(|it| it.plan.has_other_tests = has_several);
    if !has_several || !members.iter().any(|it| it.is_selected && it.plan.factors.contains(Factor::Order)) {
        return Ok(());
    }
    let alone = members.par_iter_mut().with_max_len(1).map(run_alone);
    let (accesses, work): (Vec<_>, Vec<_>) = alone.collect::<Result<_, _>>()?;
    let features = &members[0].sandbox.guest().features;
    let pairs = pair_tests(&accesses, features.threads, features.beside);
    let mut suspects = suspects(&members, &accesses, &work)?;

    let work: BTreeMap<_, _> = accesses.iter().map(|it| it.name).zip(work).collect();
    let few = (SLOW_PARTNER_BUDGETS / members.len() as u32).max(1);
    for (index, (Member { plan, .. }, mut other_tests)) in members.into_iter().zip(pairs).enumerate() {
        let (wanted, most) = (other_tests.len(), plan.budget.saturating_mul(few).max(SLOW));
        if plan.runs.is_none() {
            other_tests.retain(|other| other.tests().iter().all(|name| work[name.as_str()] <= most));
        }
        plan.lacks_other_tests = other_tests.len() < wanted || suspects.left_out.contains(&index);
        plan.scope.other_tests = suspects.worlds.remove(&index).into_iter().chain(other_tests).collect();
    }
    Ok(())
}

/// Only on the Linux target does a run go on after a test has panicked.
fn survives_panics(sandbox: &Sandbox) -> bool {
    sandbox.guest().features.system == SystemInterface::Linux
}

/// Runs a test by itself to see what it touches, and how much work it takes.
fn run_alone<'a>(member: &mut Member<'a>) -> Result<(TestAccesses<'a>, Duration), HostError> {
    let Member { sandbox, test, .. } = *member;
    let subject = Sandboxed::impatient(sandbox.clone(), test);
    let mut timed = subject.timed_baseline(Recorders { access_set: true, ..Recorders::default() })?;
    let run = &mut timed.run;
    let returns = run.outcome == Outcome::Pass
        && (survives_panics(sandbox)
            || matches!(test.entry, Entry::Direct { should_panic: ShouldPanic::No, .. }));
    let can_be_one_of_many = survives_panics(sandbox) && run.work <= MOST_WORK_AMONG_MANY;
    let accesses = TestAccesses {
        name: &test.name,
        access_set: std::mem::take(&mut run.access_set),
        returns,
        can_be_one_of_many,
    };
    let (work, size) = (run.work, run.stdout.len() + run.stderr.len() + run.observed.len());
    *member.baseline = (work >= SLOW && size < MOST_KEPT && run.changes.is_empty()).then(|| Box::new(timed));
    Ok((accesses, work))
}

/// The members that fail when the whole suite runs, by their places among all members.
fn suspects(members: &[Member], accesses: &[TestAccesses], work: &[Duration]) -> Result<Suspects, HostError> {
    let Member { sandbox, plan, .. } = &members[0];
    let leaves_traces = |it: &TestAccesses| {
        it.returns && (it.access_set.changed.is_some() || !it.access_set.writes.is_empty())
    };
    if !survives_panics(sandbox) || plan.runs == Some(1) || !accesses.iter().any(leaves_traces) {
        return Ok(Suspects::default());
    }
    let is_quick = |index: &usize| plan.runs.is_some() || work[*index] <= plan.budget.max(SLOW);
    let mut suite =
        Vec::from_iter((0..members.len()).filter(|index| accesses[*index].returns).filter(is_quick));
    suite.sort_by_key(|index| work[*index]);
    let mut spent = Duration::ZERO;
    suite.retain(|index| {
        spent += work[*index];
        spent <= SUITE_WORK
    });
    suite.sort_unstable();
    let tests = Vec::from_iter(suite.iter().map(|index| members[*index].test));
    let Suspects { worlds, left_out } = find_suspects(sandbox, &tests, plan.seed)?;
    Ok(Suspects {
        worlds: worlds.into_iter().map(|(place, world)| (suite[place], world)).collect(),
        left_out: left_out.into_iter().map(|place| suite[place]).collect(),
    })
}
