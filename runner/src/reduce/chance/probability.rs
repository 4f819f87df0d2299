//! Statistical tests of whether a bug shows in a large enough share of trials.

use super::share::Share;

/// A share at least this far above the target should be accepted. One in between may go either way.
/// Halving this would take about four times as many trials.
const TOLERANCE: f64 = 0.05;
/// The allowed chance that a whole reduction claims a target that it misses: the customary 5%.
const ERROR: f64 = 0.05;
/// No number of trials shows that something always holds, so a higher target is tested as this.
const HIGHEST_TARGET: f64 = 0.999;

/// The share of trials in which a reduced case must show its bug, and how to test that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Probability {
    target: f64,
    batches: Option<Batches>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Batches {
    samples: u64,
    replications: u64,
}

impl Probability {
    /// `None` unless `target` is above 0 and at most 1.
    ///
    /// Each candidate gets a sequential probability ratio test, with a tolerance of 0.05 above the
    /// target. The result gets a last check, and the reduction goes back if that fails. The chance
    /// that a result below the target is called [met](crate::reduce::Likely::is_met) is at most 5%.
    pub fn at_least(target: f64) -> Option<Probability> {
        (target > 0.0 && target <= 1.0).then_some(Probability { target, batches: None })
    }

    /// Tests each candidate as TSTL's `forceP` does: `replications` batches of `samples` trials must
    /// each reach the target, and the first that does not ends the test. There is no last check, and
    /// no bound on the error.
    pub fn in_batches(self, samples: u64, replications: u64) -> Probability {
        let batches = Batches { samples: samples.max(1), replications: replications.max(1) };
        Probability { batches: Some(batches), ..self }
    }

    /// The share that was asked for.
    pub fn target(self) -> f64 {
        self.target
    }

    pub(super) fn is_sequential(self) -> bool {
        self.batches.is_none()
    }

    /// Whether the trials meet the target. No other case can replace the first, so it is rejected less
    /// readily.
    pub(super) fn accepts(self, trials: &mut dyn Iterator<Item = bool>, is_first: bool) -> bool {
        let Some(Batches { samples, replications }) = self.batches else {
            let test = Wald::above(self.target);
            return if is_first { test.patient() } else { test }.accepts(trials);
        };
        (0..replications).all(|_| {
            let hits = trials.take(samples as usize).filter(|hit| *hit).count();
            hits as f64 / samples as f64 >= self.target
        })
    }
}

/// Wald's sequential test of "the share is `low` or less" against "it is `high` or more".
#[derive(Clone, Copy, Debug)]
pub(super) struct Wald {
    low: f64,
    high: f64,
    /// The chance of accepting a share of `low` is at most this.
    false_accept: f64,
    /// The chance of rejecting a share of `high` is about this.
    false_reject: f64,
}

impl Wald {
    /// For a candidate. Wrongly rejecting one costs little, since another will come, and a wrong
    /// acceptance is caught by the last check. So it decides quickly.
    pub fn between(low: f64, high: f64) -> Wald {
        Wald { low, high, false_accept: ERROR, false_reject: 0.5 }
    }

    /// The same test with fewer wrong rejections, at the price of more trials.
    pub fn patient(self) -> Wald {
        Wald { false_reject: 0.1, ..self }
    }

    fn above(target: f64) -> Wald {
        // Against a share of 1, a single miss would reject a case that is well above the target.
        let high = if target < HIGHEST_TARGET { (target + TOLERANCE).min(target.midpoint(1.0)) } else { 1.0 };
        Wald::between(target.min(HIGHEST_TARGET), high)
    }

    /// A quick test that a candidate must pass first, once the `best` is so near the target that
    /// little is left to gain. Most candidates are then just below it, where the full test is slowest.
    pub fn screen(target: f64, best: Share) -> Option<Wald> {
        let is_near = best.estimate() <= target + 2.0 * TOLERANCE && target + 4.0 * TOLERANCE < 1.0;
        is_near.then(|| Wald { false_accept: 0.01, ..Wald::between(target, target + 4.0 * TOLERANCE) })
    }

    /// Last check number `index`, from 0. The errors of all of them add up to [`ERROR`].
    pub fn last_check(target: f64, index: u32) -> Wald {
        let nth = f64::from(index) + 1.0;
        Wald { false_accept: ERROR / (nth * (nth + 1.0)), ..Wald::above(target).patient() }
    }

    /// It rejects when the trials run out, or go on for three times what a share of `high` needs.
    /// Neither adds to the chance of a wrong acceptance.
    pub fn accepts(self, trials: &mut dyn Iterator<Item = bool>) -> bool {
        let (hit, miss) = ((self.high / self.low).ln(), ((1.0 - self.high) / (1.0 - self.low)).ln());
        let (enough, too_little) = (-self.false_accept.ln(), self.false_reject.ln());
        let drift = self.high * hit + if self.high < 1.0 { (1.0 - self.high) * miss } else { 0.0 };
        let mut evidence = 0.0;
        for holds in trials.take((3.0 * enough / drift).ceil() as usize + 1) {
            evidence += if holds { hit } else { miss };
            if !(too_little < evidence && evidence < enough) {
                break;
            }
        }
        evidence >= enough
    }
}
