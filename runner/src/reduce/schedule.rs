//! Decides which pass runs next. It counts calls and never time, so each reduction repeats exactly.

use super::engine::{Engine, Judge, PassRun, State};
use super::passes::Pass;
use super::sequence::Key;

/// A pass gives way to the others after this many failed calls in a row, and then gets twice as many.
const FIRST_PATIENCE: u64 = 128;
/// A pass rests for at most this many turns of others.
const LONGEST_REST: u32 = 16;

struct Record {
    pass: Pass,
    /// The best on which it last ran to its end and found nothing.
    exhausted: Option<Key>,
    patience: u64,
    /// How many turns it rests after its next miss, and how many are left of this rest.
    next_rest: u32,
    rest: u32,
}

/// Runs passes until none finds a smaller case, and gives whether it got so far.
///
/// Of the passes that could still find something, the first that is not resting runs. Each miss in
/// a row doubles a pass's rest.
pub fn reduce<T: Send + Sync>(state: &mut State<T>, judge: &mut impl Judge<T>, passes: &[Pass]) -> bool {
    let record = |pass: &Pass| Record {
        pass: *pass,
        exhausted: None,
        patience: FIRST_PATIENCE,
        next_rest: 2,
        rest: 0,
    };
    let mut records: Vec<_> = passes.iter().map(record).collect();
    while !judge.is_over() && !state.is_late() {
        let before = state.best.key;
        records.iter_mut().for_each(|record| record.rest = record.rest.saturating_sub(1));
        let open = records.iter_mut().filter(|record| record.exhausted != Some(before));
        let Some(record) = open.min_by_key(|record| record.rest) else { return true };
        let mut turn = PassRun { state, judge, patience: record.patience, failures: 0 };
        (record.pass)(&mut turn);
        let was_stopped = turn.must_stop();
        if was_stopped {
            record.patience = record.patience.saturating_mul(2);
        }
        if state.best.key != before {
            // Going again at once would confirm a result that the next passes are about to change.
            (record.rest, record.next_rest) = (passes.len() as u32 / 2, 2);
        } else {
            record.exhausted = (!was_stopped).then_some(before);
            record.rest = record.next_rest + passes.len() as u32 / 2;
            record.next_rest = (2 * record.next_rest).min(LONGEST_REST);
        }
    }
    false
}
