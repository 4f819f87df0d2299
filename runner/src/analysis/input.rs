//! `reduce`: shrinks a program's input while it stays flaky, or keeps failing, in the same way.

use super::bug::Bug;
use super::pursuit::{Listener, News, Pursuit};
use super::study::Study;
use super::survey::{Allowance, Survey};
use super::{Finding, Plan, Subject, check};
use crate::reduce::{Predicate, Probability, Reducer, Sampled, Share};
use crate::sandbox::HostError;
use crate::world::FactorSet;
use rayon::prelude::*;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// A candidate gets this many worlds at first. Where the result shows its bug in few worlds, the
/// reduction goes on with enough of them to expect [`SIGHTINGS`], up to the most.
const FIRST_WORLDS: u64 = 16;
const MOST_WORLDS: u64 = 2_000;
const SIGHTINGS: u64 = 8;
/// A candidate's run may take this many times as long as the original's, and this long at least.
const SLOWDOWN: u32 = 20;
const LEAST_TIMEOUT: Duration = Duration::from_secs(1);
/// The final share is of this many worlds, or of the batches that fit in this time.
const MEASURED_WORLDS: u64 = 2_000;
const MEASURING_BATCH: u64 = 20;
const MEASURING_TIME: Duration = Duration::from_secs(10);

/// What is asked of a reduction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Goal {
    pub probability: Option<Probability>,
    pub deadline: Option<Instant>,
}

pub struct Reduction {
    pub input: Vec<u8>,
    pub calls: u64,
    pub cut_short: bool,
    /// With a probability: whether it was met, and the share of fresh worlds that show the bug.
    pub likelihood: Option<(bool, Share)>,
    /// What the reduced input does.
    pub finding: Finding,
}

/// The reduction of `input`, which `subject` has. Or what it does, if that is neither flaky nor failing.
pub fn reduce_input<'a>(
    subject: &'a dyn Subject,
    plan: &'a Plan,
    input: &[u8],
    goal: Goal,
    listener: &'a mut Listener<'a>,
) -> Result<Result<Reduction, Finding>, HostError> {
    let study = Study::begin(subject, plan)?;
    if let Some(finding) = study.settled() {
        return Ok(Err(finding));
    }
    let mut tally =
        study.survey(&Survey { factors: plan.factors, allowance: study.allowance(), stop_at: &|_| true })?;
    let witness = tally.found.pop();
    let bug = match (&witness, study.failure_of(&study.baseline, input)) {
        (Some((world, way)), _) => study.bug(world, way, input)?,
        (None, Some(symptom)) => Bug { symptom, factors: FactorSet::default() },
        (None, None) => return Ok(Err(study.conclude(tally)?)),
    };
    let mut pursuit = Pursuit {
        subject,
        plan,
        bug,
        witness,
        worlds: plan.runs.unwrap_or(FIRST_WORLDS.max(2 * tally.runs).min(MOST_WORLDS)),
        timeout: LEAST_TIMEOUT.max(SLOWDOWN * study.pace),
        may_turn_flaky: goal.probability.is_some(),
        is_heard: listener(News::Best(input)),
        listener,
        others: Vec::new(),
        fault: OnceLock::new(),
    };
    let reduction = pursuit.reduce(input.to_vec(), goal);
    pursuit.fault.take().map_or(reduction, Err).map(Ok)
}

impl Goal {
    fn time_left(self) -> Duration {
        self.deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()))
    }
}

impl Pursuit<'_> {
    fn reduce(&mut self, mut input: Vec<u8>, goal: Goal) -> Result<Reduction, HostError> {
        let mut calls = 0;
        let (cut_short, is_met) = loop {
            let mut reducer = Reducer::bytes(&input);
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
            if reduced.cut_short || is_met.is_some() || !self.wants_more_worlds(&input)? {
                break (reduced.cut_short, is_met);
            }
        };
        let likelihood = is_met.map(|is_met| (is_met, self.measure(&input, goal)));
        Ok(Reduction { finding: self.finding(&input)?, input, calls, cut_short, likelihood })
    }

    /// Whether smaller inputs may have had the bug, and too few worlds to show it. They then get more.
    fn wants_more_worlds(&mut self, input: &[u8]) -> Result<bool, HostError> {
        if self.bug.factors.is_empty() || self.plan.runs.is_some() || self.worlds >= MOST_WORLDS {
            return Ok(false);
        }
        let subject = self.subject.given(input, self.timeout);
        let allowance = Allowance::Exactly(4 * self.worlds);
        let survey = Survey { factors: self.factors(), allowance, stop_at: &|_| false };
        let tally = Study::begin(&*subject, self.plan)?.survey(&survey)?;
        let wanted = (SIGHTINGS * tally.runs / tally.disagreed.max(1)).min(MOST_WORLDS);
        let wants_more = wanted > 2 * self.worlds;
        self.worlds = self.worlds.max(wanted);
        Ok(wants_more)
    }

    /// No test has seen these worlds, so the share owes nothing to the luck that the result has had.
    fn measure(&self, input: &[u8], goal: Goal) -> Share {
        let ((_, evidence), start) = (self.test(&input), Instant::now());
        let time = goal.time_left().min(MEASURING_TIME);
        let firsts = (0..MEASURED_WORLDS).step_by(MEASURING_BATCH as usize);
        let batch = |first: u64| -> Vec<_> {
            (first..first + MEASURING_BATCH)
                .into_par_iter()
                .map(|seed| self.trial(&input, &evidence, seed))
                .collect()
        };
        firsts.take_while(|first| *first == 0 || start.elapsed() < time).flat_map(batch).collect()
    }

    /// Explains the very world that kept the input, which sampling might not find again.
    fn finding(&self, input: &[u8]) -> Result<Finding, HostError> {
        let subject = self.subject.given(input, Duration::MAX);
        match self.witness.clone() {
            Some(witness) => Study::begin(&*subject, self.plan)?.conclude(witness.into()),
            None => check(&*subject, self.plan),
        }
    }
}
