//! What exploring a harness finds, and when two findings are the same bug.

use crate::engine::finding::{Cause, Effect, Incident};
use crate::engine::input::reduction::Measured;
use crate::engine::sample::subject::own_frame;
use crate::wasm::{Failure, HarnessRun, Outcome};
use ndwasm_guest::wire::script::{Breach, Step};
use ndwasm_model::FactorSet;
use std::time::Duration;

/// One bug, reduced.
#[derive(Clone, Debug)]
pub struct Discovery {
    pub script: Vec<u8>,
    /// What the harness did in the world that goes wrong.
    pub played: HarnessRun,
    pub effect: Discovered,
    /// The action that is to blame, unless it is the harness itself.
    pub culprit: Option<usize>,
    /// For a value that should have varied between worlds and did not: that value, as text.
    pub constant: Option<String>,
    /// Only if a probability was asked for.
    pub likelihood: Option<Measured>,
    /// How many steps it had, after each stage of the reduction.
    pub sizes: Vec<u64>,
}

#[derive(Clone, Debug)]
pub enum Discovered {
    Flaky(Box<Cause>),
    /// It fails in every world tried.
    Fails(Box<Incident>),
}

/// A run that hit a limit, or needed what the sandbox lacks.
pub struct Stopped {
    pub script: Vec<u8>,
    pub steps: Vec<Step>,
    pub incident: Box<Incident>,
}

/// The result of exploring one harness.
#[derive(Default)]
pub struct Exploration {
    pub discoveries: Vec<Discovery>,
    /// The first such run.
    pub stopped: Option<Stopped>,
    pub sequences: u64,
    pub runs: u64,
    pub work: Duration,
    /// How often each action was taken in a baseline.
    pub taken: Vec<u64>,
    pub chosen: FactorSet,
    /// Whether the budget or an interrupt ended it.
    pub cut_short: bool,
    /// Whether the limit on the number of reductions ended it.
    pub gave_up: bool,
    /// Whether no choice could have gone unseen, and addresses were varied.
    pub is_seen_in_full: bool,
    /// Actions that change a pool, and were never seen to do anything new the second time.
    pub idempotent: Vec<usize>,
}

impl Discovery {
    pub fn failure(&self) -> Option<&Failure> {
        match &self.effect {
            Discovered::Fails(incident) => match &incident.outcome {
                Outcome::Fail(failure) => Some(failure),
                _ => None,
            },
            Discovered::Flaky(cause) => match &cause.effect {
                Effect::Fails(failure) | Effect::Passes(failure) => Some(failure),
                Effect::Differs(_) => None,
            },
        }
    }

    /// Whether the bug is that two worlds give different values. That includes a repeated step whose two
    /// results differ only in a deviating world.
    pub(super) fn is_difference(&self) -> bool {
        let Discovered::Flaky(cause) = &self.effect else { return false };
        match cause.effect {
            Effect::Fails(_) => matches!(self.played.breach, Some(Breach::Failure | Breach::Idempotence)),
            Effect::Passes(_) => false,
            Effect::Differs(_) => true,
        }
    }

    /// Whether this is the same failure: at the same place, and of the same rule of the harness.
    pub fn fails_like(&self, failure: &Failure, played: &HarnessRun) -> bool {
        self.failure().is_some_and(|own| own.is_like(failure)) && self.played.breach == played.breach
    }

    /// Whether both are the same bug. Two differences are if they have the same action and the same
    /// sites.
    pub(super) fn is_like(&self, other: &Discovery) -> bool {
        let sites = |discovery: &Discovery| match &discovery.effect {
            Discovered::Flaky(cause) => Vec::from_iter(
                cause.sites.iter().map(|it| (it.deviation.factor(), own_frame(&it.stack).cloned())),
            ),
            Discovered::Fails(_) => Vec::new(),
        };
        match (self.failure(), other.failure()) {
            _ if self.is_difference() && other.is_difference() => {
                self.culprit == other.culprit && sites(self) == sites(other)
            }
            (_, Some(failure)) => self.fails_like(failure, &other.played),
            (None, None) => self.culprit == other.culprit && sites(self) == sites(other),
            _ => false,
        }
    }
}
