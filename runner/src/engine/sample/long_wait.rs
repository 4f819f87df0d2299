//! Tells a long wait from a hang, in a run that has used up its patience.

use super::subject::Subject;
use crate::wasm::{Failure, HostError, Outcome, Recorders, Run};
use ndwasm_kernel::sched::hurry::MOST_SKIPPED;
use ndwasm_model::{Patience, World};

/// The work that a hurried run has skipped is a rough figure, so the real run gets this many times as much.
const MARGIN: u32 = 20;
/// A wait that the clock's leaps end within this many times the time so far is cheap enough to be waited out.
const NEAR: u32 = 5;

/// If `run` only seems to hang, the run of its world that passes or that reaches a limit on the way.
pub fn end_of_long_wait(subject: &dyn Subject, run: &Run) -> Result<Option<Run>, HostError> {
    if run.outcome != Outcome::Fail(Failure::Hang) {
        return Ok(None);
    }
    let hurried = subject.run_hurried(&run.consumed)?;
    let has_skipped = !hurried.skipped_work.is_zero();
    let most = 2 * MOST_SKIPPED;
    let more = match hurried.outcome {
        // A leap also ends a wait for silence, which a heartbeat would put off for ever. It does so soon, unlike a distant deadline.
        Outcome::Pass if !has_skipped && hurried.elapsed < run.elapsed.saturating_mul(NEAR) => {
            run.own_work.mul_f64(2.0 * hurried.elapsed.div_duration_f64(run.elapsed))
        }
        Outcome::Pass if !has_skipped => return Ok(Some(hurried)),
        Outcome::Fail(Failure::Hang) | Outcome::Limit(_) => return Ok(None),
        // Any other failure may come of the hurry itself: a deadline has passed, or a count or an index is wrong.
        _ if has_skipped => most.min(hurried.skipped_work * MARGIN),
        _ => most,
    };
    // The wait may have an end. Only a run that waits it out shows what the test then does.
    let patience = Patience { work: hurried.own_work + more, ..Patience::LEAST };
    let real = subject.run(World::from_iter([patience.into()]).upon(&run.consumed), Recorders::default())?;
    let is_no_hang =
        matches!((&real.outcome, &hurried.outcome), (Outcome::Pass, _) | (Outcome::Limit(_), Outcome::Pass));
    Ok(is_no_hang.then_some(real))
}
