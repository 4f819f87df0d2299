//! The options and the state of one exploration.

use super::discovery::Exploration;
use super::steps;
use crate::engine::sample::context::Plan;
use crate::engine::sample::subject::Subject;
use crate::reduce::Probability;
use crate::wasm::{HostError, Outcome, Recorders};
use ndwasm_guest::wire::script::{self, Description, Script, Task};
use ndwasm_model::{Factor, FactorSet, World};
use std::time::Duration;

/// How often a bug whose reduction missed the target probability is looked for again from another
/// sequence. The target may be out of reach, so this is bounded.
const FRESH_STARTS: u32 = 8;

/// How many sequences to try, and of what kind. The [`Plan`] says which worlds they run in.
#[derive(Clone, Debug)]
pub struct ExploreOptions {
    pub sequences: u64,
    pub steps: usize,
    /// How many worlds each sequence gets besides its baseline.
    pub worlds: u64,
    /// The counted work of all sequences, without what reducing them takes.
    pub budget: Option<Duration>,
    /// Whether each sequence leaves out some actions, so that the others come up more often.
    pub swarms: bool,
    /// Whether an action that fails is called again, to check that it fails alike and changes nothing.
    pub retries: bool,
    /// If set, only these pools are compared, and only after the last step.
    pub final_pools: Option<Vec<usize>>,
    /// The actions that no sequence has.
    pub skipped: Vec<usize>,
    pub probability: Option<Probability>,
}

/// An action that would show a known bug again.
pub(super) struct Avoided {
    pub action: usize,
    /// Those that must vary for the bug to show. A plain failure has none.
    pub factors: FactorSet,
}

pub struct Explorer<'a> {
    pub(super) subject: &'a dyn Subject,
    pub(super) plan: &'a Plan,
    pub(super) options: &'a ExploreOptions,
    pub(super) description: &'a Description,
    pub(super) avoided: Vec<Avoided>,
    /// Actions that are never taken: the user skipped them, or they hit a limit or a refusal.
    pub(super) barred: Vec<usize>,
    /// For each action, how often its value was suspected of being constant and proved to vary.
    pub(super) false_alarms: Vec<u32>,
    /// What is left of [`FRESH_STARTS`].
    pub(super) fresh_starts: u32,
    pub found: Exploration,
}

/// Asks the harness for its description. If it gives no valid one, the inner error is how that run ended.
pub fn describe(subject: &dyn Subject) -> Result<Result<Description, Outcome>, HostError> {
    let script = Script { task: Task::Describe, retries: false, final_pools: None, constant: Vec::new() };
    let run =
        subject.given(&script::encode(&script), Duration::MAX).run(World::BASELINE, Recorders::default())?;
    Ok(run.played.description.filter(steps::is_valid).ok_or(run.outcome))
}

impl<'a> Explorer<'a> {
    pub fn new(
        subject: &'a dyn Subject,
        plan: &'a Plan,
        options: &'a ExploreOptions,
        description: &'a Description,
    ) -> Self {
        let actions = description.actions.len();
        let is_seen_in_full =
            subject.is_seen_in_full() && plan.factors.contains(Factor::Layout) && options.worlds > 0;
        let found = Exploration { taken: vec![0; actions], is_seen_in_full, ..Exploration::default() };
        Explorer {
            subject,
            plan,
            options,
            description,
            avoided: Vec::new(),
            barred: options.skipped.clone(),
            false_alarms: vec![0; actions],
            fresh_starts: FRESH_STARTS,
            found,
        }
    }

    pub(super) fn script(&self, task: Task) -> Script {
        Script {
            task,
            retries: self.options.retries,
            final_pools: self.options.final_pools.clone(),
            constant: Vec::new(),
        }
    }

    pub(super) fn given(&self, script: &Script) -> Box<dyn Subject + 'a> {
        self.subject.given(&script::encode(script), Duration::MAX)
    }
}
