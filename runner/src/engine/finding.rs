//! What analysis finds out about one test.

use super::sample::verdict::Verdict;
use crate::wasm::{AccessKind, Actor, Difference, Failure, Frame, Outcome, Refusal};
use ndwasm_model::{Asked, Deviation, Factor, World};
use std::collections::BTreeMap;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Finding {
    pub verdict: Verdict,
    /// Empty unless it is flaky.
    pub causes: Vec<Cause>,
    /// If it is not flaky, the run that did not pass.
    pub incident: Option<Box<Incident>>,
    /// How many of its saved worlds no longer reach all their deviations.
    pub stale_worlds: usize,
    /// The sampled worlds that the verdict rests on, the baseline included.
    pub runs: u64,
    /// Whether the budget ended the sampling.
    pub cut_short: bool,
    /// The real time that its sampled worlds took after the baseline, summed over all cores.
    pub spent: Duration,
    pub factors: BTreeMap<Factor, Sensitivity>,
    pub rates: Option<BTreeMap<Factor, Rate>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sensitivity {
    Untouched,
    Stable,
    Sensitive,
}

/// Of the worlds in which one factor alone deviated, how many disagreed with the baseline.
#[derive(Clone, Copy, Debug)]
pub struct Rate {
    pub runs: u64,
    pub disagreed: u64,
}

/// A run that did not pass.
#[derive(Clone, Debug)]
pub struct Incident {
    pub world: World,
    pub outcome: Outcome,
    /// The refusal that may be why it did not pass.
    pub excuse: Option<Refusal>,
    pub stack: Vec<Frame>,
    /// In a deadlock, where each thread is blocked.
    pub blocked: Vec<ThreadEvent>,
    /// The end of each of its streams.
    pub output: [Vec<u8>; 2],
}

/// A smallest world that changes the baseline's result.
#[derive(Clone, Debug)]
pub struct Cause {
    pub world: World,
    pub effect: Effect,
    /// What the sandbox refused the world that fails.
    pub refusal: Option<Refusal>,
    /// One for each deviation.
    pub sites: Vec<Site>,
    /// For a race or another test: who did what, in order.
    pub turns: Vec<ThreadEvent>,
    /// In a deadlock, where each thread is blocked.
    pub blocked: Vec<ThreadEvent>,
    /// Completes "once ...", where the result tips over at a figure.
    pub margin: Option<String>,
    pub sides: [Side; 2],
    /// How many choices deviated, as the world was reduced.
    pub sizes: Vec<u64>,
}

/// One of two runs, from where they part.
#[derive(Clone, Debug)]
pub struct Side {
    pub choices: Vec<(Asked, Option<Frame>)>,
    pub output: Vec<Vec<u8>>,
    pub outcome: Outcome,
}

/// What a cause does.
#[derive(Clone, Debug)]
pub enum Effect {
    Fails(Failure),
    /// The baseline has this failure, and the cause's world passes.
    Passes(Failure),
    /// Both pass, with the baseline's value first.
    Differs(Difference),
}

/// One act of one thread.
#[derive(Clone, Debug)]
pub struct ThreadEvent {
    pub actor: Actor,
    pub kind: AccessKind,
    /// Whether a deviation had another thread run here.
    pub deviates: bool,
    /// Whether this is the other side of a deviation's own site.
    pub is_side: bool,
    pub stack: Vec<Frame>,
}

/// Where a deviation enters the guest.
#[derive(Clone, Debug)]
pub struct Site {
    pub deviation: Deviation,
    /// Innermost first. Empty for a deviation that is there from the start.
    pub stack: Vec<Frame>,
    /// The step of a harness in which it enters.
    pub step: Option<usize>,
}
