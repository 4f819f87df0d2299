//! Finds the accesses to plain memory that race, so that a test's worlds can switch threads there.

use super::context::Plan;
use super::subject::{Sandboxed, Subject};
use crate::wasm::{Frame, HostError, Recorders, Run, function_path};
use ndwasm_model::factors::schedule::{Answer, PRIORITIES};
use ndwasm_model::{Deviation, Factor, World};
use std::collections::BTreeSet;
use std::time::Duration;

/// A lock that happens to come between two accesses hides their race in that run. So this many other schedules are
/// watched, besides the baseline's.
const OTHER_SCHEDULES: u32 = 4;
/// A watched run is ended after this much counted work. A slow test mostly repeats what it did at the start.
const MOST_WORK: Duration = Duration::from_millis(50);
/// Each adds five bytes to the test's tokens.
const MOST_ACCESSES: usize = 48;

/// The deviation that makes those accesses scheduling points, if there are any.
pub fn racy_accesses(
    subject: &Sandboxed,
    baseline: &Run,
    plan: &Plan,
) -> Result<Option<Deviation>, HostError> {
    let varies_threads = plan.factors.contains(Factor::Schedule) && baseline.profile.count(PRIORITIES) > 0;
    if !varies_threads || !plan.has_unsafe_code || plan.runs == Some(1) {
        return Ok(None);
    }
    let (sandbox, mut ids) = (subject.sandbox.with_most_work(MOST_WORK), BTreeSet::new());
    let others = (0..OTHER_SCHEDULES).map(|seed| match seed % 2 {
        0 => Answer::PartialOrder(seed),
        _ => Answer::Priorities { seed, changes: Vec::new() },
    });
    for world in
        [World::BASELINE].into_iter().chain(others.map(|it| World::from_iter([Deviation::throughout(it)])))
    {
        let recorders = Recorders { races: true, ..Recorders::default() };
        for (pair, stack) in sandbox.run(subject.test, world.upon(&subject.base), recorders)?.races {
            if ids.len() + pair.len() <= MOST_ACCESSES && is_users(&subject.frames(&stack)) {
                ids.extend(pair);
            }
        }
    }
    Ok((!ids.is_empty()).then(|| Deviation::throughout(Answer::Racy(ids.into_iter().collect()))))
}

/// std's accessors also serve dependencies, whose races are not the user's to mend.
fn is_users(stack: &[Frame]) -> bool {
    let is_std = |frame: &Frame| {
        let path = frame.function.as_deref().map(function_path).unwrap_or_default();
        // An inlined function has no path.
        !path.contains("::") || ["core::", "alloc::", "*"].iter().any(|start| path.starts_with(start))
    };
    stack.iter().find(|frame| frame.own || !is_std(frame)).is_some_and(|frame| frame.own)
}
