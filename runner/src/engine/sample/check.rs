//! `check`: varies all factors together, and explains the first world that disagrees.

use super::context::{Plan, TestContext};
use super::sampling::{Covered, SampleRequest, SampleResult, Stride};
use super::subject::Subject;
use crate::engine::finding::Finding;
use crate::wasm::{HostError, Outcome};

pub fn check(subject: &dyn Subject, plan: &Plan) -> Result<Finding, HostError> {
    Ok(check_part(subject, plan, None)?.0)
}

/// Like [`check`], for one shard's stride of the worlds. If no [`Covered`] is returned, the worlds could
/// not be split, and the finding is that of all of them.
pub fn check_part(
    subject: &dyn Subject,
    plan: &Plan,
    stride: Option<Stride>,
) -> Result<(Finding, Option<Covered>), HostError> {
    let context = TestContext::begin(subject, plan)?;
    if let Some(finding) = context.settled() {
        return Ok((finding, None));
    }
    let request = SampleRequest { factors: plan.factors, budget: context.budget(), stop_at: &|_| true };
    let saved = context.try_saved_worlds()?;
    let mut result = match (saved.found.into_iter().next(), saved.stopped) {
        (Some(found), _) => SampleResult::from(found),
        (None, stopped @ Some(_)) => SampleResult { runs: 1, stopped, ..SampleResult::default() },
        (None, None) => context.sample_part(&request, stride)?,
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
    let request = SampleRequest { factors: plan.factors, budget: context.budget(), stop_at: &|_| true };
    Ok(context.sample(&request)?.disagreed > 0)
}
