//! `check`: varies all factors together, and explains the first world that disagrees.

use super::context::{Plan, TestContext};
use super::sampling::{Budget, Covered, LEAST_WORLDS, MOST_WORLDS, SampleRequest, SampleResult, Stride};
use super::subject::Subject;
use crate::engine::finding::{Finding, Sensitivity};
use crate::wasm::{HostError, Outcome};
use ndwasm_model::FactorSet;

pub fn check(subject: &dyn Subject, plan: &Plan) -> Result<Finding, HostError> {
    Ok(check_part(subject, plan, None)?.0)
}

/// The same over one stride of the worlds. Without a [`Covered`], the finding is that of all worlds.
pub fn check_part(
    subject: &dyn Subject,
    plan: &Plan,
    stride: Option<Stride>,
) -> Result<(Finding, Option<Covered>), HostError> {
    let context = TestContext::begin(subject, plan)?;
    if let Some(finding) = context.settled() {
        return Ok((finding, None));
    }
    let sample = SampleRequest { factors: plan.factors, budget: context.budget(), stop_at: &|_| true };
    let saved = context.try_saved_worlds()?;
    let mut result = match (saved.found.into_iter().next(), saved.stopped) {
        (Some(found), _) => SampleResult::from(found),
        (None, stopped @ Some(_)) => SampleResult { runs: 1, stopped, ..SampleResult::default() },
        (None, None) => context.sample_part(&sample, stride)?,
    };
    let covered = result.covered.take();
    Ok((Finding { stale_worlds: saved.stale, ..context.conclude(result)? }, covered))
}

/// Whether the baseline or a world of the plan passes. If one does, a refusal excuses no failure.
pub fn some_world_passes(subject: &dyn Subject, plan: &Plan) -> Result<bool, HostError> {
    let context = TestContext::begin(subject, plan)?;
    if !matches!(context.baseline.outcome, Outcome::Fail(_)) {
        return Ok(context.baseline.outcome == Outcome::Pass);
    }
    let sample = SampleRequest { factors: plan.factors, budget: context.budget(), stop_at: &|_| true };
    Ok(context.sample(&sample)?.disagreed > 0)
}

impl TestContext<'_> {
    /// The finding of a sample that ended at its first disagreement.
    pub fn conclude(&self, mut result: SampleResult) -> Result<Finding, HostError> {
        let cause = result.found.pop().map(|(world, disagreement)| self.explain(world, &disagreement));
        let causes = Vec::from_iter(cause.transpose()?.flatten());

        let ended_early = !causes.is_empty() || result.stopped.is_some();
        let mut finding = self.finding(causes, result);
        // The worlds that could have called a factor stable were never tried.
        finding.factors.retain(|_, sensitivity| !ended_early || *sensitivity != Sensitivity::Stable);
        Ok(finding)
    }

    /// The varied factors in which the baseline made a choice. A lone factor need only reach it.
    pub fn at_stake(&self) -> FactorSet {
        let (plan, profile) = (self.plan, &self.baseline.profile);
        let reached =
            if plan.factors.len() == 1 { profile.touched(&plan.scope) } else { profile.chosen(&plan.scope) };
        plan.factors.iter().filter(|factor| reached.contains(*factor)).collect()
    }

    /// All the worlds that the test may have after its baseline.
    pub fn budget(&self) -> Budget {
        let most = self.plan.runs.unwrap_or(MOST_WORLDS).saturating_sub(1);
        match self.plan.runs {
            Some(_) if !self.at_stake().is_empty() => Budget::Exactly(most),
            _ => Budget::Within { least: LEAST_WORLDS - 1, most, work: self.plan.budget },
        }
    }
}
