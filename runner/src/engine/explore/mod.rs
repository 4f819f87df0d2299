//! `explore`: generates sequences of a harness's actions, checks each in several worlds, and reduces
//! what it finds.
//!
//! Sequence k follows from the seed, k and what the sequences before it found. So the result is the
//! same at any job count.

mod blame;
mod idempotence;
mod investigate;
mod sequence;
mod steps;
mod suite;

pub use suite::Regression;

use super::finding::{Cause, Incident};
use super::sample::context::Plan;
use super::sample::subject::Subject;
use crate::reduce::{Probability, Share};
use crate::wasm::{HarnessRun, HostError, Outcome, Recorders, interrupt};
use ndwasm_guest::wire::script::{self, Description, Script, Step, Task};
use ndwasm_model::{Factor, FactorSet, World};
use rayon::prelude::*;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

/// Each worker gets this many sequences at a time. Those after one that finds something are done again.
const BATCH: u64 = 8;
/// Exploring ends after this many reductions, and as many more for each action.
const INVESTIGATIONS: [usize; 2] = [16, 4];

const FRESH_STARTS: u32 = 8;

/// What to try, besides what the plan says of worlds.
#[derive(Clone, Debug)]
pub struct ExploreOptions {
    pub sequences: u64,
    pub steps: usize,
    /// For each sequence, besides its baseline.
    pub worlds: u64,
    /// The counted work of all sequences, without what reducing them takes.
    pub budget: Option<Duration>,
    /// Whether each sequence leaves out some actions, so that the others come up more often.
    pub swarms: bool,
    pub retries: bool,
    pub final_pools: Option<Vec<usize>>,
    /// The actions that no sequence has.
    pub skipped: Vec<usize>,
    pub probability: Option<Probability>,
}

/// One bug, reduced.
#[derive(Clone, Debug)]
pub struct Discovery {
    pub script: Vec<u8>,
    /// What the harness did in the world that goes wrong.
    pub played: HarnessRun,
    pub effect: Discovered,
    /// The action that is to blame, unless it is the harness itself.
    pub culprit: Option<usize>,
    /// The value that should have varied, in words.
    pub constant: Option<String>,
    pub likelihood: Option<(bool, Share)>,
    /// How many steps it had, as it was reduced.
    pub sizes: Vec<u64>,
}

#[derive(Clone, Debug)]
pub enum Discovered {
    Flaky(Box<Cause>),
    /// It fails in every world tried.
    Fails(Box<Incident>),
}

#[derive(Default)]
pub struct Exploration {
    pub discoveries: Vec<Discovery>,
    /// The first run that hit a limit or needed what the sandbox lacks, with its script and steps.
    pub stopped: Option<(Vec<u8>, Vec<Step>, Box<Incident>)>,
    pub sequences: u64,
    pub runs: u64,
    pub work: Duration,
    /// How often each action was taken in a baseline.
    pub taken: Vec<u64>,
    pub chosen: FactorSet,
    /// Whether the budget ended it, or the bound on reductions.
    pub cut_short: bool,
    pub gave_up: bool,
    /// Whether every choice shows, and addresses were varied.
    pub is_seen_in_full: bool,
    /// Actions that change a pool, and were never seen to do anything new the second time.
    pub idempotent: Vec<usize>,
}

pub struct Explorer<'a> {
    subject: &'a dyn Subject,
    plan: &'a Plan,
    options: &'a ExploreOptions,
    description: &'a Description,
    /// Actions that would show a known bug again, each with the factors that the bug needs to differ.
    /// A failure has none.
    avoided: Vec<(usize, FactorSet)>,
    /// Actions that are skipped, or that a run was stopped in.
    barred: Vec<usize>,
    /// For each action, how often its value seemed not to vary, and then did.
    acquittals: Vec<u32>,
    /// How many more findings that miss their probability are looked for again.
    fresh_starts: u32,
    pub found: Exploration,
}

/// What the harness says of itself, or the run in which it did not.
pub fn describe(subject: &dyn Subject) -> Result<Result<Description, Outcome>, HostError> {
    let script = Script { task: Task::Describe, retries: false, final_pools: None, constant: Vec::new() };
    let run =
        subject.given(&script::encode(&script), Duration::MAX).run(World::BASELINE, Recorders::default())?;
    Ok(run.played.description.filter(steps::is_sound).ok_or(run.outcome))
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
            acquittals: vec![0; actions],
            fresh_starts: FRESH_STARTS,
            found,
        }
    }

    fn script(&self, task: Task) -> Script {
        Script {
            task,
            retries: self.options.retries,
            final_pools: self.options.final_pools.clone(),
            constant: Vec::new(),
        }
    }

    fn given(&self, script: &Script) -> Box<dyn Subject + 'a> {
        self.subject.given(&script::encode(script), Duration::MAX)
    }

    fn has_spent_budget(&self) -> bool {
        self.found.sequences > 0 && self.options.budget.is_some_and(|budget| self.found.work >= budget)
    }

    /// `report` is told of each step forward.
    pub fn explore(&mut self, report: impl Fn(&Exploration)) -> Result<(), HostError> {
        let mut investigations = INVESTIGATIONS[0] + INVESTIGATIONS[1] * self.description.actions.len();
        while self.found.sequences < self.options.sequences {
            if investigations == 0 || interrupt::is_asked() || self.has_spent_budget() {
                (self.found.gave_up, self.found.cut_short) = (investigations == 0, investigations > 0);
                break;
            }
            let first = self.found.sequences;
            let batch =
                first..self.options.sequences.min(first + BATCH * rayon::current_num_threads() as u64);
            let end = AtomicU64::new(u64::MAX);
            let attempts: Vec<_> = Vec::from_iter(batch)
                .into_par_iter()
                .with_max_len(1)
                .filter_map(|k| self.attempt_before(k, &end))
                .collect();
            let read_clock = self.reads_clock();
            for attempt in attempts {
                if let Some(suspect) = attempt?.add_to(&mut self.found) {
                    investigations -= 1;
                    if !self.investigate(suspect)? {
                        return Ok(());
                    }
                    break;
                }
                // From here on sequences may sleep, so the rest of this batch is out of date too.
                if self.reads_clock() != read_clock || self.has_spent_budget() {
                    break;
                }
            }
            report(&self.found);
        }
        self.found.idempotent = self.seem_idempotent()?;
        Ok(())
    }
}
