//! Shrinks a program's input, or a harness's script, while it stays flaky, or keeps failing, in the same way.

use super::bug::Bug;
use super::same_bug::{Listener, Progress, SameBugPredicate, Witness};
use crate::engine::finding::Finding;
use crate::engine::sample::check::check;
use crate::engine::sample::context::{Plan, TestContext};
use crate::engine::sample::sampling::{Budget, SampleRequest};
use crate::engine::sample::subject::Subject;
use crate::reduce::{Predicate, Probability, Reducer, Sampled, Share};
use crate::wasm::HostError;
use ndwasm_model::FactorSet;
use rayon::prelude::*;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// How many worlds a candidate gets at first to show the bug. Most candidates lack it and use all of
/// them, so they are few. If the bug proves rare, the reduction goes on with more.
const FIRST_WORLDS: u64 = 16;
/// The most worlds for a candidate. With more, each of hundreds of candidates would cost a full `check`.
const MOST_WORLDS: u64 = 2_000;
/// A candidate should get enough worlds to expect the bug this often. It is then missed about once in
/// 3,000.
const SIGHTINGS: u64 = 8;
/// A candidate's run may do this many times the work of the original's. A smaller input is seldom that
/// much slower unless it never ends.
const SLOWDOWN: u32 = 20;
/// But it may always do this much, since the original may have failed at once.
const LEAST_WORK: Duration = Duration::from_secs(1);
/// The final share is measured on this many worlds, which gives it to about two percentage points.
const MEASURED_WORLDS: u64 = 2_000;
/// Those run in parallel batches of this size, and the deadline is checked between batches.
const MEASURING_BATCH: u64 = 20;
/// A slow program is measured only on as many worlds as fit in this much counted work.
const MEASURING_WORK: Duration = Duration::from_secs(10);

/// What is asked of a reduction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Goal {
    pub probability: Option<Probability>,
    pub deadline: Option<Instant>,
}

/// How a reduced input does against the probability that was asked for.
#[derive(Clone, Copy, Debug)]
pub struct Measured {
    /// Whether it passed the reducer's test.
    pub is_met: bool,
    /// Of fresh worlds, those that show the bug.
    pub share: Share,
}

pub struct Reduction<T> {
    pub input: T,
    pub calls: u64,
    pub cut_short: bool,
    /// Only if a probability was asked for.
    pub likelihood: Option<Measured>,
    /// What the reduced input does.
    pub finding: Finding,
}

/// Reduces `input`, which is the one that `subject` runs with. If the program is neither flaky nor
/// failing with it, the inner error is the finding that says so.
pub fn reduce_input<'a>(
    subject: &'a dyn Subject,
    plan: &'a Plan,
    input: &[u8],
    goal: Goal,
    listener: &'a mut Listener<'a>,
) -> Result<Result<Reduction<Vec<u8>>, Finding>, HostError> {
    match SameBugPredicate::begin(subject, plan, input, None, goal, listener)? {
        Ok(mut predicate) => {
            predicate.reduce(input.to_vec(), |input| Some(Reducer::bytes(input)), goal).map(Ok)
        }
        Err(finding) => Ok(Err(finding)),
    }
}

impl Goal {
    fn time_left(self) -> Duration {
        self.deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()))
    }
}

impl<'a> SameBugPredicate<'a> {
    /// Finds the bug that `input` shows, trying the world of `hint` first. If there is none, the inner
    /// error is the test's finding.
    pub fn begin(
        subject: &'a dyn Subject,
        plan: &'a Plan,
        input: &[u8],
        hint: Option<Witness>,
        goal: Goal,
        listener: &'a mut Listener<'a>,
    ) -> Result<Result<Self, Finding>, HostError> {
        let context = TestContext::begin(subject, plan)?;
        if let Some(finding) = context.settled() {
            return Ok(Err(finding));
        }
        let hinted = hint.map(|(world, _)| context.run(world)).transpose()?;
        let mut result = match hinted.and_then(|run| Some((context.disagreement(&run)?, run.consumed))) {
            Some((disagreement, world)) => (world, disagreement).into(),
            None => context.sample(&SampleRequest {
                factors: plan.factors,
                budget: context.budget(),
                stop_at: &|_| true,
            })?,
        };
        let witness = result.found.pop();
        let bug = match (&witness, context.failure_of(&context.baseline, input)) {
            (Some((world, disagreement)), _) => context.bug(world, disagreement, input)?,
            (None, Some(symptom)) if context.baseline.excuse().is_none() => {
                Bug { symptom, factors: FactorSet::default() }
            }
            (None, _) => return Ok(Err(context.conclude(result)?)),
        };
        Ok(Ok(SameBugPredicate {
            subject,
            plan,
            bug,
            witness,
            worlds: plan.runs.unwrap_or(FIRST_WORLDS.max(2 * result.runs).min(MOST_WORLDS)),
            most_work: LEAST_WORK.max(SLOWDOWN * context.baseline.work),
            keeps_share: goal.probability.is_some(),
            may_continue: listener(Progress::Best(input)),
            listener,
            others: Vec::new(),
            fault: OnceLock::new(),
        }))
    }

    /// `reducer` starts a reduction from an input, if it can.
    pub fn reduce<'r, T: AsRef<[u8]> + Send + Sync>(
        &mut self,
        mut input: T,
        reducer: impl Fn(&T) -> Option<Reducer<'r, T>>,
        goal: Goal,
    ) -> Result<Reduction<T>, HostError> {
        let mut calls = 0;
        let (cut_short, is_met) = loop {
            let Some(mut reducer) = reducer(&input) else { break (true, None) };
            if goal.deadline.is_some() {
                reducer = reducer.budget(goal.time_left());
            }
            let (reduced, is_met) = match goal.probability {
                Some(probability) => {
                    let likely = reducer.run_likely(probability, self);
                    (likely.reduced, Some(likely.is_met))
                }
                None => (reducer.run(self), None),
            };
            (input, calls) = (reduced.value, calls + reduced.calls);
            if reduced.cut_short || is_met.is_some() || !self.wants_more_worlds(input.as_ref())? {
                break (reduced.cut_short, is_met);
            }
        };
        let likelihood = is_met.map(|is_met| Measured { is_met, share: self.measure(input.as_ref(), goal) });
        self.fault.take().map_or(Ok(()), Err)?;
        Ok(Reduction { finding: self.finding(input.as_ref())?, input, calls, cut_short, likelihood })
    }

    /// Whether the bug is so rare that smaller inputs may have had it without showing it. If so, raises
    /// the number of worlds for each candidate.
    fn wants_more_worlds(&mut self, input: &[u8]) -> Result<bool, HostError> {
        if self.bug.factors.is_empty() || self.plan.runs.is_some() || self.worlds >= MOST_WORLDS {
            return Ok(false);
        }
        let subject = self.subject.given(input, self.most_work);
        let budget = Budget::Exactly(4 * self.worlds);
        let sample = SampleRequest { factors: self.factors(), budget, stop_at: &|_| false };
        let result = TestContext::begin(&*subject, self.plan)?.sample(&sample)?;
        let wanted = (SIGHTINGS * result.runs / result.disagreed.max(1)).min(MOST_WORLDS);
        let wants_more = wanted > 2 * self.worlds;
        self.worlds = self.worlds.max(wanted);
        Ok(wants_more)
    }

    /// Measures how often the result shows the bug. The worlds are fresh, so the luck that helped it to
    /// be accepted does not bias the share.
    fn measure(&self, input: &[u8], goal: Goal) -> Share {
        let (_, evidence) = self.test(&input);
        let each = self.context(&evidence).map_or(MEASURING_WORK, |context| context.baseline.work);
        let affordable = (MEASURING_WORK.as_nanos() / each.as_nanos().max(1)) as u64;
        let firsts = (0..affordable.clamp(1, MEASURED_WORLDS)).step_by(MEASURING_BATCH as usize);
        let batch = |first: u64| -> Vec<_> {
            (first..first + MEASURING_BATCH)
                .into_par_iter()
                .map(|seed| self.trial(&input, &evidence, seed))
                .collect()
        };
        firsts.take_while(|first| *first == 0 || !goal.time_left().is_zero()).flat_map(batch).collect()
    }

    /// Explains the world in which the input was accepted, since sampling might not find that world
    /// again.
    fn finding(&self, input: &[u8]) -> Result<Finding, HostError> {
        let subject = self.subject.given(input, Duration::MAX);
        match self.witness.clone() {
            Some(witness) => TestContext::begin(&*subject, self.plan)?.conclude(witness.into()),
            None => check(&*subject, self.plan),
        }
    }
}
