//! Finds the accesses to plain memory that race, so that a test's worlds can switch threads there.

use crate::engine::sample::context::Plan;
use crate::engine::sample::subject::{Sandboxed, Subject};
use crate::wasm::{Frame, HostError, Recorders, Run, function_path};
use ndwasm_model::factors::schedule::{Answer, PRIORITIES, lockstep};
use ndwasm_model::{Deviation, Factor, World};
use std::collections::BTreeSet;
use std::time::Duration;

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
    let (sandbox, mut racing, mut conflicting) =
        (subject.sandbox.with_most_work(MOST_WORK), BTreeSet::new(), BTreeSet::new());
    let mut watch = |deviations: &[Deviation]| {
        let world = World::from_iter(deviations.iter().cloned()).upon(&subject.base);
        let races =
            sandbox.run(subject.test, world, Recorders { races: true, ..Recorders::default() })?.races;
        for (pair, stack) in races.unordered {
            if racing.len() + pair.len() <= MOST_ACCESSES && is_users(&subject.frames(&stack)) {
                racing.extend(pair);
            }
        }
        Ok::<_, HostError>(races.conflicting)
    };
    let (at_random, racy) = (Deviation::throughout(Answer::PartialOrder(plan.seed as u32)), |ids| {
        Deviation::throughout(Answer::Racy(ids))
    });
    for world in [&[][..], std::slice::from_ref(&at_random), &[racy(Vec::new()), lockstep()]] {
        conflicting.extend(watch(world)?);
    }
    // A lock or an atomic that happens to come between two accesses has hidden their race so far. With each thread
    // waiting at such accesses for the others, nothing comes between unless it must.
    if !conflicting.is_empty() {
        let suspects = racy(conflicting.into_iter().collect());
        watch(&[suspects.clone(), lockstep()])?;
        watch(&[suspects, at_random])?;
    }
    Ok((!racing.is_empty()).then(|| racy(racing.into_iter().collect())))
}

/// std's accessors also serve dependencies, whose races are not the user's to mend.
fn is_users(stack: &[Frame]) -> bool {
    let is_std = |frame: &Frame| {
        let path = frame.function.as_deref().map(function_path).unwrap_or_default();
        // An inlined function has no path.
        !path.contains("::")
            || ["core::", "alloc::", "std::collections::", "hashbrown::", "*"]
                .iter()
                .any(|start| path.starts_with(start))
    };
    stack.iter().find(|frame| frame.own || !is_std(frame)).is_some_and(|frame| frame.own)
}
