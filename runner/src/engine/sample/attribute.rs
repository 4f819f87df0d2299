//! `attribute`: varies one factor at a time and then all together, and reports every cause that it finds.

use super::context::{Disagreement, Plan, TestContext};
use super::sampling::progress::SampleResult;
use super::sampling::{Budget, SampleRequest};
use super::subject::{Subject, own_frame};
use crate::engine::finding::{Cause, Finding, Rate};
use crate::wasm::HostError;
use ndwasm_model::{Factor, FactorSet, World};
use std::collections::{BTreeMap, BTreeSet};

/// Each cause costs a reduction, and a test with more than this many needs rewriting whatever the rest
/// are.
const MOST_CAUSES: usize = 8;

pub fn attribute(subject: &dyn Subject, plan: &Plan) -> Result<Finding, HostError> {
    let context = TestContext::begin(subject, plan)?;
    if let Some(finding) = context.settled() {
        return Ok(finding);
    }
    let rounds = rounds(&context);
    let mut known = KnownCauses::default();
    let saved = context.try_saved_worlds()?;
    for (world, disagreement) in saved.found {
        known.learn_from(&context, world, disagreement)?;
    }
    let chosen = context.baseline.profile.chosen(&plan.scope);
    let mut all =
        SampleResult { chosen, is_complete: true, stopped: saved.stopped, ..SampleResult::default() };
    let mut rates = BTreeMap::new();
    for (index, factors) in rounds.iter().copied().enumerate() {
        if all.stopped.is_some() {
            break;
        }
        let budget = budget_for_round(&context, factors, &all, rounds.len() - index);
        let mut result = context.sample(&SampleRequest { factors, budget, stop_at: &|_| false })?;
        if let [factor] = factors.iter().collect::<Vec<_>>()[..] {
            // The baseline is world zero of every round.
            rates.insert(factor, Rate { runs: 1 + result.runs, disagreed: result.disagreed });
        }
        for (world, disagreement) in std::mem::take(&mut result.found) {
            known.learn_from(&context, world, disagreement)?;
        }
        all.absorb(result);
    }
    Ok(Finding { rates: Some(rates), stale_worlds: saved.stale, ..context.finding(known.causes, all) })
}

/// The factors to vary in each round. First each factor that reaches the test, alone. Those that need the
/// fewest worlds come first, so that their unused budget goes to the rest. Then all together, if the test
/// makes a choice, since one factor's deviation can lead to another's choices.
fn rounds(context: &TestContext) -> Vec<FactorSet> {
    let worth = |factors: &FactorSet| context.worth(*factors, &context.baseline.profile);
    let is_at_stake = |factors: &FactorSet| factors.iter().any(|it| context.at_stake().contains(it));
    let singles = context.plan.factors.iter().map(FactorSet::only);
    let mut rounds: Vec<_> = singles.filter(|it| worth(it) > 0 || is_at_stake(it)).collect();
    rounds.sort_by_key(worth);
    if context.plan.factors.len() > 1 && !context.at_stake().is_empty() {
        rounds.push(context.plan.factors);
    }
    rounds
}

/// One round's even share of what remains of the test's budget, with `left` rounds to go.
fn budget_for_round(context: &TestContext, factors: FactorSet, used: &SampleResult, left: usize) -> Budget {
    let even = |all: u64| all.saturating_sub(used.runs).div_ceil(left as u64);
    match context.budget() {
        Budget::Exactly(all) if factors.without(context.at_stake()) == factors => {
            Budget::Exactly(even(all).min(context.worth(factors, &context.baseline.profile)))
        }
        Budget::Exactly(all) => Budget::Exactly(even(all)),
        Budget::Within { least, most, work } => {
            Budget::Within { least, most: even(most), work: work.saturating_sub(used.work) / left as u32 }
        }
    }
}

#[derive(Default)]
struct KnownCauses {
    causes: Vec<Cause>,
    disagreements: Vec<Disagreement>,
}

impl KnownCauses {
    /// Explains a world, unless the causes found so far already do.
    fn learn_from(
        &mut self,
        context: &TestContext,
        mut world: World,
        mut disagreement: Disagreement,
    ) -> Result<(), HostError> {
        if self.causes.len() >= MOST_CAUSES {
            return Ok(());
        }
        if self.disagreements.iter().any(|known| known.is_like(&disagreement)) {
            // One race shows in many schedules, and telling them apart would be slow. So once a race is
            // known, the schedule is removed to see whether something else disagrees too.
            if self.causes.iter().any(|cause| cause.world.factors().contains(Factor::Schedule)) {
                world.deviations.retain(|deviation| deviation.factor() != Factor::Schedule);
            }
            let rest = self.causes.iter().fold(world, |rest, cause| rest.minus(&cause.world));
            let run = context.run(rest)?;
            let Some(still) = context.confirmed_disagreement(&run)? else { return Ok(()) };
            (world, disagreement) = (run.consumed, still);
        }
        let cause = context.explain(world, &disagreement)?;
        self.disagreements.push(disagreement);
        let Some(cause) = cause else { return Ok(()) };
        if !self.causes.iter().any(|known| site_keys(known).is_subset(&site_keys(&cause))) {
            self.causes.push(cause);
        }
        Ok(())
    }
}

/// What a reader sees of a site. Two causes with the same keys would look the same in a report.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SiteKey<'a> {
    factor: Factor,
    resource: &'a str,
    line: Option<(&'a str, u32)>,
    /// Set only if the line is not known.
    function: Option<&'a str>,
}

/// The keys of all of a cause's sites.
fn site_keys(cause: &Cause) -> BTreeSet<SiteKey<'_>> {
    let site_keys = cause.sites.iter().map(|site| {
        let frame = own_frame(&site.stack);
        let line = frame.and_then(|it| it.place.as_ref()).map(|it| (it.file.as_str(), it.line));
        let function = frame.and_then(|it| it.function.as_deref()).filter(|_| line.is_none());
        SiteKey {
            factor: site.deviation.factor(),
            resource: site.deviation.answer.resource(),
            line,
            function,
        }
    });
    site_keys.collect()
}
