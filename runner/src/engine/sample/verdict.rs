//! The one place where a test gets its verdict.

pub use crate::report::Verdict;
use crate::wasm::{Outcome, Run};

/// How a test's baseline run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Passes,
    Fails,
    /// It did not pass, and the sandbox or WebAssembly may be why.
    Refused,
    HitsLimit,
    /// Its author has it skipped, or it skips itself.
    Skips,
}

/// All that a verdict rests on. It includes no text that the guest wrote.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub baseline: Ending,
    /// One world passes and another fails or differs, even if the sandbox refused something in either.
    pub worlds_disagree: bool,
    /// Moved addresses decide whether it traps, and that cannot be the fault of its own code.
    pub has_suspect_trap: bool,
    /// Another world hit a limit.
    pub hit_limit: bool,
    /// No world made a choice, no choice could have gone unseen, and all worlds of `layout` and `order`
    /// were tried.
    pub nothing_varies: bool,
}

impl Ending {
    pub fn of(run: &Run) -> Ending {
        match run.outcome {
            Outcome::Pass => Ending::Passes,
            Outcome::Limit(_) => Ending::HitsLimit,
            Outcome::Skipped(_) => Ending::Skips,
            Outcome::Fail(_) if run.excuse().is_none() => Ending::Fails,
            Outcome::Fail(_) | Outcome::Unsupported(_) => Ending::Refused,
        }
    }
}

impl Facts {
    /// Nothing is known but how the baseline ends.
    pub fn of(baseline: Ending) -> Facts {
        Facts {
            baseline,
            worlds_disagree: false,
            has_suspect_trap: false,
            hit_limit: false,
            nothing_varies: false,
        }
    }

    pub fn verdict(self) -> Verdict {
        match self.baseline {
            _ if self.worlds_disagree => Verdict::Flaky,
            _ if self.has_suspect_trap => Verdict::Unsupported,
            Ending::Skips => Verdict::Ignored,
            // This comes before limits: after a refusal a test may retry without end, which it would not
            // do natively.
            Ending::Refused => Verdict::Unsupported,
            Ending::HitsLimit => Verdict::Limit,
            _ if self.hit_limit => Verdict::Limit,
            Ending::Fails => Verdict::Fails,
            Ending::Passes if self.nothing_varies => Verdict::Deterministic,
            Ending::Passes => Verdict::Stable,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_refusal_or_limit_hides_a_disagreement_and_only_a_pass_is_green() {
        use Ending::*;
        for baseline in [Passes, Fails, Refused, HitsLimit, Skips] {
            for bits in 0..8 {
                let [worlds_disagree, hit_limit, nothing_varies] = [1, 2, 4].map(|bit| bits & bit != 0);
                let facts = Facts { worlds_disagree, hit_limit, nothing_varies, ..Facts::of(baseline) };
                let (verdict, suspect) =
                    (facts.verdict(), Facts { has_suspect_trap: true, ..facts }.verdict());
                assert_eq!(suspect, if worlds_disagree { Verdict::Flaky } else { Verdict::Unsupported });
                assert_eq!(verdict == Verdict::Flaky, worlds_disagree);
                assert_eq!(verdict == Verdict::Unsupported, baseline == Refused && !worlds_disagree);
                let is_green = matches!(verdict, Verdict::Stable | Verdict::Deterministic);
                assert_eq!(is_green, baseline == Passes && !worlds_disagree && !hit_limit);
                assert_eq!(verdict == Verdict::Deterministic, is_green && nothing_varies);
            }
        }
    }
}
