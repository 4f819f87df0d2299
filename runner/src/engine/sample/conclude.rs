//! Turns the worlds that were tried into a test's finding.

use super::context::TestContext;
use super::sampling::progress::SampleResult;
use super::verdict::{Ending, Facts, Verdict};
use crate::engine::finding::{Cause, Effect, Finding, Incident, Sensitivity};
use crate::wasm::{Failure, HostError, Outcome, Refusal};
use ndwasm_model::{Factor, FactorSet};
use std::collections::BTreeMap;

impl Finding {
    /// What it would have been with [`Plan::lacks_other_tests`](super::context::Plan::lacks_other_tests).
    pub fn lack_other_tests(&mut self) {
        if matches!(self.verdict, Verdict::Deterministic | Verdict::Stable) {
            (self.verdict, self.cut_short) = (Facts::of(Ending::Passes).verdict(), true);
        }
    }
}

impl TestContext<'_> {
    /// The finding, if the baseline neither passed nor failed. No other world is then worth trying.
    pub fn settled(&self) -> Option<Finding> {
        let is_open = matches!(self.baseline.outcome, Outcome::Pass | Outcome::Fail(_));
        (!is_open).then(|| Finding {
            factors: BTreeMap::new(),
            ..self.finding(Vec::new(), SampleResult::default())
        })
    }

    /// Explains the disagreement at which a sample ended, if there is one, and gives the finding.
    pub fn conclude(&self, mut result: SampleResult) -> Result<Finding, HostError> {
        let cause = result.found.pop().map(|(world, found)| self.explain(world, &found)).transpose()?;
        // The sample has ended at a world that turns out to be no finding, so the later ones are untried.
        if matches!(cause, Some(None)) {
            result.cut_short();
        }
        let causes = Vec::from_iter(cause.flatten());

        let ended_early = !causes.is_empty() || result.stopped.is_some();
        let mut finding = self.finding(causes, result);
        // A sample that ended early has not tried enough worlds to call any factor stable.
        finding.factors.retain(|_, sensitivity| !ended_early || *sensitivity != Sensitivity::Stable);
        Ok(finding)
    }

    /// The finding for a sample in which `causes` were found.
    pub fn finding(&self, causes: Vec<Cause>, result: SampleResult) -> Finding {
        let (suspect, causes): (Vec<_>, Vec<_>) =
            causes.into_iter().partition(|cause| self.suspect_trap(cause).is_some());
        let suspect_trap = suspect.first().and_then(|cause| self.suspect_trap(cause));
        let facts = Facts {
            has_suspect_trap: suspect_trap.is_some(),
            baseline: Ending::of(&self.baseline),
            worlds_disagree: !causes.is_empty(),
            hit_limit: result.stopped.is_some(),
            nothing_varies: self.nothing_varies(&result),
        };
        let verdict = facts.verdict();
        let incident = match verdict {
            Verdict::Flaky | Verdict::Stable | Verdict::Deterministic => None,
            Verdict::Limit if result.stopped.is_some() => result.stopped,
            _ => suspect_trap.or_else(|| Some(self.incident(&self.baseline))),
        };
        Finding {
            verdict,
            factors: self.sensitivities(&causes, result.chosen),
            causes,
            incident,
            survived: self
                .baseline
                .refusal
                .clone()
                .or(result.refusal)
                .filter(|_| matches!(verdict, Verdict::Stable)),
            stale_worlds: 0,
            runs: 1 + result.runs,
            cut_short: result.cut_short || (self.plan.lacks_other_tests && verdict == Verdict::Stable),
            spent: result.spent,
            rates: None,
        }
    }

    /// The run that traps, if `cause` would blame `layout` for a trap in a package that has no unsafe code.
    fn suspect_trap(&self, cause: &Cause) -> Option<Box<Incident>> {
        let (world, trap) = match &cause.effect {
            _ if self.plan.has_unsafe_code || !cause.world.factors().contains(Factor::Layout) => return None,
            Effect::Fails(trap @ Failure::Trap(_)) => (&cause.world, trap),
            Effect::Passes(trap @ Failure::Trap(_)) => (&self.baseline.consumed, trap),
            _ => return None,
        };
        Some(Box::new(Incident {
            world: world.clone(),
            outcome: Outcome::Fail(trap.clone()),
            excuse: Some(Refusal::SuspectTrap),
            stack: cause.failure_stack.clone(),
            blocked: Vec::new(),
            output: Default::default(),
        }))
    }

    /// Whether worlds that all passed alike show that nothing can make the test vary.
    fn nothing_varies(&self, result: &SampleResult) -> bool {
        let varies = |factor| self.plan.factors.contains(factor);
        let is_sampled = varies(Factor::Layout) && (varies(Factor::Order) || !self.plan.has_other_tests);
        let is_seen =
            self.subject.is_seen_in_full() && self.baseline.refusal.is_none() && result.refusal.is_none();
        result.chosen.is_empty()
            && result.disagreed == 0
            && result.is_complete
            && !self.plan.lacks_other_tests
            && is_sampled
            && is_seen
    }

    /// For each varied factor, whether the test depends on it.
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
