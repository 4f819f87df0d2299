//! What a sample has seen so far, and where it ends.

use super::novelty::Novelty;
use crate::engine::finding::Incident;
use crate::engine::sample::context::Disagreement;
use crate::wasm::Refusal;
use ndwasm_model::{Factor, FactorSet, World};
use std::collections::BTreeMap;
use std::time::Duration;

/// The first this many disagreeing worlds are kept, and up to as many more that each disagree in a new
/// way. That is more than the causes that a report shows, and it bounds the memory for a test that nearly
/// always fails.
const KEPT_WORLDS: usize = 12;

/// One shard's part of the worlds: every `count`th, after skipping the first `index`.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    pub index: u64,
    pub count: u64,
}

/// What `merge` needs to join the sample of one stride with those of the others.
#[derive(Clone, Debug, Default)]
pub struct Covered {
    /// The number of the world that ended the sample early, if one did.
    pub ended_at: Option<u64>,
    /// The number of the first world that made a choice in each factor.
    pub first_chosen: BTreeMap<Factor, u64>,
}

/// What a sample saw.
#[derive(Default)]
pub struct SampleResult {
    pub runs: u64,
    pub disagreed: u64,
    /// Whether the budget or an interrupt ended it.
    pub cut_short: bool,
    /// Whether it had as many worlds as the baseline's choices are worth.
    pub is_complete: bool,
    /// The counted work of its worlds.
    pub work: Duration,
    /// The real time that its worlds took, summed over all cores.
    pub spent: Duration,
    /// The factors in which any world made a choice.
    pub chosen: FactorSet,
    /// Some of the disagreeing worlds, in order. The one that ended the sample is last.
    pub found: Vec<(World, Disagreement)>,
    /// The run that hit a limit.
    pub stopped: Option<Box<Incident>>,
    /// What first ended a world in which the test ran alone, so that the world had no result.
    pub refusal: Option<Refusal>,
    /// Set if it took only a stride of the worlds.
    pub covered: Option<Covered>,
}

/// A sample that is under way. Where it is paused changes nothing in its result.
pub struct Sampling {
    pub result: SampleResult,
    /// How many worlds it is to have as things stand, and the bounds on that.
    pub(super) wanted: u64,
    pub(super) least: u64,
    pub(super) most: u64,
    pub(super) budget: Duration,
    pub(super) stride: Stride,
    pub(super) novelty: Novelty,
}

/// What one world of a sample showed.
pub(super) struct WorldResult {
    pub(super) disagreement: Option<(World, Disagreement)>,
    pub(super) stopped: Option<Box<Incident>>,
    pub(super) refusal: Option<Refusal>,
    pub(super) ends_sample: bool,
    pub(super) chosen: FactorSet,
    /// How many worlds the choices of this run are worth.
    pub(super) worth: u64,
    pub(super) interleaving: u64,
    pub(super) work: Duration,
    pub(super) took: Duration,
}

impl Stride {
    /// The number of its `nth` world, counted from one.
    pub(super) fn number(self, nth: u64) -> u64 {
        (nth - 1) * self.count + self.index + 1
    }
}

impl Sampling {
    /// Counts one world, and returns whether the sample ends with it.
    pub(super) fn add(&mut self, tried: WorldResult) -> bool {
        let Sampling { result, wanted, novelty, .. } = self;
        // A deviation can lead the test to choices that the baseline never made.
        *wanted = tried.worth.min(self.most).max(*wanted);
        if let Some(covered) = &mut result.covered {
            let k = self.stride.number(result.runs + 1);
            tried.chosen.iter().for_each(|factor| _ = covered.first_chosen.entry(factor).or_insert(k));
            covered.ended_at = tried.ends_sample.then_some(k);
        }
        novelty.note(tried.interleaving);
        if result.add(tried) {
            return true;
        }
        let is_spent = result.work >= self.budget
            && (self.least..*wanted).contains(&result.runs)
            && !novelty.earns_more(result.runs, result.work, self.budget);
        if is_spent {
            result.cut_short();
        }
        is_spent
    }

    /// What the remaining worlds are likely to take, if those so far have taken `so_far`.
    pub fn left_of(&self, so_far: Duration) -> Duration {
        let SampleResult { runs, work, .. } = self.result;
        let by_count = self.wanted.saturating_sub(runs) as f64 / runs.max(1) as f64;
        let by_budget = self.budget.saturating_sub(work).div_duration_f64(work);
        Duration::try_from_secs_f64(so_far.as_secs_f64() * by_count.min(by_budget)).unwrap_or(Duration::MAX)
    }
}

impl From<(World, Disagreement)> for SampleResult {
    /// A sample of one world, which disagrees.
    fn from(found: (World, Disagreement)) -> SampleResult {
        SampleResult { runs: 1, disagreed: 1, found: vec![found], ..SampleResult::default() }
    }
}

impl SampleResult {
    pub fn cut_short(&mut self) {
        (self.cut_short, self.is_complete) = (true, false);
    }

    /// Adds the counts of a later sample.
    pub fn absorb(&mut self, later: SampleResult) {
        self.runs += later.runs;
        self.disagreed += later.disagreed;
        self.work += later.work;
        self.spent += later.spent;
        self.cut_short |= later.cut_short;
        self.is_complete &= later.is_complete;
        self.chosen = self.chosen.union(later.chosen);
        self.stopped = later.stopped;
        self.refusal = self.refusal.take().or(later.refusal);
    }

    /// Counts one world, and returns whether it ends the sample.
    fn add(&mut self, tried: WorldResult) -> bool {
        self.runs += 1;
        self.work += tried.work;
        self.spent += tried.took;
        self.chosen = self.chosen.union(tried.chosen);
        self.stopped = tried.stopped;
        self.refusal = self.refusal.take().or(tried.refusal);
        if let Some((world, disagreement)) = tried.disagreement {
            self.disagreed += 1;
            let is_new = !self.found.iter().any(|(_, known)| known.is_like(&disagreement));
            if tried.ends_sample || self.found.len() < if is_new { 2 * KEPT_WORLDS } else { KEPT_WORLDS } {
                self.found.push((world, disagreement));
            }
        }
        tried.ends_sample
    }
}
