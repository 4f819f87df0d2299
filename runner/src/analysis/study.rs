//! One test under study: its plan, its baseline, and what it means to disagree with that.

use super::{Cause, Finding, Incident, Sensitivity, Subject, Timed, Turn, Verdict};
use crate::sandbox::{
    Actor, Compare, Deed, Failure, HostError, Outcome, Part, Run, StepId, WORKER_PANICS, Watch,
};
use crate::world::{Factor, FactorSet, Ground, Scope, World};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

/// How much of the end of a stream an incident keeps.
const KEPT_OUTPUT: usize = 2 << 10;

/// Which worlds to try, and what must agree between them.
#[derive(Clone, Debug)]
pub struct Plan {
    pub factors: FactorSet,
    pub scope: Scope,
    pub seed: u64,
    /// Exactly this many worlds for a test that makes a choice.
    pub runs: Option<u64>,
    /// Without `runs`: the time that a test's sampled worlds may take, added up over all workers.
    pub budget: Duration,
    pub compare: Compare,
    /// Leave the output uncompared in worlds with another clock. A test harness prints how long it took.
    pub allows_timings: bool,
    /// Worlds in which it once disagreed. They are tried before any other.
    pub saved: Vec<World>,
}

/// How a run differs from the baseline.
#[derive(Clone, Debug)]
pub enum Disagreement {
    Fails(Failure),
    Passes,
    Step(StepId),
}

impl Disagreement {
    pub fn is_like(&self, other: &Disagreement) -> bool {
        match (self, other) {
            (Disagreement::Fails(one), Disagreement::Fails(other)) => one.is_like(other),
            (Disagreement::Step(one), Disagreement::Step(other)) => one == other,
            (Disagreement::Passes, Disagreement::Passes) => true,
            _ => false,
        }
    }
}

pub struct Study<'a> {
    pub subject: &'a dyn Subject,
    pub plan: &'a Plan,
    pub baseline: Arc<Run>,
    /// How long the baseline took.
    pub pace: Duration,
}

impl<'a> Study<'a> {
    pub fn begin(subject: &'a dyn Subject, plan: &'a Plan) -> Result<Study<'a>, HostError> {
        let Timed { run: mut baseline, took: pace } = subject.baseline()?;
        // In another world such a panic is a failure, since the baseline shows that none is meant.
        if baseline.lost_thread && matches!(baseline.outcome, Outcome::Fail(Failure::Panic { .. })) {
            baseline.outcome = Outcome::Unsupported(WORKER_PANICS.to_owned());
        }
        Ok(Study { subject, plan, baseline: Arc::new(baseline), pace })
    }

    pub fn ground(&self) -> Ground<'_> {
        Ground { scope: &self.plan.scope, profile: &self.baseline.profile }
    }

    pub fn run(&self, world: World) -> Result<Run, HostError> {
        self.subject.run(world, Watch::default())
    }

    /// Two failures agree, however they differ, and a limit agrees with everything.
    pub fn disagreement(&self, run: &Run) -> Option<Disagreement> {
        match (&self.baseline.outcome, &run.outcome) {
            _ if self.baseline.lost_thread && run.lost_thread && run.outcome != Outcome::Pass => None,
            (Outcome::Pass, Outcome::Fail(failure)) => Some(Disagreement::Fails(failure.clone())),
            (Outcome::Fail(_), Outcome::Pass) => Some(Disagreement::Passes),
            (Outcome::Pass, Outcome::Pass) => {
                let Compare { observed, output } = self.plan.compare;
                let output =
                    if self.compares_output(run.consumed.factors()) { output } else { Part::Nothing };
                self.baseline.parts_from(run, Compare { observed, output }).map(Disagreement::Step)
            }
            _ => None,
        }
    }

    /// Another test's output is in the same streams.
    fn compares_output(&self, deviating: FactorSet) -> bool {
        let moves_time = deviating.contains(Factor::Clock) || deviating.contains(Factor::Schedule);
        !(deviating.contains(Factor::Order) || (self.plan.allows_timings && moves_time))
    }

    pub fn blocked(&self, run: &Run) -> Vec<Turn> {
        let turn = |(thread, stack): &(usize, Vec<_>)| Turn {
            actor: Actor { thread: *thread, is_other_test: false },
            deed: Deed::Wait,
            deviates: false,
            is_side: false,
            stack: self.subject.frames(stack),
        };
        run.blocked.iter().map(turn).collect()
    }

    pub fn incident(&self, run: &Run) -> Box<Incident> {
        let end = |bytes: &[u8]| bytes[bytes.len().saturating_sub(KEPT_OUTPUT)..].to_vec();
        Box::new(Incident {
            world: run.consumed.clone(),
            outcome: run.outcome.clone(),
            stack: self.subject.frames(&run.stack),
            blocked: self.blocked(run),
            output: [end(&run.stdout), end(&run.stderr)],
        })
    }

    /// The finding, if the baseline shows that no more worlds should be tried.
    pub fn settled(&self) -> Option<Finding> {
        matches!(self.baseline.outcome, Outcome::Limit(_) | Outcome::Unsupported(_) | Outcome::Skipped(_))
            .then(|| Finding {
                verdict: Verdict::Stopped(self.incident(&self.baseline)),
                runs: 1,
                cut_short: false,
                spent: Duration::ZERO,
                factors: BTreeMap::new(),
                rates: None,
            })
    }

    /// `chosen` holds the factors in which any world made a choice.
    pub fn verdict(&self, causes: Vec<Cause>, stopped: Option<Box<Incident>>, chosen: FactorSet) -> Verdict {
        if !causes.is_empty() && causes.iter().all(Cause::only_wants_time) {
            let mut incident = self.incident(&self.baseline);
            let lack = "it passes only if time passes while it computes, and here computing takes none";
            incident.outcome = Outcome::Unsupported(lack.to_owned());
            return Verdict::Stopped(incident);
        }
        match stopped {
            _ if !causes.is_empty() => Verdict::Flaky(causes),
            Some(incident) => Verdict::Stopped(incident),
            None if self.baseline.outcome != Outcome::Pass => Verdict::Stopped(self.incident(&self.baseline)),
            None if chosen.is_empty() && self.subject.is_seen_in_full() => Verdict::Deterministic,
            None => Verdict::Stable,
        }
    }

    /// Each varied factor's part in `causes`.
    pub fn sensitivities(&self, causes: &[Cause], chosen: FactorSet) -> BTreeMap<Factor, Sensitivity> {
        let mut touched = chosen.union(self.baseline.profile.touched(&self.plan.scope));
        if !self.plan.scope.company.is_empty() {
            touched = touched.union(FactorSet::only(Factor::Order));
        }
        let sensitivity = |factor| match touched.contains(factor) {
            _ if causes.iter().any(|cause| cause.world.factors().contains(factor)) => Sensitivity::Sensitive,
            true => Sensitivity::Stable,
            false => Sensitivity::Untouched,
        };
        self.plan.factors.iter().map(|factor| (factor, sensitivity(factor))).collect()
    }
}
