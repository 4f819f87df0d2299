//! Pairs a module's tests with its slow ones. That is done last, so that the others need not wait for a slow run.

use super::costs::Costs;
use super::pace::{Alone, is_exposed};
use crate::engine::{Plan, TimedRun, pair_tests};
use crate::wasm::{HostError, Sandbox, Test};
use ndwasm_model::factors::order::Answer;
use rayon::prelude::*;
use std::collections::BTreeMap;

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
