//! Turns what `explore` found in one harness into its report.

use super::standalone::Writer;
use super::test::{Described, Naming, message};
use crate::engine::explore::{self, Discovered, Discovery, ExploreOptions};
use crate::engine::{Effect, Ending, Facts};
use crate::report::{Cause, Exploration, Likelihood, Sensitivity, Shrinking, TestReport};
use crate::wasm::{Outcome, Test};
use ndwasm_guest::wire::script::{Breach, Description};
use ndwasm_model::{Factor, FactorSet, World};

/// A run that was stopped is not reduced, and shows this many of its last steps, where the trouble usually is.
const LAST_STEPS: usize = 8;

/// One harness of one module.
pub(crate) struct Explored<'a> {
    pub test: &'a Test,
    pub description: &'a Description,
    pub options: &'a ExploreOptions,
    pub factors: FactorSet,
    /// Names the worlds of one script.
    pub naming: &'a dyn Fn(&[u8]) -> Box<dyn Naming + 'a>,
}

impl Explored<'_> {
    pub fn report(&self, found: &explore::Exploration) -> TestReport {
        let mut causes =
            Vec::from_iter(found.discoveries.iter().zip(1..).map(|(it, number)| self.cause(it, number)));
        // Findings with one cause stand together.
        causes.sort_by_cached_key(|cause| (cause.factors.clone(), cause.places(), cause.steps.len()));
        let is_flaky = causes.iter().any(|cause| !cause.factors.is_empty());
        let has_stepped = found.taken.iter().any(|count| *count > 0);
        let stopped = found.stopped.as_ref().map(|stopped| &stopped.incident.outcome);
        let baseline = match stopped {
            _ if !causes.is_empty() => Ending::Fails,
            Some(Outcome::Limit(_)) => Ending::HitsLimit,
            None if has_stepped => Ending::Passes,
            _ => Ending::Refused,
        };
        let nothing_varies = found.chosen.is_empty() && found.is_seen_in_full && !found.cut_short;
        let verdict = Facts { worlds_disagree: is_flaky, nothing_varies, ..Facts::of(baseline) }.verdict();
        let blank = || self.described(&*(self.naming)(&[])).blank(verdict);
        let mut report = match &found.stopped {
            Some(explore::Stopped { script, steps, incident }) => {
                let mut report = self.described(&*(self.naming)(script)).incident(incident, verdict);
                let last = steps.iter().skip(steps.len().saturating_sub(LAST_STEPS));
                let last: String =
                    last.map(|step| format!("\n{}", self.description.line(step, true))).collect();
                report
                    .reason
                    .iter_mut()
                    .for_each(|it| *it += &format!("\nthe last of its {} steps:{last}", steps.len()));
                report
            }
            None if causes.is_empty() && !has_stepped => TestReport {
                reason: Some("no action that is left can take a first step".to_owned()),
                ..blank()
            },
            None => blank(),
        };
        report.reason = report.reason.or_else(|| causes.first()?.failure.clone().filter(|_| !is_flaky));
        let sensitivity = |factor: Factor| match found.chosen.contains(factor) || factor == Factor::Layout {
            _ if causes.iter().any(|cause| cause.factors.contains(&factor)) => Sensitivity::Sensitive,
            true => Sensitivity::Stable,
            false => Sensitivity::Untouched,
        };
        report.factors = self.factors.iter().map(|factor| (factor, sensitivity(factor))).collect();
        if found.gave_up {
            let sequences = found.sequences;
            report.reason.get_or_insert(format!(
                "exploring ended after {sequences} sequences, at its bound on reductions"
            ));
        }
        (report.runs, report.cut_short) = (found.runs, found.cut_short);
        TestReport { exploration: Some(self.exploration(found)), causes, ..report }
    }

    fn described<'n>(&'n self, naming: &'n dyn Naming) -> Described<'n> {
        Described { test: self.test, naming }
    }

    fn names(&self, keep: impl Fn(usize) -> bool) -> Vec<String> {
        // The last action is the sleep that every harness has.
        let own = self.description.actions.iter().take(self.description.actions.len() - 1);
        own.enumerate().filter(|(index, _)| keep(*index)).map(|(_, action)| action.name.clone()).collect()
    }

    fn exploration(&self, found: &explore::Exploration) -> Exploration {
        let flaky = || {
            found.discoveries.iter().filter_map(|discovery| match &discovery.effect {
                Discovered::Flaky(cause) => Some((discovery.culprit, &cause.effect)),
                Discovered::Fails(_) => None,
            })
        };
        let fields = flaky().filter_map(|(_, effect)| match effect {
            Effect::Differs(difference) => super::advice::opaque_field(difference),
            _ => None,
        });
        Exploration {
            sequences: found.sequences,
            steps: found.taken.iter().sum(),
            nondeterministic: self.names(|action| flaky().any(|(culprit, _)| culprit == Some(action))),
            never_taken: self
                .names(|action| found.taken[action] == 0 && !self.options.skipped.contains(&action)),
            seem_idempotent: self.names(|action| found.idempotent.contains(&action)),
            opaque_fields: std::collections::BTreeSet::from_iter(fields).into_iter().collect(),
        }
    }

    fn cause(&self, discovery: &Discovery, number: usize) -> Cause {
        let (naming, played) = ((self.naming)(&discovery.script), &discovery.played);
        let action =
            discovery.culprit.and_then(|it| self.description.actions.get(it)).map(|it| it.name.clone());
        let mut cause = match &discovery.effect {
            Discovered::Flaky(cause) => self.described(&*naming).cause(cause),
            Discovered::Fails(_) => failing(discovery, &*naming, action.as_deref().unwrap_or_default()),
        };
        if let (Discovered::Flaky(own), Some(step)) = (&discovery.effect, &mut cause.step)
            && let Effect::Differs(difference) = &own.effect
        {
            step.index = difference.step.unwrap_or(0);
        }
        let likelihood = self.options.probability.zip(discovery.likelihood);
        Cause {
            steps: played.taken.iter().map(|it| self.description.line(&it.step, it.is_stored)).collect(),
            test: Writer { harness: &self.test.name, description: self.description }
                .discovery(discovery, number),
            probability: likelihood.map(|(asked, found)| Likelihood::of(asked, found.is_met, found.share)),
            action,
            shrinking: Shrinking::of("steps", &discovery.sizes),
            ..cause
        }
    }
}

/// A failure that needs no deviation.
fn failing(discovery: &Discovery, naming: &dyn Naming, action: &str) -> Cause {
    let (failure, played) = (discovery.failure(), &discovery.played);
    let message = failure.map(message).unwrap_or_default();
    let headline = message.lines().next().unwrap_or_default().to_owned();
    let (summary, advice) = match &played.breach {
        Some(Breach::Property) => (headline, "the last step broke it"),
        Some(Breach::UnexpectedError) => (headline, "if this error is right, add it to `expect`"),
        Some(Breach::Failure) => (
            headline,
            "check before you change anything; if a failure may have an effect, mark the action `no_retry`",
        ),
        Some(Breach::Idempotence) => {
            (headline, "make the second call change nothing, or remove `idempotent`")
        }
        Some(Breach::Reference) => {
            (headline, "one of the two is wrong, in the last step or in what an earlier one left")
        }
        Some(Breach::Constant) => {
            (headline, "draw it from the system's random source, and not from a fixed seed or a count")
        }
        Some(Breach::Unserialisable) => (
            headline,
            "the harness is at fault: mark the pool or the action `opaque`, or wrap the field in `Opaque`",
        ),
        Some(Breach::NoAction) => {
            (headline, "the harness is at fault: add an action that needs no pool and has no guard")
        }
        None if played.guarding.is_some() => (
            format!("the guard of `{action}` panics"),
            "the harness is at fault: a guard must give an answer for any arguments",
        ),
        None if played.checking.is_some() => {
            (format!("a property panics after `{action}`"), "the last step broke it")
        }
        None => (format!("`{action}` panics"), "if it must not be called so, give the action a `guard`"),
    };
    let token = naming.token(&World::BASELINE);
    Cause {
        summary,
        replay: naming.replay(&token),
        failing: token,
        failure: Some(message),
        location: failure.and_then(|it| it.location()).map(str::to_owned),
        advice: advice.to_owned(),
        ..Cause::default()
    }
}
