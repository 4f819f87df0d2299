//! Runs numbered worlds on all workers.
//!
//! Worlds run in batches, and their results are then read in order. So the batches decide nothing but
//! how much is wasted past the last world that counts, and the budget, which is in counted work, ends a sample at
//! the same world on any machine.

use super::context::{Disagreement, TestContext};
use crate::engine::finding::Incident;
use crate::wasm::{HostError, Outcome, interrupt};
use ndwasm_model::{Factor, FactorSet, Profile, Sampler, SamplerInput, World};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// The most worlds for one test, unless `--runs` says otherwise.
pub const MOST_WORLDS: u64 = 5_000;
/// A budget never cuts a test to fewer worlds than this.
pub const LEAST_WORLDS: u64 = 8;
/// About how long a batch keeps each worker busy.
const BATCH_TIME: Duration = Duration::from_millis(20);
/// Each worker's share of a batch is cut into this many pieces, so that none waits long for the last.
const PIECES: usize = 32;
/// Of the disagreeing worlds, this many are kept, and as many more that each disagree in a new way.
const KEPT: usize = 12;

/// How many worlds to try, the baseline not counted.
#[derive(Clone, Copy, Debug)]
pub enum Budget {
    Exactly(u64),
    /// As many as the test's choices are worth, within these bounds.
    Within {
        least: u64,
        most: u64,
        work: Duration,
    },
}

/// Worlds over some factors, and when to stop.
pub struct SampleRequest<'a> {
    pub factors: FactorSet,
    pub budget: Budget,
    /// Ends the sample at the first disagreement that it accepts.
    pub stop_at: &'a (dyn Fn(&Disagreement) -> bool + Sync),
}

/// Every `count`th world, from the one that `index` worlds come before.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    pub index: u64,
    pub count: u64,
}

/// What it takes to join the sample of one stride with the others.
#[derive(Clone, Debug, Default)]
pub struct Covered {
    /// The number of the world that ended it.
    pub ended_at: Option<u64>,
    /// The number of the first world that made a choice in each factor.
    pub first_chosen: BTreeMap<Factor, u64>,
}

/// What a sample saw.
#[derive(Default)]
pub struct SampleResult {
    pub runs: u64,
    pub disagreed: u64,
    pub cut_short: bool,
    /// Whether it had as many worlds as the baseline's choices are worth.
    pub is_complete: bool,
    /// The counted work of its worlds, and the real time that they took, summed over all cores.
    pub work: Duration,
    pub spent: Duration,
    /// The factors in which any world made a choice.
    pub chosen: FactorSet,
    /// Some of the disagreeing worlds, in order. The one that ended the sample is last.
    pub found: Vec<(World, Disagreement)>,
    /// The run that hit a limit.
    pub stopped: Option<Box<Incident>>,
    /// Set if it took only a stride of the worlds.
    pub covered: Option<Covered>,
}

struct Trial {
    disagreement: Option<(World, Disagreement)>,
    stopped: Option<Box<Incident>>,
    ends_survey: bool,
    chosen: FactorSet,
    worth: u64,
    work: Duration,
    took: Duration,
}

impl TestContext<'_> {
    /// How many worlds `factors` are worth to a run that asked what `profile` says.
    pub fn worth(&self, factors: FactorSet, profile: &Profile) -> u64 {
        let input = SamplerInput { scope: &self.plan.scope, profile };
        factors.iter().map(|factor| factor.worth(input)).max().unwrap_or(0)
    }

    pub fn sample(&self, sample: &SampleRequest) -> Result<SampleResult, HostError> {
        self.sample_part(sample, None)
    }

    /// Only an exact number of worlds is split. Where the budget ends them, that depends on the work of each.
    pub fn sample_part(
        &self,
        sample: &SampleRequest,
        stride: Option<Stride>,
    ) -> Result<SampleResult, HostError> {
        let start = Instant::now();
        let sampler = Sampler::new(self.subject.name(), self.plan.seed, sample.factors, self.input());
        let worth = self.worth(sample.factors, &self.baseline.profile);
        let (mut wanted, least, mut most, budget) = match sample.budget {
            Budget::Exactly(count) => (count, count, count, Duration::MAX),
            Budget::Within { least, most, work } => (worth.min(most), least, most, work),
        };
        let chosen = self.baseline.profile.chosen(&self.plan.scope);
        let mut result = SampleResult {
            chosen,
            is_complete: wanted >= worth,
            spent: start.elapsed(),
            ..SampleResult::default()
        };
        let stride = stride.filter(|_| matches!(sample.budget, Budget::Exactly(_)));
        let Stride { index, count } = stride.unwrap_or(Stride { index: 0, count: 1 });
        if stride.is_some() {
            most = most.saturating_sub(index).div_ceil(count);
            (wanted, result.covered) = (most, Some(Covered::default()));
        }
        let number = |nth: u64| (nth - 1) * count + index + 1;
        while result.runs < wanted {
            if interrupt::is_asked() {
                return Ok(result.cut_short());
            }
            let last = wanted.min(result.runs + self.batch_size(result.runs, result.work));
            let end = AtomicU64::new(u64::MAX);
            let try_world = |k: u64| {
                (k < end.load(Ordering::Relaxed)).then(|| {
                    let trial = self.trial(sample, &sampler, number(k), wanted < most);
                    if trial.as_ref().map_or(true, |trial| trial.ends_survey) {
                        end.fetch_min(k, Ordering::Relaxed);
                    }
                    trial
                })
            };
            let batch = Vec::from_iter(result.runs + 1..=last);
            let piece = batch.len().div_ceil(PIECES * rayon::current_num_threads());
            let trials: Vec<_> = batch.into_par_iter().with_max_len(piece).filter_map(try_world).collect();
            for trial in trials {
                let trial = trial?;
                // A deviation can lead the test to choices that the baseline never made.
                wanted = wanted.max(trial.worth.min(most));
                if let Some(covered) = &mut result.covered {
                    let k = number(result.runs + 1);
                    trial
                        .chosen
                        .iter()
                        .for_each(|factor| _ = covered.first_chosen.entry(factor).or_insert(k));
                    covered.ended_at = trial.ends_survey.then_some(k);
                }
                if result.add(trial) {
                    return Ok(result);
                }
                if result.work >= budget && (least..wanted).contains(&result.runs) {
                    return Ok(result.cut_short());
                }
            }
        }
        Ok(result)
    }

    /// Batches start small, since most flaky tests show in the first few worlds.
    fn batch_size(&self, done: u64, work: Duration) -> u64 {
        let pace = (work + self.baseline.work).as_nanos() / u128::from(done + 1);
        let each = (BATCH_TIME.as_nanos() / pace.max(1)) as u64;
        each.clamp(1, done.clamp(8, 1_024)) * rayon::current_num_threads() as u64
    }

    fn trial(
        &self,
        sample: &SampleRequest,
        sampler: &Sampler,
        k: u64,
        may_want_more: bool,
    ) -> Result<Trial, HostError> {
        let start = Instant::now();
        let run = self.run(sampler.world(k))?;
        let disagreement = self.disagreement(&run);
        // What it asks beside another test may be that test's doing.
        let has_company = run.consumed.factors().contains(Factor::Order);
        let stopped = matches!(run.outcome, Outcome::Limit(_));
        Ok(Trial {
            ends_survey: stopped || disagreement.as_ref().is_some_and(sample.stop_at),
            stopped: stopped.then(|| self.incident(&run)),
            chosen: if has_company { FactorSet::default() } else { run.profile.chosen(&self.plan.scope) },
            worth: if may_want_more && !has_company { self.worth(sample.factors, &run.profile) } else { 0 },
            work: run.work,
            disagreement: disagreement.map(|disagreement| (run.consumed, disagreement)),
            took: start.elapsed().saturating_sub(run.loading),
        })
    }
}

impl From<(World, Disagreement)> for SampleResult {
    /// A sample of one world, which disagrees.
    fn from(found: (World, Disagreement)) -> SampleResult {
        SampleResult { runs: 1, disagreed: 1, found: vec![found], ..SampleResult::default() }
    }
}

impl SampleResult {
    fn cut_short(self) -> SampleResult {
        SampleResult { cut_short: true, is_complete: false, ..self }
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
    }

    /// Gives whether the trial ends the sample.
    fn add(&mut self, trial: Trial) -> bool {
        self.runs += 1;
        self.work += trial.work;
        self.spent += trial.took;
        self.chosen = self.chosen.union(trial.chosen);
        self.stopped = trial.stopped;
        if let Some((world, disagreement)) = trial.disagreement {
            self.disagreed += 1;
            let is_new = !self.found.iter().any(|(_, known)| known.is_like(&disagreement));
            if trial.ends_survey || self.found.len() < if is_new { 2 * KEPT } else { KEPT } {
                self.found.push((world, disagreement));
            }
        }
        trial.ends_survey
    }
}
