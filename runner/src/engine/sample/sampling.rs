//! Runs numbered worlds on all workers.
//!
//! Worlds run in batches, and their results are then read in order. So the size of a batch only decides
//! how much work is wasted after the last world that counts. The budget is in counted work, not in real
//! time, so a sample ends at the same world on any machine.

use super::context::{Disagreement, TestContext};
use super::novelty::Novelty;
use crate::engine::finding::Incident;
use crate::wasm::{HostError, Limit, Outcome, Recorders, Refusal, interrupt};
use ndwasm_model::factors::env;
use ndwasm_model::{Factor, FactorSet, Profile, Sampler, SamplerInput, World};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// The most worlds for one test, unless `--runs` says otherwise. A bug that shows in one world of a
/// thousand is then found more than 99 times in 100.
pub const MOST_WORLDS: u64 = 5_000;
/// A budget never cuts a test to fewer worlds than this, so that even a slow test meets each factor's
/// first aimed worlds.
pub const LEAST_WORLDS: u64 = 8;
/// About how long a batch keeps each worker busy: long enough that waiting for its end costs little, and
/// short enough that Ctrl-C and a disagreement end the sample soon.
const BATCH_TIME: Duration = Duration::from_millis(20);
/// Each worker's share of a batch is cut into this many pieces, so that an idle worker can take over
/// some.
const PIECES_PER_WORKER: usize = 32;
/// The first this many disagreeing worlds are kept, and up to as many more that each disagree in a new
/// way. That is more than the causes that a report shows, and it bounds the memory for a test that nearly
/// always fails.
const KEPT_WORLDS: usize = 12;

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

/// Which factors to vary, for how many worlds, and at which disagreement to stop.
pub struct SampleRequest<'a> {
    pub factors: FactorSet,
    pub budget: Budget,
    /// Ends the sample at the first disagreement that it accepts.
    pub stop_at: &'a (dyn Fn(&Disagreement) -> bool + Sync),
}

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

/// What one world of a sample showed.
struct WorldResult {
    disagreement: Option<(World, Disagreement)>,
    stopped: Option<Box<Incident>>,
    refusal: Option<Refusal>,
    ends_sample: bool,
    chosen: FactorSet,
    /// How many worlds the choices of this run are worth.
    worth: u64,
    interleaving: u64,
    work: Duration,
    took: Duration,
}

impl TestContext<'_> {
    /// The varied factors in which the baseline made a choice. If only one factor is varied, it is enough
    /// that the baseline depends on it, as every run does on addresses.
    pub fn at_stake(&self) -> FactorSet {
        let (plan, profile) = (self.plan, &self.baseline.profile);
        let reached =
            if plan.factors.len() == 1 { profile.touched(&plan.scope) } else { profile.chosen(&plan.scope) };
        plan.factors.iter().filter(|factor| reached.contains(*factor)).collect()
    }

    /// How many worlds the test may have after its baseline.
    pub fn budget(&self) -> Budget {
        let most = self.plan.runs.unwrap_or(MOST_WORLDS).saturating_sub(1);
        match self.plan.runs {
            Some(_) if !self.at_stake().is_empty() => Budget::Exactly(most),
            _ => Budget::Within { least: LEAST_WORLDS - 1, most, work: self.plan.budget },
        }
    }

    /// How many worlds `factors` are worth to a run that asked what `profile` says.
    pub fn worth(&self, factors: FactorSet, profile: &Profile) -> u64 {
        let input = SamplerInput { scope: &self.plan.scope, profile };
        factors.iter().map(|factor| factor.worth(input)).max().unwrap_or(0)
    }

    pub fn sample(&self, request: &SampleRequest) -> Result<SampleResult, HostError> {
        self.sample_part(request, None)
    }

    /// Samples one stride of the worlds. Only an exact number of worlds can be split: where a budget ends
    /// them, the end depends on the work of all worlds before it.
    pub fn sample_part(
        &self,
        request: &SampleRequest,
        stride: Option<Stride>,
    ) -> Result<SampleResult, HostError> {
        let start = Instant::now();
        let sampler = Sampler::new(self.subject.name(), self.plan.seed, request.factors, self.input());
        let worth = self.worth(request.factors, &self.baseline.profile);
        let (mut wanted, least, mut most, budget) = match request.budget {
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
        let stride = stride.filter(|_| matches!(request.budget, Budget::Exactly(_)));
        let Stride { index, count } = stride.unwrap_or(Stride { index: 0, count: 1 });
        if stride.is_some() {
            most = most.saturating_sub(index).div_ceil(count);
            (wanted, result.covered) = (most, Some(Covered::default()));
        }
        let number = |nth: u64| (nth - 1) * count + index + 1;
        let mut novelty = Novelty::default();
        while result.runs < wanted {
            if interrupt::is_asked() {
                return Ok(result.cut_short());
            }
            let last = wanted.min(result.runs + self.batch_size(result.runs, result.work));
            let end = AtomicU64::new(u64::MAX);
            let try_world = |k: u64| {
                (k < end.load(Ordering::Relaxed)).then(|| {
                    let tried = self.try_numbered_world(request, &sampler, number(k), wanted < most);
                    if tried.as_ref().map_or(true, |tried| tried.ends_sample) {
                        end.fetch_min(k, Ordering::Relaxed);
                    }
                    tried
                })
            };
            let batch = Vec::from_iter(result.runs + 1..=last);
            let piece = batch.len().div_ceil(PIECES_PER_WORKER * rayon::current_num_threads());
            let batch_results: Vec<_> =
                batch.into_par_iter().with_max_len(piece).filter_map(try_world).collect();
            for tried in batch_results {
                let tried = tried?;
                // A deviation can lead the test to choices that the baseline never made.
                wanted = wanted.max(tried.worth.min(most));
                if let Some(covered) = &mut result.covered {
                    let k = number(result.runs + 1);
                    tried
                        .chosen
                        .iter()
                        .for_each(|factor| _ = covered.first_chosen.entry(factor).or_insert(k));
                    covered.ended_at = tried.ends_sample.then_some(k);
                }
                novelty.note(tried.interleaving);
                if result.add(tried) {
                    return Ok(result);
                }
                if result.work >= budget
                    && (least..wanted).contains(&result.runs)
                    && !novelty.earns_more(result.runs, result.work, budget)
                {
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

    fn try_numbered_world(
        &self,
        request: &SampleRequest,
        sampler: &Sampler,
        k: u64,
        may_want_more: bool,
    ) -> Result<WorldResult, HostError> {
        let start = Instant::now();
        let interleaving = self.plan.may_stretch_budget
            && Novelty::wants(k)
            && request.factors.contains(Factor::Schedule)
            && self.at_stake().contains(Factor::Schedule);
        let run = self.subject.run(sampler.world(k), Recorders { interleaving, ..Recorders::default() })?;
        let disagreement = self.confirmed_disagreement(&run)?;
        // A choice that is made while another test runs too may be caused by that test, so it does not
        // count.
        let has_other_test = run.consumed.factors().contains(Factor::Order);
        let stopped = match run.outcome {
            // A larger machine has room for its larger pools, so there these limits say nothing about the test.
            Outcome::Limit(
                Limit::Threads(_)
                | Limit::Memory(_)
                | Limit::Processes(_)
                | Limit::TotalMemory(_)
                | Limit::AddressSpace,
            ) => !env::has_more_cpus(&run.consumed),
            Outcome::Limit(_) => true,
            _ => false,
        };
        let refusal = match &run.outcome {
            Outcome::Unsupported(refusal) if !has_other_test => Some(refusal.clone()),
            _ => None,
        };
        Ok(WorldResult {
            refusal,
            ends_sample: stopped || disagreement.as_ref().is_some_and(request.stop_at),
            stopped: stopped.then(|| self.incident(&run)),
            chosen: if has_other_test { FactorSet::default() } else { run.profile.chosen(&self.plan.scope) },
            worth: if may_want_more && !has_other_test {
                self.worth(request.factors, &run.profile)
            } else {
                0
            },
            interleaving: run.interleaving,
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
