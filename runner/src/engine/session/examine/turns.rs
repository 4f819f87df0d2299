//! Takes the turns of all tests.

use super::forecast::Forecast;
use super::queue::Queue;
use super::result::Examined;
use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::engine::session::events::{SessionEvent, Timing};
use crate::engine::session::loading::cases::Case;
use crate::engine::session::loading::pace::{Pace, quick_baseline};
use crate::engine::session::loading::slow_tests::{Revision, SlowTests};
use crate::engine::{
    Covered, Finding, Paused, Plan, Sandboxed, Subject, TimedRun, TurnResult, Verdict, with_base,
};
use crate::wasm::{HostError, Recorders, interrupt};
use ndwasm_model::World;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Takes a test's first turn, or the one after it was paused.
pub type Analysis<'a> =
    &'a (dyn Fn(&dyn Subject, &Plan, Option<Box<Paused>>) -> Result<TurnResult, HostError> + Sync);

/// One turn of the case that has this index.
struct Turn<'a> {
    index: usize,
    pace: Pace,
    plan: Cow<'a, Plan>,
    baseline: Option<Cow<'a, TimedRun>>,
    /// After its first turn: the deviations that all its worlds have, and how far it has come.
    paused: Option<(World, Box<Paused>)>,
    took: Duration,
    /// Whether its result has to wait for the slow tests of its module.
    is_provisional: bool,
}

enum Job<'a> {
    Turn(Box<Turn<'a>>),
    /// Runs a module's slow tests once, and then revises the plans of these cases.
    Pair(&'a SlowTests, Vec<usize>),
}

/// The lowest goes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    First(Pace, usize),
    Second(Duration, usize),
    Pair(usize),
}

/// What has come of one case so far.
enum Stage {
    Waiting,
    /// It has this result, unless its module's slow tests change that.
    Provisional(Box<Finding>, World, Option<Covered>),
    Final(Box<Examined>),
}

struct Examination<'a> {
    session: &'a Session<'a>,
    cases: &'a [Case],
    analysis: Analysis<'a>,
    queue: Queue<Rank, Job<'a>>,
    state: Mutex<State<'a>>,
}

struct State<'a> {
    stages: Vec<Stage>,
    /// The first turns of slow tests, and of those that are to be tried with one.
    postponed: Vec<Turn<'a>>,
    /// By the index of the case.
    faults: BTreeMap<usize, HostError>,
    forecast: Forecast,
}

/// Gives the result of each case, or `None` for one that an interruption has left without.
pub fn examine(
    session: &Session,
    cases: &[Case],
    analysis: Analysis,
) -> Result<Vec<Option<Examined>>, Error> {
    session.emit(SessionEvent::TestsStarted { count: cases.len() });
    session.emit(SessionEvent::Interruptible);
    let stages = cases.iter().map(|_| Stage::Waiting).collect();
    let state = Mutex::new(State {
        stages,
        postponed: Vec::new(),
        faults: BTreeMap::new(),
        forecast: Forecast::default(),
    });
    let examination = Examination { session, cases, analysis, queue: Queue::new(), state };
    for add_jobs in [Examination::add_quick_tests, Examination::add_pairing, Examination::add_postponed] {
        add_jobs(&examination);
        examination.queue.drain(|job| examination.work(job));
    }
    session.emit(SessionEvent::Finished);

    let State { stages, mut faults, .. } =
        examination.state.into_inner().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, fault)) = faults.pop_first().filter(|_| !interrupt::is_asked()) {
        return Err(fault.into());
    }
    let result = |(case, stage)| match stage {
        Stage::Waiting => None,
        Stage::Provisional(mut finding, base, covered) => {
            // Only an interruption has kept the slow tests from being tried with it.
            finding.lack_other_tests();
            Some(Examined::of(case, *finding, base, covered))
        }
        Stage::Final(examined) => Some(*examined),
    };
    Ok(cases.iter().zip(stages).map(result).collect())
}

impl<'a> Turn<'a> {
    fn first(index: usize, pace: Pace, plan: Cow<'a, Plan>, baseline: Option<Cow<'a, TimedRun>>) -> Turn<'a> {
        let took = baseline.as_ref().map_or(Duration::ZERO, |baseline| baseline.took);
        Turn { index, pace, plan, baseline, paused: None, took, is_provisional: false }
    }
}

impl<'a> Examination<'a> {
    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add_first_turn(&self, turn: Turn<'a>) {
        self.queue.push(Rank::First(turn.pace, turn.index), Job::Turn(Box::new(turn)));
    }

    fn add_quick_tests(&self) {
        for (index, case) in self.cases.iter().enumerate() {
            if let Some(reason) = &case.test.ignored {
                self.finish(index, Examined::ignored(case, reason), None);
                continue;
            }
            self.state().forecast.add_test(case.pace);
            if case.pace != Pace::Slow {
                let turn = Turn::first(
                    index,
                    case.pace,
                    Cow::Borrowed(&case.plan),
                    case.baseline.as_deref().map(Cow::Borrowed),
                );
                self.add_first_turn(Turn { is_provisional: case.slow_tests.is_some(), ..turn });
            }
        }
    }

    fn add_postponed(&self) {
        let postponed = std::mem::take(&mut self.state().postponed);
        postponed.into_iter().for_each(|turn| self.add_first_turn(turn));
    }

    fn add_pairing(&self) {
        let mut open_by_module: BTreeMap<_, (_, Vec<_>)> = BTreeMap::new();
        for ((index, case), stage) in self.cases.iter().enumerate().zip(&self.state().stages) {
            if let Some(slow_tests) = &case.slow_tests
                && (case.pace == Pace::Slow || matches!(stage, Stage::Provisional(..)))
            {
                open_by_module
                    .entry(Arc::as_ptr(slow_tests))
                    .or_insert((&**slow_tests, Vec::new()))
                    .1
                    .push(index);
            }
        }
        for (slow_tests, open) in open_by_module.into_values() {
            self.queue.push(Rank::Pair(open[0]), Job::Pair(slow_tests, open));
        }
    }

    fn work(&self, job: Job<'a>) {
        let index = match &job {
            Job::Turn(turn) => turn.index,
            Job::Pair(_, open) => open[0],
        };
        // The call fails with the fault of the first case that has one, so later cases need not run.
        if interrupt::is_asked() || self.state().faults.range(..index).next().is_some() {
            return;
        }
        let result = match job {
            Job::Turn(turn) => self.take(*turn),
            Job::Pair(slow_tests, open) => self.pair(slow_tests, &open),
        };
        let mut state = self.state();
        state.faults.extend(result.err().map(|fault| (index, fault)));
        if let Some(time) = state.forecast.time_left(rayon::current_num_threads() as u32) {
            self.session.emit(SessionEvent::TimeLeft(time));
        }
    }

    fn pair(&self, slow_tests: &SlowTests, open: &[usize]) -> Result<(), HostError> {
        let slowest = open.iter().map(|index| &self.cases[*index]).max_by_key(|case| case.pace);
        slowest.into_iter().for_each(|case| self.session.emit(SessionEvent::TurnBegan { test: &case.id() }));
        let pairs = slow_tests.run()?;
        for &index in open {
            let case = &self.cases[index];
            let revision = pairs.revise(&case.test, &case.plan);
            let stage = std::mem::replace(&mut self.state().stages[index], Stage::Waiting);
            match (revision, stage) {
                (Revision::Check(plan, baseline), stage) => {
                    if matches!(stage, Stage::Provisional(..)) {
                        self.state().forecast.add_test(case.pace);
                    }
                    let turn =
                        Turn::first(index, case.pace, Cow::Owned(*plan), baseline.map(|it| Cow::Owned(*it)));
                    self.state().postponed.push(turn);
                }
                (revision, Stage::Provisional(mut finding, base, covered)) => {
                    if matches!(revision, Revision::LacksOtherTests) {
                        finding.lack_other_tests();
                    }
                    self.finish(index, Examined::of(case, *finding, base, covered), None);
                }
                (_, Stage::Waiting | Stage::Final(_)) => unreachable!("a slow test is always to be checked"),
            }
        }
        Ok(())
    }

    fn take(&self, mut turn: Turn<'a>) -> Result<(), HostError> {
        let (case, start) = (&self.cases[turn.index], Instant::now());
        let Case { module, test, .. } = case;
        self.session.emit(SessionEvent::TurnBegan { test: &case.id() });
        if turn.pace == Pace::Unknown && turn.paused.is_none() && self.cases.len() > 1 {
            turn.baseline = quick_baseline(&module.sandbox, test, Recorders::default())?.map(Cow::Owned);
            if turn.baseline.is_none() {
                let mut state = self.state();
                state.forecast.remove_test(turn.pace);
                state.forecast.add_test(Pace::Slow);
                state.postponed.push(Turn { pace: Pace::Slow, is_provisional: false, ..turn });
                return Ok(());
            }
        }
        let subject =
            Sandboxed { baseline: turn.baseline, ..Sandboxed::impatient(module.sandbox.clone(), test) };
        let (subject, paused) = match turn.paused {
            Some((base, paused)) => (Sandboxed { base, ..subject }, Some(paused)),
            None => (with_base(subject, &turn.plan)?, None),
        };
        let expected = paused.as_ref().map(|paused| paused.time_left());
        let step = (self.analysis)(&subject, &turn.plan, paused)?;
        let took = turn.took + start.elapsed();
        let rest = if let TurnResult::Paused(paused) = &step { paused.time_left() } else { Duration::ZERO };
        match expected {
            Some(expected) => self.state().forecast.note_second_turn(expected),
            None => self.state().forecast.note_first_turn(turn.pace, took, rest),
        }

        let Sandboxed { base, baseline, .. } = subject;
        match step {
            TurnResult::Paused(paused) => {
                let baseline = baseline.filter(|baseline| baseline.is_worth_keeping());
                let next = Turn { baseline, paused: Some((base, paused)), took, ..turn };
                self.queue.push(Rank::Second(rest, next.index), Job::Turn(Box::new(next)));
            }
            TurnResult::Done(finding, covered) => {
                let is_green = matches!(finding.verdict, Verdict::Stable | Verdict::Deterministic);
                // A slow partner could still change a pass, or add a cause under `attribute`, which alone sets `rates`.
                if turn.is_provisional && (is_green || finding.rates.is_some()) {
                    self.state().stages[turn.index] = Stage::Provisional(finding, base, covered);
                } else {
                    let timing = Timing { total: took, sampling: finding.spent };
                    self.finish(turn.index, Examined::of(case, *finding, base, covered), Some(timing));
                }
            }
        }
        Ok(())
    }

    fn finish(&self, index: usize, examined: Examined, timing: Option<Timing>) {
        let test = &examined.report;
        let is_accepted = test.verdict == Verdict::Flaky
            && self.session.config.accepted.iter().any(|accepted| accepted.pattern.matches(&test.id()));
        self.session.emit(SessionEvent::TestFinished {
            test,
            timing,
            is_news: test.is_fatal() && !is_accepted,
        });
        self.state().stages[index] = Stage::Final(Box::new(examined));
    }
}
