//! Finds the deviations that all worlds of one test get: its patience, and for a few tests another clock or more
//! scheduling points.

mod races;

use super::context::{Plan, TestContext};
use super::long_wait::end_of_long_wait;
use super::sampling::{Budget, LEAST_WORLDS, SampleRequest};
use super::subject::{Sandboxed, Subject};
use crate::engine::finding::{Effect, Finding};
use crate::wasm::{Failure, HostError, Outcome, Run};
use ndwasm_model::factors::{clock, schedule};
use ndwasm_model::{Deviation, Factor, Patience, World};
use races::racy_accesses;
use std::borrow::Cow;

const HANGS: Outcome = Outcome::Fail(Failure::Hang);

/// Runs the baseline of a subject that is [`Sandboxed::impatient`], and gives it the base that it needs.
pub fn with_base<'a>(mut subject: Sandboxed<'a>, plan: &Plan) -> Result<Sandboxed<'a>, HostError> {
    let mut baseline = subject.baseline()?;
    if baseline.run.outcome == HANGS {
        // Only a world that ends can tell a hang from a slow test. Without one, the timeout decides.
        let only_waits = end_of_long_wait(&subject, &baseline.run)?.is_some();
        subject.baseline = Some(Cow::Owned(baseline));
        let passing = if only_waits { None } else { passing_run(&subject, plan)? };
        let patience = passing.map(|run| Deviation::from(patience_after(&run)));
        subject = subject.upon(patience.into_iter().chain(subject.plain_statics()).collect())?;
        baseline = subject.baseline()?;
        if baseline.run.outcome == HANGS {
            return Ok(subject);
        }
    }
    // Normally computing takes no time, so that no other factor moves the clock, and a spinning loop takes ever more, so
    // that it soon ends. No real machine behaves like that. A test that fails only for this reason gets a clock that
    // follows its counted work.
    let mut base = World::BASELINE;
    if matches!(baseline.run.outcome, Outcome::Fail(_)) && baseline.run.profile.count(clock::PAUSE) > 0 {
        let computing = World::from_iter([Deviation::throughout(clock::Answer::Computing)]);
        let patient = World::from_iter([patience_after(&baseline.run).into()]).upon(&computing);
        let with_time = subject.upon(patient)?.baseline()?;
        if with_time.run.outcome == Outcome::Pass {
            (baseline, base) = (with_time, computing);
        }
    }
    base.deviations.push(patience_after(&baseline.run).into());
    base.deviations.extend(subject.plain_statics());
    let mut subject = Sandboxed { base, ..subject };
    match racy_accesses(&subject, &baseline.run, plan)? {
        Some(racy) => subject = subject.upon(World::from_iter([racy]).upon(&subject.base))?,
        None => subject.baseline = Some(Cow::Owned(baseline)),
    }
    Ok(subject)
}

/// What the tokens of a finding need of `base`. The rest would only make them longer.
pub fn needed_by(finding: &Finding, mut base: World) -> World {
    let is_hang = |effect| matches!(effect, &Effect::Fails(Failure::Hang) | &Effect::Passes(Failure::Hang));
    let has_hang = finding.causes.iter().any(|cause| is_hang(&cause.effect))
        || finding.incident.as_ref().is_some_and(|incident| incident.outcome == HANGS);
    let mut worlds =
        finding.causes.iter().map(|cause| &cause.world).chain(finding.incident.iter().map(|it| &it.world));
    let has_other_test = worlds.any(|world| world.factors().contains(Factor::Order));
    base.deviations.retain(|it| match it.question() {
        schedule::PATIENCE => has_hang,
        schedule::PLAIN_STATICS => has_other_test,
        _ => true,
    });
    base
}

fn patience_after(run: &Run) -> Patience {
    Patience::after(run.own_work, run.elapsed)
}

/// A run that passes, among the first few worlds of a test whose baseline does not. Each of the others takes a second.
fn passing_run(subject: &Sandboxed, plan: &Plan) -> Result<Option<Run>, HostError> {
    let context = TestContext::begin(subject, plan)?;
    let most = plan.runs.map_or(u64::MAX, |runs| runs.saturating_sub(1)).min(2 * LEAST_WORLDS);
    let budget = Budget::Exactly(if context.at_stake().is_empty() { 0 } else { most });
    let mut result = context.sample(&SampleRequest { factors: plan.factors, budget, stop_at: &|_| true })?;
    result.found.pop().map(|(world, _)| context.run(world)).transpose()
}
