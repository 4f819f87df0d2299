//! One test under context: its plan, its baseline, and what it means to disagree with that.

use super::sampling::SampleResult;
use super::subject::Subject;
use super::verdict::{Ending, Facts, Verdict};
use crate::engine::finding::{Cause, Finding, Incident, Sensitivity, ThreadEvent};
use crate::wasm::{
    AccessKind, Actor, CheckpointId, Compare, Failure, HostError, Outcome, Part, Recorders, Refusal, Run,
};
use ndwasm_model::{Factor, FactorSet, SamplerInput, Scope, World};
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
    /// Without `runs`: the counted work that a test's sampled worlds may take together.
    pub budget: Duration,
    pub compare: Compare,
    /// Leave the output uncompared in worlds with another clock. A test harness prints how long it took.
    pub allows_timings: bool,
    /// Worlds in which it once disagreed. They are tried before any other.
    pub saved: Vec<World>,
    /// Whether its module has another test that could run before it.
    pub has_other_tests: bool,
}

/// How a run differs from the baseline.
#[derive(Clone, Debug)]
pub enum Disagreement {
    Fails(Failure),
    Passes,
    Step(CheckpointId),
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

pub struct TestContext<'a> {
    pub subject: &'a dyn Subject,
    pub plan: &'a Plan,
    pub baseline: Arc<Run>,
}

impl<'a> TestContext<'a> {
    pub fn begin(subject: &'a dyn Subject, plan: &'a Plan) -> Result<TestContext<'a>, HostError> {
        let mut baseline = subject.baseline()?.run;
        // In another world such a panic is a failure, since the baseline shows that none is meant.
        if baseline.lost_thread && matches!(baseline.outcome, Outcome::Fail(Failure::Panic { .. })) {
            baseline.refusal.get_or_insert(Refusal::ThreadPanic);
        }
        Ok(TestContext { subject, plan, baseline: Arc::new(baseline) })
    }

    pub fn input(&self) -> SamplerInput<'_> {
        SamplerInput { scope: &self.plan.scope, profile: &self.baseline.profile }
    }

    pub fn run(&self, world: World) -> Result<Run, HostError> {
        self.subject.run(world, Recorders::default())
    }

    /// Two failures agree, however they differ, and a limit agrees with everything.
    pub fn disagreement(&self, run: &Run) -> Option<Disagreement> {
        match (&self.baseline.outcome, &run.outcome) {
            // A thread panics in both, and so on purpose. Without unwinding, a wait for it says nothing.
            (Outcome::Pass, Outcome::Fail(_)) if self.baseline.lost_thread && run.lost_thread => {
                run.own_failure.clone().map(Disagreement::Fails)
            }
            (Outcome::Fail(_), _) if self.baseline.lost_thread && run.lost_thread => None,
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

    pub fn blocked(&self, run: &Run) -> Vec<ThreadEvent> {
        let turn = |(thread, stack): &(usize, Vec<_>)| ThreadEvent {
            actor: Actor { thread: *thread, is_other_test: false },
            kind: AccessKind::Wait,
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
            excuse: run.excuse().cloned(),
            stack: self.subject.frames(&run.stack),
            blocked: self.blocked(run),
            output: [end(&run.stdout), end(&run.stderr)],
        })
    }

    /// The finding, if the baseline shows that no more worlds should be tried.
    pub fn settled(&self) -> Option<Finding> {
        let is_open = matches!(self.baseline.outcome, Outcome::Pass | Outcome::Fail(_));
        (!is_open).then(|| Finding {
            factors: BTreeMap::new(),
            ..self.finding(Vec::new(), SampleResult::default())
        })
    }

    /// Whether worlds that all passed alike show that nothing can make the test vary.
    fn nothing_varies(&self, result: &SampleResult) -> bool {
        let varies = |factor| self.plan.factors.contains(factor);
        let is_sampled = varies(Factor::Layout) && (varies(Factor::Order) || !self.plan.has_other_tests);
        let is_seen = self.subject.is_seen_in_full() && self.baseline.refusal.is_none();
        result.chosen.is_empty() && result.disagreed == 0 && result.is_complete && is_sampled && is_seen
    }

    /// What the worlds of `result`, in which `causes` were found, say of the test.
    pub fn finding(&self, causes: Vec<Cause>, result: SampleResult) -> Finding {
        let facts = Facts {
            baseline: Ending::of(&self.baseline),
            worlds_disagree: !causes.is_empty(),
            hit_limit: result.stopped.is_some(),
            nothing_varies: self.nothing_varies(&result),
        };
        let verdict = facts.verdict();
        let incident = match verdict {
            Verdict::Flaky | Verdict::Stable | Verdict::Deterministic => None,
            Verdict::Limit if result.stopped.is_some() => result.stopped,
            _ => Some(self.incident(&self.baseline)),
        };
        Finding {
            verdict,
            factors: self.sensitivities(&causes, result.chosen),
            causes,
            incident,
            stale_worlds: 0,
            runs: 1 + result.runs,
            cut_short: result.cut_short,
            spent: result.spent,
            rates: None,
        }
    }

    /// Each varied factor's part in `causes`.
    fn sensitivities(&self, causes: &[Cause], chosen: FactorSet) -> BTreeMap<Factor, Sensitivity> {
        let mut touched = chosen.union(self.baseline.profile.touched(&self.plan.scope));
        if !self.plan.scope.other_tests.is_empty() {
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
