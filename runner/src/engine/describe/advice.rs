//! What to try about a cause, where that takes more than its last deviation to say.

use crate::engine::{self, Effect};
use crate::wasm::{self, AccessKind, AccessResult, Difference};
use ndwasm_model::factors::schedule;
use ndwasm_model::{Deviation, Factor};

/// The one field in which two values differ by more than order, as `Struct.field`.
pub fn opaque_field(difference: &Difference) -> Option<String> {
    let [holder, field] =
        difference.field.as_ref().filter(|_| difference.qualifier == wasm::Qualifier::Value)?;
    Some(if holder.is_empty() { field.clone() } else { format!("{holder}.{field}") })
}

/// Of the two scheduling points of a spawn, the one after it has copied the descriptors counts as a read.
fn is_between_spawn_and_exec(turn: &engine::ThreadEvent) -> bool {
    let callee = turn.stack.first().and_then(|frame| frame.function.as_deref()).unwrap_or_default();
    turn.deviates && turn.kind == AccessKind::Read && callee.starts_with("posix_spawn")
}

/// Whether the test fails by unwrapping a poisoned lock, which another test took. The error's type is in the name of that `unwrap`.
fn is_poisoned_by_other_test(cause: &engine::Cause) -> bool {
    let in_std = cause.failure_stack.iter().take_while(|frame| !frame.own);
    let mut theirs = cause.thread_events.iter().filter(|it| it.is_other_test).flat_map(|it| &it.stack);
    in_std.filter_map(|it| it.function.as_deref()).any(|name| name.contains("::PoisonError<"))
        && theirs.any(|it| it.function.as_deref().is_some_and(|name| name.contains("std::sync::poison::")))
}

fn general(cause: &engine::Cause) -> &'static str {
    if let Some(words) = cause.sites.last().and_then(|site| site.words) {
        return words.advice;
    }
    let outlasts_sleep =
        cause.margin.is_some() && cause.thread_events.iter().any(|turn| turn.kind == AccessKind::Sleep);
    let is_schedule = cause.world.deviations.last().is_some_and(|it| it.factor() == Factor::Schedule);
    let has_child = cause.thread_events.iter().any(|turn| turn.thread.child.is_some());
    let is_test_held_up =
        cause.thread_events.iter().rfind(|it| it.deviates).is_some_and(|it| it.thread.number == 0);
    let blocked_in = |function| {
        cause
            .blocked
            .iter()
            .filter(|it| engine::callee(&it.stack).is_some_and(|path| path.ends_with(function)))
            .count()
    };
    let mistake = cause.thread_events.iter().find_map(|it| it.mistake);
    let is_at_sleep =
        cause.sites.last().and_then(|it| engine::callee(&it.stack)).is_some_and(|it| it.ends_with("::sleep"));
    let is_racy = |it: &Deviation| it.question() == schedule::POINT && schedule::is_racy(it.span.start);
    match cause.world.deviations.last() {
        _ if cause.world.deviations.iter().any(is_racy) => {
            "threads use this memory with no order between them: guard it with one lock, or make it atomic"
        }
        _ if mistake == Some(AccessResult::PortInUse) => {
            "both tests bind one port: bind port 0, and ask the socket for its `local_addr`"
        }
        _ if is_poisoned_by_other_test(cause) => {
            "a test that panics while it holds a lock poisons it: release it first, or take it with \
             `unwrap_or_else(PoisonError::into_inner)`"
        }
        _ if is_schedule && mistake == Some(AccessResult::Truncated) => {
            "the file is empty between its opening and the write: write another file and rename it, or have the reader wait"
        }
        _ if is_schedule && cause.thread_events.iter().any(is_between_spawn_and_exec) => {
            "until its exec a child has a copy of each descriptor: unlock or shut down before closing, or \
             keep other threads from spawning meanwhile"
        }
        _ if is_schedule && has_child => {
            "a child runs at its own pace: wait for it to exit or to say that it is ready, or allow for either order"
        }
        _ if is_schedule && blocked_in("Condvar::wait") > 0 => {
            "a notification is lost if nobody waits yet: change the condition under the mutex, and wait in a loop that checks it"
        }
        _ if is_schedule && blocked_in("Notified::poll") > 0 => {
            "`notify_waiters` reaches only those that have called `notified()`: call that before the other side can notify, or use `notify_one`"
        }
        _ if is_schedule && blocked_in("Mutex::lock") > 1 => {
            "threads wait for each other's locks: take them in one order everywhere"
        }
        _ if outlasts_sleep => {
            "the test sleeps to wait for a thread, or waits with a timeout: join it, or wait for its message"
        }
        Some(last) if is_schedule && last.answer.delay().is_some() && is_test_held_up => {
            "a busy machine can stall the test too: do not rely on it being quicker than a timer or another thread"
        }
        Some(last) if last.factor() == Factor::Clock && last.answer.delay().is_some() && is_at_sleep => {
            "a sleep can end late: put no upper bound on it, and do not order threads by their sleeps"
        }
        last => last.map_or("", |it| it.answer.advice()),
    }
}

pub fn advice(cause: &engine::Cause) -> String {
    match &cause.effect {
        Effect::Differs(difference) if let Some(field) = opaque_field(difference) => {
            format!("{}; if `{field}` may differ, wrap it in `Opaque`", general(cause))
        }
        _ => general(cause).to_owned(),
    }
}
