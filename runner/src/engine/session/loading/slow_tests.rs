//! Pairs a module's tests with its slow ones. That is done last, so that the others need not wait for a slow run.

use super::pace::{Alone, is_exposed};
use crate::engine::{Plan, TimedRun, pair_tests};
use crate::wasm::{HostError, Sandbox, Test};
use ndwasm_model::factors::order::Answer;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::time::Duration;

/// A test that takes longer than another's whole budget is tried with that only if this many budgets pay for trying it
/// with all. Otherwise one stress test in a module would be run again for each of the others.
const SLOW_PARTNER_BUDGETS: u32 = 30;
/// A test with no more counted work than this is a partner under any budget.
pub(super) const NEGLIGIBLE: Duration = Duration::from_millis(5);

/// The counted work of each test of a module, by its name.
pub(super) struct Costs(pub BTreeMap<String, Duration>);

impl Costs {
    /// Leaves out the worlds whose other tests cost too much for `plan`, and gives whether there were any.
    pub(super) fn keep_affordable(&self, worlds: &mut Vec<Answer>, plan: &Plan) -> bool {
        let (wanted, budgets) = (worlds.len(), (SLOW_PARTNER_BUDGETS / self.0.len() as u32).max(1));
        let most = plan.budget.saturating_mul(budgets).max(NEGLIGIBLE);
        worlds.retain(|world| plan.runs.is_some() || world.tests().iter().all(|name| self.0[name] <= most));
        worlds.len() < wanted
    }
}

/// All tests of a module that has some slow ones.
pub struct SlowTests {
    /// Each with what it did alone, unless it is slow.
    pub(super) members: Vec<(Sandbox, Test, Option<Alone>)>,
    /// Whether the others have run as a whole suite.
    pub(super) has_suite: bool,
}

/// The pairs of such a module, once its slow tests have run.
pub struct LatePairs {
    by_name: BTreeMap<String, Paired>,
    costs: Costs,
    has_suite: bool,
}

struct Paired {
    is_slow: bool,
    is_exposed: bool,
    baseline: Option<Box<TimedRun>>,
    worlds: Vec<Answer>,
}

/// What the slow tests change for one test of their module.
pub enum Revision {
    Nothing,
    /// One could disturb it, and costs too much to try.
    LacksOtherTests,
    /// It is to be checked with this plan. A slow test comes with its baseline, if that was kept.
    Check(Box<Plan>, Option<Box<TimedRun>>),
}

impl SlowTests {
    pub fn run(&self) -> Result<LatePairs, HostError> {
        let all = self.members.par_iter().with_max_len(1);
        let all =
            all.map(|(sandbox, test, alone)| alone.clone().map_or_else(|| Alone::run(sandbox, test), Ok));
        let all: Vec<_> = all.collect::<Result<_, _>>()?;
        let costs = Costs(all.iter().map(|it| (it.accesses.name.clone(), it.work)).collect());
        let (accesses, baselines): (Vec<_>, Vec<_>) =
            all.into_iter().map(|it| (it.accesses, it.baseline)).unzip();
        let features = &self.members[0].0.guest().features;
        let pairs = pair_tests(&accesses, features.threads, features.beside);
        let paired = self.members.iter().zip(accesses).zip(baselines.into_iter().zip(pairs));
        let by_name = paired.map(|(((sandbox, _, quick), accesses), (baseline, worlds))| {
            let is_exposed = is_exposed(sandbox, &accesses);
            (accesses.name, Paired { is_slow: quick.is_none(), is_exposed, baseline, worlds })
        });
        Ok(LatePairs { by_name: by_name.collect(), costs, has_suite: self.has_suite })
    }
}

impl LatePairs {
    /// `plan` is the test's from when only the quick tests had run.
    pub fn revise(&self, test: &Test, plan: &Plan) -> Revision {
        let Some(Paired { is_slow, is_exposed, baseline, worlds }) = self.by_name.get(&test.name) else {
            return Revision::Nothing;
        };
        let (mut plan, mut worlds) = (plan.clone(), worlds.clone());
        if *is_slow {
            plan.lacks_other_tests =
                self.costs.keep_affordable(&mut worlds, &plan) || (self.has_suite && *is_exposed);
            plan.scope.other_tests = worlds;
            return Revision::Check(Box::new(plan), baseline.clone());
        }
        worlds.retain(|world| world.tests().iter().any(|name| self.by_name[name].is_slow));
        let lacks_some = self.costs.keep_affordable(&mut worlds, &plan);
        if worlds.is_empty() {
            return if lacks_some { Revision::LacksOtherTests } else { Revision::Nothing };
        }
        plan.lacks_other_tests |= lacks_some;
        plan.scope.other_tests.splice(..0, worlds);
        Revision::Check(Box::new(plan), None)
    }
}
