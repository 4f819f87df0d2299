//! The condition that a reduction keeps true.

use super::evaluator::{Case, Judge};

/// Decides whether a value still shows the bug. A closure from `&T` to `bool` is one.
///
/// Implement it to learn of each new best, so as to save it, or of what else the candidates did.
pub trait Predicate<T>: Sync {
    /// What [`test`](Self::test) saw, for [`keep`](Self::keep) or [`reject`](Self::reject).
    type Evidence: Send;

    /// Whether `value` shows the bug.
    ///
    /// It runs on several threads, also for values that then turn out not to be needed. For the
    /// same result at any job count, it must depend only on `value` and on what `keep` was told.
    fn test(&self, value: &T) -> (bool, Self::Evidence);

    /// `value` is the new best.
    fn keep(&mut self, _value: &T, _evidence: Self::Evidence) {}

    /// `value` was tested, and is not kept.
    fn reject(&mut self, _value: &T, _evidence: Self::Evidence) {}

    /// Whether to end the reduction, with the best so far.
    fn is_over(&self) -> bool {
        false
    }
}

impl<T, F: Fn(&T) -> bool + Sync> Predicate<T> for F {
    type Evidence = ();

    fn test(&self, value: &T) -> (bool, ()) {
        (self(value), ())
    }
}

/// The judge for a predicate whose answer does not depend on chance.
pub(super) struct PlainJudge<'a, P>(pub &'a mut P);

impl<T, P: Predicate<T>> Judge<T> for PlainJudge<'_, P> {
    type Observation = (bool, P::Evidence);

    fn examine(&self, case: &Case<T>) -> Self::Observation {
        self.0.test(&case.value)
    }

    fn decide(&mut self, case: &Case<T>, (holds, evidence): Self::Observation) -> bool {
        if holds {
            self.0.keep(&case.value, evidence);
        } else {
            self.0.reject(&case.value, evidence);
        }
        holds
    }

    fn is_over(&self) -> bool {
        self.0.is_over()
    }
}
