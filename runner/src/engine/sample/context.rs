//! The test that is being checked: its plan, its baseline run, and what it means to disagree with that
//! run.

use super::blocked::blocked;
use super::long_wait::end_of_long_wait;
use super::subject::Subject;
use crate::engine::finding::Incident;
use crate::wasm::{CheckpointId, Compare, Failure, HostError, Outcome, Part, Recorders, Refusal, Run};
use ndwasm_model::{Factor, FactorSet, SamplerInput, Scope, World};
use std::sync::Arc;
use std::time::Duration;

/// How many bytes of the end of each stream an incident keeps: about a screenful, with the panic message.
const KEPT_OUTPUT: usize = 2 << 10;

/// Which worlds to try, and what must agree between them.
#[derive(Clone, Debug)]
pub struct Plan {
    pub factors: FactorSet,
    pub scope: Scope,
    pub seed: u64,
    /// Exactly this many worlds for a test that makes a choice.
    pub runs: Option<u64>,
    /// If `runs` is not set, the counted work that a test's sampled worlds may take together.
    pub budget: Duration,
    /// Whether a test with few worlds may go past `budget` while they show new interleavings.
    pub may_stretch_budget: bool,
    /// False if the user's code is known to be safe Rust alone, which can neither race nor corrupt memory.
    pub has_unsafe_code: bool,
    pub compare: Compare,
    /// Whether output goes uncompared in worlds where time passes differently. libtest prints how long it
    /// took.
    pub allows_timings: bool,
    /// Worlds in which the test disagreed before. They are tried before any other.
    pub saved: Vec<World>,
    /// Whether its module has another test that could run before it.
    pub has_other_tests: bool,
    /// Whether some test that could disturb it is left out, because trying it would cost too much.
    pub lacks_other_tests: bool,
}

/// How a run differs from the baseline.
#[derive(Clone, Debug)]
pub enum Disagreement {
    /// The baseline passes, and this run fails.
    Fails(Failure),
    /// The baseline fails, and this run passes.
    Passes,
    /// Both pass, and this is the first checkpoint at which they differ.
    Checkpoint(CheckpointId),
}

impl Disagreement {
    /// Whether both could be the same bug: the same kind of failure, or a difference at the same
    /// checkpoint.
    pub fn is_like(&self, other: &Disagreement) -> bool {
        match (self, other) {
            // Any thread that ticks in the background, even another test's, turns a deadlock into a hang.
            (
                Disagreement::Fails(Failure::Hang | Failure::Deadlock),
                Disagreement::Fails(Failure::Hang | Failure::Deadlock),
            ) => true,
            (Disagreement::Fails(one), Disagreement::Fails(other)) => one.is_like(other),
            (Disagreement::Checkpoint(one), Disagreement::Checkpoint(other)) => one == other,
            (Disagreement::Passes, Disagreement::Passes) => true,
            _ => false,
        }
    }
}

/// One test with its plan and its baseline run. Sampling and explaining are methods of this.
pub struct TestContext<'a> {
    pub subject: &'a dyn Subject,
    pub plan: &'a Plan,
    pub baseline: Arc<Run>,
}

impl<'a> TestContext<'a> {
    pub fn begin(subject: &'a dyn Subject, plan: &'a Plan) -> Result<TestContext<'a>, HostError> {
        let mut baseline = subject.baseline()?.run;
        // Without unwinding, a thread's panic cannot be caught, so a failing baseline may be
        // WebAssembly's fault. If only another world has such a panic it is a real failure, since the
        // baseline shows that none is intended.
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

    /// How `run` disagrees with the baseline, if it does. Two failures agree, however they differ, and a
    /// run that hits a limit agrees with everything.
    pub fn disagreement(&self, run: &Run) -> Option<Disagreement> {
        match (&self.baseline.outcome, &run.outcome) {
            // A thread panics in both runs, so that is intended. Without unwinding, a failure to join it
            // means nothing, and only a failure of the test's own counts.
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
                self.baseline
                    .first_difference(run, Compare { observed, output })
                    .map(Disagreement::Checkpoint)
            }
            _ => None,
        }
    }

    /// The same for a run that may become a finding. A hang then must not be a long wait.
    pub fn confirmed_disagreement(&self, run: &Run) -> Result<Option<Disagreement>, HostError> {
        Ok(if self.end_of_long_wait(run)?.is_some() { None } else { self.disagreement(run) })
    }

    /// If `run` disagrees by a hang that is only a long wait, the run that comes to its end.
    pub fn end_of_long_wait(&self, run: &Run) -> Result<Option<Run>, HostError> {
        if self.baseline.outcome == Outcome::Pass { end_of_long_wait(self.subject, run) } else { Ok(None) }
    }

    /// Whether output is compared in a world that deviates in these factors. It is not if another test
    /// ran too, since that writes to the same streams.
    fn compares_output(&self, deviating: FactorSet) -> bool {
        let moves_time = [Factor::Clock, Factor::Schedule, Factor::Net]
            .into_iter()
            .any(|factor| deviating.contains(factor));
        !(deviating.contains(Factor::Order) || (self.plan.allows_timings && moves_time))
    }

    pub fn incident(&self, run: &Run) -> Box<Incident> {
        let end = |bytes: &[u8]| bytes[bytes.len().saturating_sub(KEPT_OUTPUT)..].to_vec();
        Box::new(Incident {
            world: run.consumed.clone(),
            outcome: run.outcome.clone(),
            excuse: run.excuse().cloned(),
            stack: self.subject.frames(&run.stack),
            blocked: blocked(self.subject, &run.consumed, run),
            output: [end(&run.stdout), end(&run.stderr)],
        })
    }
}
