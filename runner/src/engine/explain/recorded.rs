//! Works on worlds that were not sampled: finds the cause in one, and removes what a recorded one does
//! not need.

use crate::engine::finding::Finding;
use crate::engine::sample::context::{Plan, TestContext};
use crate::engine::sample::sampling::progress::SampleResult;
use crate::engine::sample::subject::Subject;
use crate::reduce::Reducer;
use crate::wasm::{HostError, Outcome, Recorders, Run};
use ndwasm_model::factors::env;
use ndwasm_model::{Deviation, World};
use std::time::Duration;

/// How long the search for unneeded environment variables may take while the user waits for `record`. If
/// time runs out, the recording is still correct, and only holds more variables.
const PRUNING_TIME: Duration = Duration::from_secs(20);

/// The cause in `world`. `None` if its run agrees with the baseline's.
pub fn explain_world(
    subject: &dyn Subject,
    plan: &Plan,
    world: &World,
) -> Result<Option<Finding>, HostError> {
    let context = TestContext::begin(subject, plan)?;
    if let Some(finding) = context.settled() {
        return Ok(Some(finding));
    }
    let run = context.run_varied(world)?;
    let result = match context.confirmed_disagreement(&run)? {
        Some(disagreement) => SampleResult::from((run.consumed, disagreement)),
        None if matches!(run.outcome, Outcome::Limit(_)) => {
            SampleResult { runs: 1, stopped: Some(context.incident(&run)), ..SampleResult::default() }
        }
        None => return Ok(None),
    };
    context.conclude(result).map(Some)
}

/// The world of `run`, without the environment variables that it saw only in a list and that do not
/// change its digest. They may be secrets, and a recording gets shared.
pub fn without_needless(subject: &dyn Subject, run: &Run) -> World {
    let is_only_listed = |deviation: &Deviation| env::was_only_listed(&run.profile, deviation);
    let (only_listed, needed): (Vec<_>, Vec<_>) =
        run.consumed.deviations.iter().cloned().partition(is_only_listed);
    let (with, digest) =
        (|kept: &[Deviation]| needed.iter().chain(kept).cloned().collect::<World>(), run.digest());
    let mut repeats = |kept: &Vec<Deviation>| {
        subject.run(with(kept), Recorders::default()).is_ok_and(|again| again.digest() == digest)
    };
    // A run that hit a limit may stop elsewhere each time, so digests cannot be compared. The listed
    // variables are then kept if the test's own code asked for the list.
    if matches!(run.outcome, Outcome::Limit(_)) {
        return with(if run.profile.count(env::ORDER) > 0 { &only_listed } else { &[] });
    }
    if only_listed.is_empty() || repeats(&Vec::new()) {
        return with(&[]);
    }
    with(&Reducer::single_items(&only_listed).jobs(1).budget(PRUNING_TIME).run(&mut repeats).value)
}
