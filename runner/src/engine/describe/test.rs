//! Turns the finding about one test, or one run, into its report.

use super::advice::advice;
use super::diff::diff;
use super::frame::{answer, frame};
use super::sites::{expanded_at, sites};
use super::timeline::{self, ThreadLabels};
use crate::engine::{self, Effect, Ending, Facts, Finding, Sandboxed, Symptom, own_frame};
use crate::report::{
    Cause, FORMAT, Frame, Incident, ObservedValue, Outcome, Qualifier, Rate, RunReport, Sensitivity,
    Shrinking, Side, Step, TestId, TestReport, TracedChoice, Verdict, text,
};
use crate::wasm::{self, Difference, Entry, Failure, Run, Sandbox, Test};
use ndwasm_guest::wire::Value;
use ndwasm_model::factors::{order, schedule};
use ndwasm_model::{Deviation, Factor, World};
use std::collections::{HashMap, HashSet};

/// A traced choice has no more callers than this, so that it fits on a line.
const MOST_CALLERS: usize = 3;
/// A message or a value is cut here, so that a guest cannot make a report huge. `replay` shows all of it.
const LONGEST_MESSAGE: usize = 4 << 10;

/// Names one test and its worlds for the user.
pub trait Naming {
    fn id(&self) -> TestId;

    /// The file to point at for a test that has no line of its own.
    fn file(&self) -> String;

    fn token(&self, world: &World) -> String;

    /// The whole command that replays a token.
    fn replay(&self, token: &str) -> String;
}

/// One test of one module.
pub struct Described<'a> {
    pub test: &'a Test,
    pub naming: &'a dyn Naming,
}

impl Described<'_> {
    pub fn blank(&self, verdict: Verdict) -> TestReport {
        let declared = || {
            let own = wasm::Frame {
                function: None,
                place: self.test.declared.clone(),
                own: true,
                is_helper: false,
            };
            let own = frame(&own);
            Frame { file: own.file.clone().or_else(|| Some(self.naming.file())), ..own }
        };
        TestReport {
            declared: verdict.is_finding().then(declared),
            ..TestReport::blank(&self.naming.id(), verdict)
        }
    }

    pub fn ignored(&self, reason: &str) -> TestReport {
        let reason = (!reason.is_empty()).then(|| reason.to_owned());
        TestReport { reason, ..self.blank(Facts::of(Ending::Skips).verdict()) }
    }

    pub fn finding(&self, finding: Finding) -> TestReport {
        let mut report = match &finding.incident {
            Some(incident) => self.incident(incident, finding.verdict),
            None => self.blank(finding.verdict),
        };
        report.causes = finding.causes.iter().map(|cause| self.cause(cause)).collect();
        report.refused = finding.survived.as_ref().map(ToString::to_string);
        report.runs = finding.runs;
        report.cut_short = finding.cut_short;
        report.factors = finding.factors.into_iter().map(|(factor, it)| (factor, sensitivity(it))).collect();
        report.rates = finding.rates.map(|rates| {
            let rate = |it: engine::Rate| Rate { runs: it.runs, disagreed: it.disagreed };
            rates.into_iter().map(|(factor, it)| (factor, rate(it))).collect()
        });
        report
    }

    pub fn incident(&self, incident: &engine::Incident, verdict: Verdict) -> TestReport {
        if let wasm::Outcome::Skipped(reason) = &incident.outcome {
            return self.ignored(reason);
        }
        let (_, reason) = outcome(&incident.outcome, incident.excuse.as_ref());
        let token = self.naming.token(&incident.world);
        let [stdout, stderr] = incident.output.each_ref().map(|bytes| text::decode(bytes));
        let incident = Incident {
            replay: self.naming.replay(&token),
            token,
            deviating: incident.world.factors().iter().collect(),
            other_tests: other_tests(&incident.world).to_vec(),
            location: incident.outcome.location().map(|panic| self.failed_at(panic, &incident.stack)),
            stack: incident.stack.iter().map(frame).collect(),
            blocked: timeline::blocked(self.test, &incident.blocked, labels(self.test, &incident.world)),
            stdout,
            stderr,
        };
        TestReport { reason, incident: Some(incident), ..self.blank(verdict) }
    }

    pub fn cause(&self, cause: &engine::Cause) -> Cause {
        let (deviating, baseline) = (self.naming.token(&cause.world), self.naming.token(&World::BASELINE));
        let (verb, failure, step) = match &cause.effect {
            Effect::Fails(failure) => ("fails", Some(failure), None),
            Effect::Passes(failure) => ("passes", Some(failure), None),
            Effect::Differs(difference) => ("differs", None, Some(step(difference))),
        };
        let baseline_fails = matches!(cause.effect, Effect::Passes(_));
        let (failing, passing) = if baseline_fails { (baseline, deviating) } else { (deviating, baseline) };
        let clause = |deviation: &Deviation| {
            let mut sites = cause.sites.iter().filter(|site| site.deviation == *deviation);
            sites.find_map(|site| site.words?.label).map_or_else(|| deviation.describe(), str::to_owned)
        };
        let mut said = HashSet::new();
        let clauses =
            Vec::from_iter(cause.world.deviations.iter().map(clause).filter(|it| said.insert(it.clone())));
        let margin = cause.margin.as_ref().map(|margin| format!("{verb} once {margin}"));
        let lead = if baseline_fails { "passes only when " } else { "" };
        let tail = margin.as_ref().map(|margin| format!("; {margin}")).unwrap_or_default();
        let labels = labels(self.test, &cause.world);
        Cause {
            factors: cause.world.factors().iter().collect(),
            summary: format!("{lead}{}{tail}", clauses.join(", and ")),
            sites: sites(self.test, cause, labels),
            tests: other_tests(&cause.world).to_vec(),
            timeline: timeline::timeline(&cause.thread_events, labels),
            blocked: timeline::blocked(self.test, &cause.blocked, labels),
            replay: self.naming.replay(&failing),
            failing,
            passing: Some(passing),
            baseline_fails,
            margin,
            delay_ns: cause
                .world
                .deviations
                .iter()
                .filter_map(|it| it.answer.delay())
                .max()
                .filter(|_| !baseline_fails),
            failure: failure.map(message),
            location: match failure {
                Some(Failure::Trap(_)) => {
                    own_frame(&cause.failure_stack).and_then(|it| it.place.as_ref()).map(location)
                }
                _ => failure.and_then(Failure::location).map(|it| self.failed_at(it, &cause.failure_stack)),
            },
            step,
            refused: cause.refusal.as_ref().map(ToString::to_string),
            // A failure of the baseline needs no deviation, so it is not rare.
            rarity: cause
                .world
                .deviations
                .iter()
                .filter(|_| !baseline_fails)
                .map(|it| it.answer.rarity())
                .sum(),
            sides: cause.run_diff.iter().map(Side::of).collect(),
            shrinking: Shrinking::of("deviating choices", &cause.sizes),
            advice: advice(cause),
            ..Cause::default()
        }
    }

    /// Where the user's code fails. A panic inside a library, such as one for snapshots, is shown at the call that led there.
    fn failed_at(&self, panic: &str, stack: &[wasm::Frame]) -> String {
        let is_at = |place: &wasm::Place| panic.starts_with(&format!("{}:", place.path.display()));
        let is_foreign = stack.iter().any(|frame| !frame.own && frame.place.as_ref().is_some_and(is_at));
        let own = own_frame(stack).and_then(|frame| frame.place.as_ref()).or(expanded_at(self.test, stack));
        own.filter(|_| is_foreign).map_or_else(|| panic.to_owned(), location)
    }
}

fn labels<'a>(test: &Test, world: &'a World) -> ThreadLabels<'a> {
    ThreadLabels { starts_in_test: matches!(test.entry, Entry::Direct { .. }), others: other_tests(world) }
}

fn other_tests(world: &World) -> &[String] {
    let order = world.deviations.iter().find_map(|it| <&order::Answer>::try_from(&it.answer).ok());
    order.map_or(&[], order::Answer::tests)
}

/// The report of one run of `test` that was given `world`.
pub fn run(module: &str, test: &Test, sandbox: &Sandbox, world: &World, run: &Run) -> RunReport {
    let words = |deviation: &Deviation| format!("{}: {}", deviation.factor(), deviation.describe());
    let unreached = world.deviations.iter().filter(|it| {
        ![schedule::PATIENCE, schedule::PLAIN_STATICS].contains(&it.question())
            && !run.consumed.deviations.contains(it)
    });
    let (outcome, reason) = outcome(&run.outcome, run.excuse());
    let blocked = engine::blocked(&Sandboxed::new(sandbox.clone(), test), world, run);
    RunReport {
        format: FORMAT,
        outcome,
        digest: run.digest().to_string(),
        module: module.to_owned(),
        name: test.name.clone(),
        guest_exit_code: run.exit_code,
        reason,
        stack: sandbox.frames(&run.stack).iter().filter(|_| outcome != Outcome::Pass).map(frame).collect(),
        blocked: timeline::blocked(test, &blocked, labels(test, world)),
        deviations: run.consumed.deviations.iter().map(words).collect(),
        unreached: unreached.map(words).collect(),
        trace: None,
        strace: None,
        observed: observed(run),
        verified: None,
        stdout: text::decode(&run.stdout),
        stderr: text::decode(&run.stderr),
        notes: Vec::new(),
    }
}

impl RunReport {
    /// Makes this the report of a failure after all, since another world passes with no more than `run` was given.
    pub(crate) fn withdraw_excuse(&mut self, run: &Run) {
        let (outcome, reason) = outcome(&run.outcome, None);
        self.notes.extend(run.excuse().map(|refusal| format!("on the way to this failure {refusal}")));
        (self.outcome, self.reason) = (outcome, reason);
    }
}

/// Each value that was kept, but for a pool that is as it was.
fn observed(run: &Run) -> Vec<ObservedValue> {
    let mut last = HashMap::new();
    let is_changed = |(index, it): &(usize, &wasm::Observed)| {
        let is_pool =
            it.step > 0 && index.checked_sub(1).is_some_and(|before| run.observed[before].step == it.step);
        last.insert(it.name.clone(), it.ordered) != Some(it.ordered) || !is_pool
    };
    let shown = run.observed.iter().enumerate().filter(is_changed).filter_map(|(index, it)| {
        let value = text::cut(&Value::read(it.value.as_ref()?).to_string(), LONGEST_MESSAGE);
        Some(ObservedValue {
            step: it.step.checked_sub(1).unwrap_or(index),
            name: it.name.to_string(),
            value,
        })
    });
    shown.take(ObservedValue::MOST).collect()
}

/// rustc calls a test from a closure that is named as if it were inside it.
fn is_closure_round(outer: &wasm::Frame, test: &wasm::Frame) -> bool {
    let path = |frame: &wasm::Frame| frame.function.as_deref().map(wasm::function_path);
    path(outer) == path(test).map(|test| test + "::{closure}")
}

pub fn trace(sandbox: &Sandbox, run: &Run) -> Vec<TracedChoice> {
    let choices = run.traced.iter().map(|traced| {
        let (asked, frames) = (&traced.asked, sandbox.frames(&traced.stack));
        let own = own_frame(&frames);
        let mut callers = Vec::from_iter(frames.iter().skip_while(|it| Some(*it) != own).filter(|it| it.own));
        if let [.., test, outermost] = callers[..]
            && is_closure_round(outermost, test)
        {
            callers.pop();
        }
        TracedChoice {
            factor: asked.choice.question.factor,
            answer: answer(asked),
            deviates: asked.deviation.is_some(),
            frame: own.map(frame).unwrap_or_default(),
            callers: callers.into_iter().skip(1).take(MOST_CALLERS).map(frame).collect(),
        }
    });
    choices.collect()
}

fn outcome(outcome: &wasm::Outcome, excuse: Option<&wasm::Refusal>) -> (Outcome, Option<String>) {
    match (outcome, excuse) {
        (_, Some(refusal)) => (Outcome::Unsupported, Some(refusal.to_string())),
        (wasm::Outcome::Pass, None) => (Outcome::Pass, None),
        (wasm::Outcome::Fail(failure), None) => (Outcome::Fail, Some(message(failure))),
        (wasm::Outcome::Limit(limit), None) => (Outcome::Limit, Some(limit.to_string())),
        (wasm::Outcome::Unsupported(_) | wasm::Outcome::Skipped(_), None) => {
            (Outcome::Unsupported, Some(outcome.to_string()))
        }
    }
}

/// What a bug does, in one line.
pub fn symptom(symptom: &Symptom) -> String {
    match symptom {
        Symptom::Fails(signature) => {
            let (failure, said) = (&signature.failure, text::cut(&signature.headline, 200));
            match failure.location() {
                Some(location) => format!("it panics at {location}: {said}"),
                None if matches!(failure, Failure::Exit(_)) && !said.is_empty() => {
                    format!("{failure}: {said}")
                }
                None => text::cut(&failure.to_string(), 200),
            }
        }
        Symptom::Differs { stream, sites } => {
            let site = |(factor, frame): &(Factor, Option<wasm::Frame>)| {
                let place = frame.as_ref().and_then(|frame| frame.place.as_ref());
                format!(
                    "{factor}{}",
                    place.map(|it| format!(" at {}:{}", it.file, it.line)).unwrap_or_default()
                )
            };
            let causes = Vec::from_iter(sites.iter().map(site)).join(" and ");
            format!("{} differs by {causes}", stream.as_deref().unwrap_or("a file"))
        }
    }
}

pub fn message(failure: &Failure) -> String {
    text::cut(&failure.to_string(), LONGEST_MESSAGE)
}

fn sensitivity(sensitivity: engine::Sensitivity) -> Sensitivity {
    match sensitivity {
        engine::Sensitivity::Untouched => Sensitivity::Untouched,
        engine::Sensitivity::Stable => Sensitivity::Stable,
        engine::Sensitivity::Sensitive => Sensitivity::Sensitive,
    }
}

fn step(difference: &Difference) -> Step {
    Step {
        index: difference.index,
        name: difference.id.name.clone(),
        path: difference.path.clone(),
        line: if let wasm::Position::Line(line) = difference.id.place { Some(line) } else { None },
        qualifier: match difference.qualifier {
            wasm::Qualifier::Order => Qualifier::OrderNonDet,
            wasm::Qualifier::Value => Qualifier::NonDet,
        },
        diff: diff(&difference.texts),
    }
}

fn location(place: &wasm::Place) -> String {
    format!("{}:{}:{}", place.file, place.line, place.column.unwrap_or(1))
}
