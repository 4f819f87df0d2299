//! Marks the frames of a cause that are the user's, and yet not the line to change.

use crate::engine::finding::Cause;
use crate::engine::sample::subject::{Subject, callee, enclosing_function};
use crate::wasm::{Frame, Run};
use ndwasm_model::Factor;
use std::collections::{BTreeMap, BTreeSet};

/// So many of a run's accesses are searched for wrappers. One that matters is used early and often.
const MOST_ACCESSES: usize = 4_096;

/// The ends of the paths of the functions that take a lock.
const LOCKING: [&str; 6] =
    ["::lock", "_lock", "RwLock::read", "RwLock::write", "RwLock::try_read", "RwLock::try_write"];

/// The same for those that wait for a time.
const TIMED_WAITS: [&str; 3] = ["::sleep", "_timeout", "_timeout_while"];

/// `run` is the cause's, with its access log.
pub fn mark_helpers(subject: &dyn Subject, run: &Run, cause: &mut Cause) {
    let wrappers = lock_wrappers(subject, run);
    let is_stall =
        |it: &ndwasm_model::Deviation| it.factor() == Factor::Schedule && it.answer.delay().is_some();
    let has_stall = cause.world.deviations.iter().any(is_stall);
    // A harness only calls the code that it checks, so there the line to change is the library's.
    let sites = cause.sites.iter_mut().filter_map(|site| match site.deviation.factor() {
        Factor::Schedule => Some((&mut site.stack, has_stall)),
        _ if site.step.is_some() => None,
        Factor::Clock if is_in_timed_wait(&site.stack) => Some((&mut site.stack, true)),
        _ => site.deviation.answer.delay().map(|_| (&mut site.stack, true)),
    });
    let events = cause.thread_events.iter_mut().chain(&mut cause.blocked);
    for (stack, is_delayed) in sites.chain(events.map(|event| (&mut event.stack, has_stall))) {
        // The test's own code may run on a pool of the package's, whose frames then lie further out.
        let of_test = stack.iter().rposition(|frame| is_delayed && subject.has_frame(frame));
        let outermost_own = stack.iter().rposition(|frame| frame.own && frame.place.is_some());
        let Some(outermost) = of_test.or(outermost_own) else { continue };
        let (inner, outer) = stack.split_at_mut(outermost);
        // A delay can come at any line of a library, and what has to allow for it is the code that calls that.
        let is_in_child = inner.contains(&Frame::spawn());
        for frame in inner.iter_mut().filter(|frame| frame.own) {
            let is_library =
                if of_test.is_some() { !subject.has_frame(frame) } else { file(frame) != file(&outer[0]) };
            frame.is_helper |= (is_delayed && !is_in_child && is_library)
                || enclosing_function(frame).is_some_and(|name| wrappers.contains(&name));
        }
    }
}

fn file(frame: &Frame) -> Option<&str> {
    frame.place.as_ref().map(|place| &*place.file)
}

/// On a coarse clock such a wait ends late, which is a delay like any other.
fn is_in_timed_wait(stack: &[Frame]) -> bool {
    callee(stack).is_some_and(|callee| TIMED_WAITS.iter().any(|ending| callee.ends_with(ending)))
}

fn own_functions(frames: &[Frame]) -> impl Iterator<Item = String> {
    frames.iter().filter(|frame| frame.own).filter_map(enclosing_function)
}

/// The user's functions that take a lock and return with it held.
fn lock_wrappers(subject: &dyn Subject, run: &Run) -> BTreeSet<String> {
    let (mut held, mut wrappers) = (BTreeMap::new(), BTreeSet::new());
    for access in run.access_log.iter().take(MOST_ACCESSES).filter(|access| !access.is_after_failure) {
        let (frames, lock) = (subject.frames(&access.stack), (access.actor.thread, access.key));
        let Some(callee) = callee(&frames) else { continue };
        if LOCKING.iter().any(|ending| callee.ends_with(ending)) {
            held.insert(lock, frames);
        } else if callee.contains("::drop")
            && let Some(taken_in) = held.remove(&lock)
        {
            let released_in = BTreeSet::from_iter(own_functions(&frames));
            wrappers.extend(own_functions(&taken_in).take_while(|function| !released_in.contains(function)));
        }
    }
    wrappers
}
