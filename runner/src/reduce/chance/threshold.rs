//! Decides whether a candidate is kept, from its trials and those of the best case so far.
//!
//! A *twin* of the best is a candidate that gives the same outcome as the best in every trial, seed for
//! seed.

use super::probability::{Probability, Wald};
use super::share::Share;
use std::sync::Arc;

/// How many trials a twin is compared on. With fewer, two different cases would too often agree by
/// chance. The upper end bounds the cost for each candidate.
const TWIN_TRIALS: std::ops::RangeInclusive<usize> = 64..=256;
/// Those trials must have at least this many hits and this many misses. Agreement on trials that nearly
/// all end alike shows nothing.
const TWIN_OUTCOMES: u64 = 6;
/// A share is measured until it has this many hits. That gives an error of about an eighth of the share,
/// well below the doubling of the odds that a better case must show.
const MEASURING_HITS: u64 = 60;
/// Ends the measurement of a share that is too small to reach [`MEASURING_HITS`] soon.
const MEASURING_TRIALS: usize = 4_000;
/// No share is taken to be nearer to 0 or 1 than this, since a test there takes too long.
const LOWEST_SHARE: f64 = 0.005;

/// Gives the outcomes of one case's trials, for a first seed and those that follow it.
pub type Trials<'a> = dyn Fn(u64) -> Box<dyn Iterator<Item = bool> + 'a> + 'a;

/// How far the reduction has come. A case that meets the target is always kept, and this says which
/// others are.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Phase {
    /// Nothing is known yet, so any case is kept and measured.
    #[default]
    Measure,
    /// The best is below the target, and a case that clearly beats this share is kept.
    Rise(f64),
    /// No case was found that beats this share, so one that stays near it is kept.
    Hold(f64),
    /// The best meets the target, so only cases that meet it too are kept.
    Target,
}

#[derive(Clone, Default)]
pub struct Threshold {
    pub phase: Phase,
    /// The first seed of the best's trials.
    pub seed: u64,
    /// The outcomes of those trials.
    seen: Arc<[bool]>,
}

impl Threshold {
    /// The threshold for the next case, if the one with these trials is kept. `seed` must not have been
    /// used.
    pub fn after(&self, probability: Probability, trials: &Trials, seed: u64) -> Option<Threshold> {
        if probability.is_sequential() {
            if self.is_twin(trials) {
                return Some(self.clone());
            }
            let screen = Wald::screen(probability.target(), self.seen.iter().copied().collect());
            if self.phase == Phase::Target && screen.is_some_and(|screen| !screen.accepts(&mut trials(!seed)))
            {
                return None;
            }
        }
        let mut seen = Vec::new();
        let phase = self.next_phase(probability, &mut trials(seed).inspect(|hit| seen.push(*hit)))?;
        Some(Threshold { phase, seed, seen: seen.into() })
    }

    /// The same threshold, with enough of the best's `trials` to recognise a twin.
    pub fn lengthened(&self, trials: &Trials) -> Threshold {
        let seen = if self.can_tell_twins() {
            self.seen.clone()
        } else {
            trials(self.seed).take(*TWIN_TRIALS.end()).collect()
        };
        Threshold { seen, ..*self }
    }

    fn can_tell_twins(&self) -> bool {
        let share = Share::from_iter(self.seen.iter().copied().take(*TWIN_TRIALS.end()));
        TWIN_TRIALS.contains(&(share.trials as usize))
            && share.hits.min(share.trials - share.hits) >= TWIN_OUTCOMES
    }

    /// Deleting a part that has nothing to do with the bug changes no trial. Near the target only this
    /// test can show that, since a fresh test of the same share would reject about half of the time.
    pub fn is_twin(&self, trials: &Trials) -> bool {
        let own = self.seen.iter().copied().take(*TWIN_TRIALS.end());
        self.can_tell_twins() && trials(self.seed).take(own.len()).eq(own)
    }

    fn next_phase(&self, probability: Probability, trials: &mut dyn Iterator<Item = bool>) -> Option<Phase> {
        if probability.accepts(trials, self.phase == Phase::Measure) {
            return Some(Phase::Target);
        }
        let (test, now) = match self.phase {
            _ if !probability.is_sequential() => return None,
            Phase::Target => return None,
            Phase::Measure => (None, LOWEST_SHARE),
            Phase::Rise(now) => (Some(Wald::between(now, with_odds(now, 2.0)).patient()), now),
            Phase::Hold(now) => (Some(Wald::between(with_odds(now, 0.4), with_odds(now, 0.8))), now),
        };
        test.is_none_or(|test| test.accepts(trials)).then(|| {
            let share = measure(trials).clamp(now, 1.0 - LOWEST_SHARE);
            if matches!(self.phase, Phase::Hold(_)) { Phase::Hold(share) } else { Phase::Rise(share) }
        })
    }
}

fn measure(trials: &mut dyn Iterator<Item = bool>) -> f64 {
    let mut share = Share::default();
    for hit in trials.take(MEASURING_TRIALS) {
        share = Share { hits: share.hits + u64::from(hit), trials: share.trials + 1 };
        if share.hits >= MEASURING_HITS {
            break;
        }
    }
    share.estimate()
}

/// The share whose odds are `times` those of `share`.
fn with_odds(share: f64, times: f64) -> f64 {
    share * times / (1.0 - share + share * times)
}
