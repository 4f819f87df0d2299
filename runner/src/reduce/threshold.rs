//! What a candidate's trials must show for it to be kept, given what the best's have shown.

use super::probability::{Probability, Wald};
use super::share::Share;
use std::sync::Arc;

/// A case is compared with the best on the best's own trials: on so many, with so many of each outcome at least.
const TWINNED: std::ops::RangeInclusive<usize> = 64..=256;
const TWINNED_OUTCOMES: u64 = 6;
/// While climbing, a share is measured until it has this many hits, in so many trials at most.
const MEASURING_HITS: u64 = 60;
const MEASURING_TRIALS: usize = 4_000;
/// No share is taken to be nearer to 0 or 1 than this, since a test there takes too long.
const LOWEST_SHARE: f64 = 0.005;

/// The trials of one case, from a seed on.
pub type Trials<'a> = dyn Fn(u64) -> Box<dyn Iterator<Item = bool> + 'a> + 'a;

/// A case that meets the target is always kept. This says which others are.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Aim {
    /// Nothing is known yet, so any case is kept and measured.
    #[default]
    Measure,
    /// The best is below the target, and a case that clearly beats this share is kept.
    Rise(f64),
    /// Nothing beats this share, and a case that stays near it is kept.
    Hold(f64),
    /// The best met the target, and no other is.
    Target,
}

#[derive(Clone, Default)]
pub struct Threshold {
    pub aim: Aim,
    /// The first seed of the trials that set the bar, and their outcomes.
    pub seed: u64,
    seen: Arc<[bool]>,
}

impl Threshold {
    /// The bar for the next case, if the one with these trials is kept. `seed` must be unused.
    pub fn after(&self, probability: Probability, trials: &Trials, seed: u64) -> Option<Threshold> {
        if probability.is_sequential() {
            if self.is_twin(trials) {
                return Some(self.clone());
            }
            let screen = Wald::screen(probability.target(), self.seen.iter().copied().collect());
            if self.aim == Aim::Target && screen.is_some_and(|screen| !screen.accepts(&mut trials(!seed))) {
                return None;
            }
        }
        let mut seen = Vec::new();
        let aim = self.next_aim(probability, &mut trials(seed).inspect(|hit| seen.push(*hit)))?;
        Some(Threshold { aim, seed, seen: seen.into() })
    }

    /// The same bar, with enough of the best's `trials` to know a twin by.
    pub fn lengthened(&self, trials: &Trials) -> Threshold {
        let seen = if self.knows_twins() {
            self.seen.clone()
        } else {
            trials(self.seed).take(*TWINNED.end()).collect()
        };
        Threshold { seen, ..*self }
    }

    fn knows_twins(&self) -> bool {
        let share = Share::from_iter(self.seen.iter().copied().take(*TWINNED.end()));
        TWINNED.contains(&(share.trials as usize))
            && share.hits.min(share.trials - share.hits) >= TWINNED_OUTCOMES
    }

    /// What has no part in the bug changes no trial. Near the bar only this shows that it can go,
    /// since a fresh test of the same share would fail as often as not.
    pub fn is_twin(&self, trials: &Trials) -> bool {
        let own = self.seen.iter().copied().take(*TWINNED.end());
        self.knows_twins() && trials(self.seed).take(own.len()).eq(own)
    }

    fn next_aim(&self, probability: Probability, trials: &mut dyn Iterator<Item = bool>) -> Option<Aim> {
        if probability.accepts(trials, self.aim == Aim::Measure) {
            return Some(Aim::Target);
        }
        let (test, now) = match self.aim {
            _ if !probability.is_sequential() => return None,
            Aim::Target => return None,
            Aim::Measure => (None, LOWEST_SHARE),
            Aim::Rise(now) => (Some(Wald::between(now, with_odds(now, 2.0)).patient()), now),
            Aim::Hold(now) => (Some(Wald::between(with_odds(now, 0.4), with_odds(now, 0.8))), now),
        };
        test.is_none_or(|test| test.accepts(trials)).then(|| {
            let share = measure(trials).clamp(now, 1.0 - LOWEST_SHARE);
            if matches!(self.aim, Aim::Hold(_)) { Aim::Hold(share) } else { Aim::Rise(share) }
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
