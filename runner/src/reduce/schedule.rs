//! Decides which pass runs next. It counts calls and never time, so each reduction repeats exactly.

use super::evaluator::{Evaluator, Judge, PassRun, ReductionState};
use super::passes::Pass;
use super::sequence::SequenceKey;

/// A pass gives way to the others after this many rejected candidates in a row, and gets twice as many
/// the next time. That lets it finish on a small case, but not use up the budget on a large one.
const FIRST_PATIENCE: u64 = 128;
/// Caps how long a pass is skipped after misses. It is about one round of all passes.
const LONGEST_REST: u32 = 16;

struct PassState {
    pass: Pass,
    /// The best case on which it last ran to its end without finding anything.
    exhausted: Option<SequenceKey>,
    patience: u64,
    /// For how many runs of other passes it is skipped after its next miss.
    next_rest: u32,
    /// For how many more runs it is skipped now.
    rest: u32,
}

/// Runs passes until none finds a smaller case. Returns false if time or the judge ended it earlier.
///
/// Of the passes that could still find something, the first that is not resting runs. Each miss in a row
/// doubles a pass's rest.
pub fn reduce<T: Send + Sync>(
    state: &mut ReductionState<T>,
    judge: &mut impl Judge<T>,
    passes: &[Pass],
) -> bool {
    let initial = |pass: &Pass| PassState {
        pass: *pass,
        exhausted: None,
        patience: FIRST_PATIENCE,
        next_rest: 2,
        rest: 0,
    };
    let mut states: Vec<_> = passes.iter().map(initial).collect();
    while !judge.is_over() && !state.is_late() {
        let before = state.best.key;
        states.iter_mut().for_each(|entry| entry.rest = entry.rest.saturating_sub(1));
        let open = states.iter_mut().filter(|entry| entry.exhausted != Some(before));
        let Some(entry) = open.min_by_key(|entry| entry.rest) else { return true };
        let mut run = PassRun { state, judge, patience: entry.patience, failures: 0 };
        (entry.pass)(&mut run);
        let was_stopped = run.must_stop();
        if was_stopped {
            entry.patience = entry.patience.saturating_mul(2);
        }
        if state.best.key != before {
            // Going again at once would confirm a result that the next passes are about to change.
            (entry.rest, entry.next_rest) = (passes.len() as u32 / 2, 2);
        } else {
            entry.exhausted = (!was_stopped).then_some(before);
            entry.rest = entry.next_rest + passes.len() as u32 / 2;
            entry.next_rest = (2 * entry.next_rest).min(LONGEST_REST);
        }
    }
    false
}
