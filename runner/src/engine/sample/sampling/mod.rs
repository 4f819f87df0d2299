//! Runs numbered worlds on all workers.
//!
//! Worlds run in batches, and their results are then read in order. So the size of a batch only decides
//! how much work is wasted after the last world that counts. The budget is in counted work, not in real
//! time, so a sample ends at the same world on any machine.

mod novelty;
pub mod progress;

use super::capacity;
use super::context::{Disagreement, TestContext};
use crate::wasm::{HostError, Outcome, Recorders, Run, interrupt};
use ndwasm_model::{Factor, FactorSet, Profile, Sampler, SamplerInput};
use novelty::Novelty;
use progress::{Covered, SampleResult, Sampling, Stride, WorldResult};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// The most worlds for one test, unless `--runs` says otherwise. A bug that shows in one world of a
/// thousand is then found more than 99 times in 100.
pub const MOST_WORLDS: u64 = 5_000;
/// A budget never cuts a test to fewer worlds than this, so that even a slow test meets each factor's
/// first aimed worlds.
pub const LEAST_WORLDS: u64 = 8;
/// A sample can be paused after this many worlds, so that other tests get theirs first. One with less counted work left
/// than this goes on, since to take it up again costs about as much.
const FIRST_WORLDS: u64 = LEAST_WORLDS;
const WORTH_A_PAUSE: Duration = Duration::from_millis(2);
/// About how long a batch keeps each worker busy: long enough that waiting for its end costs little, and
/// short enough that Ctrl-C and a disagreement end the sample soon.
const BATCH_TIME: Duration = Duration::from_millis(20);
/// Each worker's share of a batch is cut into this many pieces, so that an idle worker can take over
/// some.
const PIECES_PER_WORKER: usize = 32;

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

/// How far a sample has come.
#[derive(PartialEq, Eq)]
pub enum Reached {
    End,
    Pause,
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
        let mut sampling = self.begin_sample(request, None);
        self.go_on(request, &mut sampling, false)?;
        Ok(sampling.result)
    }

    /// A sample of one stride of the worlds. Only an exact number of worlds can be split: where a budget ends
    /// them, the end depends on the work of all worlds before it.
    pub fn begin_sample(&self, request: &SampleRequest, stride: Option<Stride>) -> Sampling {
        let worth = self.worth(request.factors, &self.baseline.profile);
        let (mut wanted, least, mut most, budget) = match request.budget {
            Budget::Exactly(count) => (count, count, count, Duration::MAX),
            Budget::Within { least, most, work } => (worth.min(most), least, most, work),
        };
        let chosen = self.baseline.profile.chosen(&self.plan.scope);
        let mut result = SampleResult { chosen, is_complete: wanted >= worth, ..SampleResult::default() };
        let stride = stride.filter(|_| matches!(request.budget, Budget::Exactly(_)));
        if let Some(Stride { index, count }) = stride {
            most = most.saturating_sub(index).div_ceil(count);
            (wanted, result.covered) = (most, Some(Covered::default()));
        }
        let stride = stride.unwrap_or(Stride { index: 0, count: 1 });
        Sampling { result, wanted, least, most, budget, stride, novelty: Novelty::default() }
    }

    /// Runs the sample's next worlds. If it `may_pause`, it does so after its first few, unless little is left.
    pub fn go_on(
        &self,
        request: &SampleRequest,
        sampling: &mut Sampling,
        may_pause: bool,
    ) -> Result<Reached, HostError> {
        let start = Instant::now();
        let sampler = Sampler::new(self.subject.name(), self.plan.seed, request.factors, self.input());
        sampling.result.spent += start.elapsed();
        while sampling.result.runs < sampling.wanted {
            if interrupt::is_asked() {
                sampling.result.cut_short();
                break;
            }
            let Sampling { wanted, most, stride, result: SampleResult { runs, work, .. }, .. } = *sampling;
            let has_had_few = runs >= FIRST_WORLDS;
            if may_pause && has_had_few && sampling.left_of(work) > WORTH_A_PAUSE {
                return Ok(Reached::Pause);
            }
            let until = if may_pause && !has_had_few { wanted.min(FIRST_WORLDS) } else { wanted };
            let last = until.min(runs + self.batch_size(runs, work));
            let end = AtomicU64::new(u64::MAX);
            let try_world = |k: u64| {
                (k < end.load(Ordering::Relaxed)).then(|| {
                    let tried = self.try_numbered_world(request, &sampler, stride.number(k), wanted < most);
                    if tried.as_ref().map_or(true, |tried| tried.ends_sample) {
                        end.fetch_min(k, Ordering::Relaxed);
                    }
                    tried
                })
            };
            let batch = Vec::from_iter(runs + 1..=last);
            let piece = batch.len().div_ceil(PIECES_PER_WORKER * rayon::current_num_threads());
            let batch_results: Vec<_> =
                batch.into_par_iter().with_max_len(piece).filter_map(try_world).collect();
            for tried in batch_results {
                if sampling.add(tried?) {
                    return Ok(Reached::End);
                }
            }
        }
        Ok(Reached::End)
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
        let (disagreement, run) = match self.end_of_long_wait(&run)? {
            Some(ended) => {
                (None, Run { work: run.work + ended.work, interleaving: run.interleaving, ..ended })
            }
            None => (self.disagreement(&run), run),
        };
        // A choice that is made while another test runs too may be caused by that test, so it does not
        // count.
        let has_other_test = run.consumed.factors().contains(Factor::Order);
        let stopped = capacity::limit_counts(&run, &self.baseline);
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
