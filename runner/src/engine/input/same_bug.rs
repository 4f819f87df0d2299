//! The predicate for reducing an input: it accepts inputs with the same bug, and sets aside those with
//! others.

use super::bug::{Bug, Symptom};
use crate::engine::sample::context::{Disagreement, Plan, TestContext};
use crate::engine::sample::sampling::{Budget, LEAST_WORLDS, SampleRequest};
use crate::engine::sample::subject::Subject;
use crate::reduce::{Predicate, Sampled};
use crate::wasm::{HostError, Outcome, Run};
use ndwasm_model::{Choice, FactorSet, Sampler, World, scramble};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// How many disagreeing worlds of one input are examined before it is taken to lack the bug. Each may
/// cost a reduction of the world, and it is paid for every candidate.
const MOST_EXAMINED: usize = 4;
/// How many other bugs are set aside. Each is reported with an input, and they are only a by-product.
const MOST_OTHER_BUGS: usize = 8;

/// What a reduction reports to its listener. The listener returns `false` to end the reduction.
pub enum Progress<'a> {
    /// The smallest input so far that shows the bug.
    Best(&'a [u8]),
    /// The smallest input so far that shows the other bug with this index.
    Other(usize, &'a [u8], &'a Symptom),
}

pub type Listener<'a> = dyn FnMut(Progress) -> bool + Sync + 'a;

/// A world that disagrees with the baseline, and how.
pub type Witness = (World, Disagreement);

pub struct SameBugPredicate<'a> {
    pub subject: &'a dyn Subject,
    pub plan: &'a Plan,
    pub bug: Bug,
    /// The world that showed the bug with the best input. It is the first that a candidate gets.
    pub witness: Option<Witness>,
    /// How many more worlds a candidate gets to show that it is flaky.
    pub worlds: u64,
    /// The counted work of one run, so that a candidate that never ends costs little.
    pub most_work: Duration,
    /// Whether the reduction keeps a probability. An input that failed in every world may then fail in
    /// only some.
    pub keeps_share: bool,
    pub listener: &'a mut Listener<'a>,
    /// Each other bug, with the size of its smallest input.
    pub others: Vec<(Symptom, usize)>,
    /// The first error of the host, which ends the reduction.
    pub fault: OnceLock<HostError>,
    /// False once the listener has asked to stop.
    pub may_continue: bool,
}

/// What one input did.
#[derive(Default)]
pub struct Evidence<'a> {
    /// The test with that input, and its baseline.
    tried: Option<(Box<dyn Subject + 'a>, Arc<Run>)>,
    /// How it shows the bug, if it does.
    shown: Option<Symptom>,
    witness: Option<Witness>,
    others: Vec<Symptom>,
    /// Where other lines make choices of the bug's factors too: the choices at the bug's own.
    own_choices: Option<Vec<Choice>>,
}

impl Evidence<'_> {
    /// Records a symptom, and returns whether it is the bug that is being reduced.
    fn record_symptom(&mut self, symptom: Symptom, bug: &Bug) -> bool {
        let is_bug = bug.symptom.covers(&symptom);
        if is_bug {
            self.shown = Some(symptom);
        } else {
            self.others.push(symptom);
        }
        is_bug
    }
}

impl<'a> SameBugPredicate<'a> {
    /// The factors that decide whether the bug shows.
    pub fn factors(&self) -> FactorSet {
        if self.bug.factors.is_empty() { self.plan.factors } else { self.bug.factors }
    }

    pub fn context<'s>(&'s self, evidence: &'s Evidence<'a>) -> Option<TestContext<'s>> {
        let (subject, baseline) = evidence.tried.as_ref()?;
        Some(TestContext { subject: &**subject, plan: self.plan, baseline: Arc::clone(baseline) })
    }

    fn shows_bug(
        &self,
        context: &TestContext,
        input: &[u8],
        evidence: &mut Evidence,
    ) -> Result<bool, HostError> {
        let fails = match context.failure_of(&context.baseline, input) {
            Some(symptom) => evidence.record_symptom(symptom, &self.bug),
            None => false,
        };
        let sample = |most, stop_at: &(dyn Fn(&Disagreement) -> bool + Sync)| {
            let budget = Budget::Within { least: 0, most, work: Duration::MAX };
            context.sample(&SampleRequest { factors: self.factors(), budget, stop_at })
        };
        if !fails && context.baseline.outcome != Outcome::Pass {
            return Ok(false);
        }
        if self.bug.factors.is_empty() && (fails || !self.keeps_share) {
            // A smaller input could turn a certain failure into a rare one, which is less useful. So no
            // world may pass.
            return Ok(fails && (self.keeps_share || sample(LEAST_WORLDS, &|_| true)?.disagreed == 0));
        }
        let mut examined = 0;
        let mut examine = |found: Vec<Witness>| {
            for (world, disagreement) in found.into_iter().take(MOST_EXAMINED - examined) {
                examined += 1;
                if evidence.record_symptom(context.symptom(&world, &disagreement, input)?, &self.bug) {
                    evidence.witness = Some((world, disagreement));
                    return Ok(true);
                }
            }
            Ok::<_, HostError>(false)
        };
        let may_be = |disagreement: &Disagreement| self.bug.symptom.may_be(disagreement);
        let again = self.witness.as_ref().map(|(world, _)| context.run(world.clone())).transpose()?;
        let again = again.and_then(|run| Some((context.disagreement(&run).filter(may_be)?, run.consumed)));
        if examine(Vec::from_iter(again.map(|(disagreement, world)| (world, disagreement))))? {
            return Ok(true);
        }
        let first = sample(self.worlds, &may_be)?.found.pop();
        let could_be = first.as_ref().is_some_and(|(_, disagreement)| may_be(disagreement));
        if examine(Vec::from_iter(first))? {
            return Ok(true);
        }
        // Another bug that looks like this one may have hidden it in that world.
        let more = if could_be { sample(self.worlds, &|_| false)?.found } else { Vec::new() };
        examine(more.into_iter().filter(|(_, disagreement)| may_be(disagreement)).skip(1).collect())
    }

    fn or_fault<T>(&self, result: Result<T, HostError>) -> Option<T> {
        result.map_err(|fault| self.fault.set(fault)).ok()
    }

    fn report_progress(&mut self, progress: Progress) {
        self.may_continue &= (self.listener)(progress);
    }

    fn set_aside(&mut self, input: &[u8], symptoms: Vec<Symptom>) {
        for symptom in symptoms {
            let is_same = |(known, _): &(Symptom, _)| known.covers(&symptom) || symptom.covers(known);
            let index = self.others.iter().position(is_same).unwrap_or(self.others.len());
            if index < MOST_OTHER_BUGS && self.others.get(index).is_none_or(|(_, size)| input.len() < *size) {
                self.report_progress(Progress::Other(index, input, &symptom));
                self.others.splice(index..self.others.len().min(index + 1), [(symptom, input.len())]);
            }
        }
    }
}

impl<'a, T: AsRef<[u8]>> Predicate<T> for SameBugPredicate<'a> {
    type Evidence = Evidence<'a>;

    fn test(&self, input: &T) -> (bool, Evidence<'a>) {
        let (subject, mut evidence) =
            (self.subject.given(input.as_ref(), self.most_work), Evidence::default());
        let Some(context) = self.or_fault(TestContext::begin(&*subject, self.plan)) else {
            return (false, evidence);
        };
        let holds = self.or_fault(self.shows_bug(&context, input.as_ref(), &mut evidence));
        if holds == Some(true) && self.keeps_share {
            evidence.own_choices = self.or_fault(context.own_choices(&self.bug)).flatten();
        }
        let TestContext { baseline, .. } = context;
        evidence.tried = Some((subject, baseline));
        (holds == Some(true), evidence)
    }

    fn keep(&mut self, input: &T, evidence: Evidence) {
        if let (Symptom::Fails(known), Some(Symptom::Fails(alike))) = (&mut self.bug.symptom, &evidence.shown)
        {
            known.learn_from(alike);
        }
        self.witness = evidence.witness;
        self.report_progress(Progress::Best(input.as_ref()));
        self.set_aside(input.as_ref(), evidence.others);
    }

    fn reject(&mut self, input: &T, evidence: Evidence) {
        self.set_aside(input.as_ref(), evidence.others);
    }

    fn is_over(&self) -> bool {
        !self.may_continue || self.fault.get().is_some()
    }
}

impl<'a, T: AsRef<[u8]>> Sampled<T> for SameBugPredicate<'a> {
    /// Runs one fresh world. A failure counts even if the baseline fails too, as it would for a user who
    /// reruns it.
    fn trial(&self, input: &T, evidence: &Evidence<'a>, seed: u64) -> bool {
        let Some(context) = self.context(evidence) else { return false };
        let seed = seed ^ scramble(self.plan.seed);
        let world = Sampler::new(self.subject.name(), seed, self.factors(), context.input()).unforced_world();
        let world = match &evidence.own_choices {
            Some(choices) => choices.iter().flat_map(|choice| world.only_at(choice)).collect(),
            None => world,
        };
        let Some(run) = self.or_fault(context.run(world)) else { return false };
        match &self.bug.symptom {
            Symptom::Fails(_) => {
                context.failure_of(&run, input.as_ref()).is_some_and(|it| self.bug.symptom.covers(&it))
            }
            differs => context.disagreement(&run).is_some_and(|disagreement| differs.may_be(&disagreement)),
        }
    }
}
