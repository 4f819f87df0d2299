//! What the engine finds out about one test, as typed data for the report to render.

use super::sample::verdict::Verdict;
use crate::wasm::{
    AccessKind, AccessResult, Awaiter, Difference, Failure, Frame, Outcome, Refusal, ThreadInfo,
};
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
    /// What the sandbox refused it in the baseline, or what ended another world early, if it passes all the same.
    pub survived: Option<Refusal>,
    /// How many of its saved worlds no longer use all their deviations, because the test has changed.
    pub stale_worlds: usize,
    /// The sampled worlds that the verdict rests on, the baseline included.
    pub runs: u64,
    /// Whether the budget ended the sampling.
    pub cut_short: bool,
    /// The real time that its sampled worlds took after the baseline, summed over all cores.
    pub spent: Duration,
    pub factors: BTreeMap<Factor, Sensitivity>,
    /// Only `attribute` measures these.
    pub rates: Option<BTreeMap<Factor, Rate>>,
}

/// Whether a test depends on a factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sensitivity {
    /// The factor never reached the test.
    Untouched,
    /// It did, and changed no result.
    Stable,
    /// It is part of a cause.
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
    /// The end of its standard output and of its standard error.
    pub output: [Vec<u8>; 2],
}

/// A smallest world that changes the baseline's result.
#[derive(Clone, Debug)]
pub struct Cause {
    pub world: World,
    pub effect: Effect,
    /// What the sandbox refused in the failing run, if anything.
    pub refusal: Option<Refusal>,
    /// Where the failing run ended, if one of the two fails.
    pub failure_stack: Vec<Frame>,
    /// One for each deviation.
    pub sites: Vec<Site>,
    /// For a race or a clash with another test: which thread did what, in order.
    pub thread_events: Vec<ThreadEvent>,
    /// In a deadlock, where each thread is blocked.
    pub blocked: Vec<ThreadEvent>,
    /// The threshold at which the result changes, if there is one. It completes "fails once ...".
    pub margin: Option<String>,
    /// The baseline's run and this world's, from where they first differ.
    pub run_diff: [ComparedRun; 2],
    /// How many choices deviated, after each stage of the reduction.
    pub sizes: Vec<u64>,
    /// Whether the bound on reducing was reached before the world was a smallest one.
    pub is_cut_short: bool,
}

/// One of two compared runs, from where they first differ.
#[derive(Clone, Debug)]
pub struct ComparedRun {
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

/// One thing that a thread did, such as a write or a wait.
#[derive(Clone, Debug)]
pub struct ThreadEvent {
    pub thread: ThreadInfo,
    /// Whether the thread belongs to the world's other test.
    pub is_other_test: bool,
    pub kind: AccessKind,
    /// Whether a deviation switched to another thread here.
    pub deviates: bool,
    /// Whether this is what the switched-out thread raced with. A report shows it beside the site of the
    /// switch.
    pub is_counterpart: bool,
    /// Set if this is a bind that found another test on its port, or a truncation that another thread saw.
    pub mistake: Option<AccessResult>,
    /// In a deadlock: who awaits, if `stack` is that of an `.await` and not of the thread.
    pub awaiter: Option<Awaiter>,
    pub stack: Vec<Frame>,
}

/// Where a deviation enters the guest.
#[derive(Clone, Debug)]
pub struct Site {
    /// What to say of it, where the guest's language has words of its own.
    pub words: Option<crate::wasm::SiteWords>,
    pub deviation: Deviation,
    /// Innermost first. Empty for a deviation that is there from the start.
    pub stack: Vec<Frame>,
    /// In a harness, the step during which it takes effect.
    pub step: Option<usize>,
}
