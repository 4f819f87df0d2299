//! `check`: varies all factors together, and explains the first world that disagrees.

use super::context::{Plan, TestContext};
use super::sampling::progress::{Covered, SampleResult, Sampling, Stride};
use super::sampling::{Reached, SampleRequest};
use super::subject::Subject;
use crate::engine::finding::Finding;
use crate::wasm::{HostError, Outcome};
use std::time::Duration;

/// Where one turn has taken the analysis of a test.
pub enum TurnResult {
    /// Without [`Covered`], the finding is that of all worlds and not of a stride.
    Done(Box<Finding>, Option<Covered>),
    Paused(Box<Paused>),
}

/// A check that has had its first few worlds.
pub struct Paused {
    sampling: Sampling,
    stale_worlds: usize,
}

impl From<Finding> for TurnResult {
    fn from(finding: Finding) -> TurnResult {
        TurnResult::Done(Box::new(finding), None)
    }
}

impl Paused {
    /// The real time that the rest is likely to take on one core.
    pub fn time_left(&self) -> Duration {
        self.sampling.left_of(self.sampling.result.spent)
    }
}

pub fn check(subject: &dyn Subject, plan: &Plan) -> Result<Finding, HostError> {
    let mut paused = None;
    loop {
        match check_in_turns(subject, plan, None, paused)? {
            TurnResult::Done(finding, _) => return Ok(*finding),
            TurnResult::Paused(now) => paused = Some(now),
        }
    }
}

/// Takes one of the two turns of a check: the first, or the one that goes on from `paused` to the end.
pub fn check_in_turns(
    subject: &dyn Subject,
    plan: &Plan,
    stride: Option<Stride>,
    paused: Option<Box<Paused>>,
) -> Result<TurnResult, HostError> {
    let context = TestContext::begin(subject, plan)?;
    if let Some(finding) = context.settled() {
        return Ok(finding.into());
    }
    let conclude = |mut result: SampleResult, stale_worlds| {
        let covered = result.covered.take();
        Ok(TurnResult::Done(Box::new(Finding { stale_worlds, ..context.conclude(result)? }), covered))
    };
    let request = SampleRequest { factors: plan.factors, budget: context.budget(), stop_at: &|_| true };
    let is_first_turn = paused.is_none();
    let mut paused = match paused {
        Some(paused) => paused,
        None => {
            let saved = context.try_saved_worlds()?;
            match (saved.found.into_iter().next(), saved.stopped) {
                (Some(found), _) => return conclude(found.into(), saved.stale),
                (None, stopped @ Some(_)) => {
                    return conclude(
                        SampleResult { runs: 1, stopped, ..SampleResult::default() },
                        saved.stale,
                    );
                }
                (None, None) => Box::new(Paused {
                    sampling: context.begin_sample(&request, stride),
                    stale_worlds: saved.stale,
                }),
            }
        }
    };
    match context.go_on(&request, &mut paused.sampling, is_first_turn)? {
        Reached::Pause => Ok(TurnResult::Paused(paused)),
        Reached::End => conclude(paused.sampling.result, paused.stale_worlds),
    }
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
