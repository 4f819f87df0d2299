//! Recognises common mistakes in a cause. Each has advice of its own.

use crate::engine::{self, ThreadEvent, own_frame};
use crate::wasm::AccessKind;

fn calls(event: &ThreadEvent, functions: &[&str]) -> bool {
    engine::callee(&event.stack).is_some_and(|path| functions.iter().any(|name| path.ends_with(name)))
}

/// The switch at which a thread has emptied a file, and has yet to write it again.
pub fn half_rewritten_file(cause: &engine::Cause) -> Option<&ThreadEvent> {
    let mut pairs = cause.thread_events.iter().zip(cause.thread_events.iter().skip(1));
    let is_between = |(open, write): &(&ThreadEvent, &ThreadEvent)| {
        let is_one_call = calls(open, &["::fs::write"]) && own_frame(&open.stack) == own_frame(&write.stack);
        (open.thread.number, open.is_other_test) == (write.thread.number, write.is_other_test)
            && (write.deviates, write.kind) == (true, AccessKind::Write)
            && (is_one_call || calls(open, &["::File::create"]))
    };
    pairs.find(is_between).map(|(_, write)| write)
}

/// Whether the test and another both bind a socket. Only a port that they name can make them meet there.
pub fn shares_a_port(cause: &engine::Cause) -> bool {
    let binds =
        |event: &&ThreadEvent| calls(event, &["TcpListener::bind", "TcpSocket::bind", "UdpSocket::bind"]);
    [true, false]
        .iter()
        .all(|side| cause.thread_events.iter().filter(binds).any(|it| it.is_other_test == *side))
}

/// Whether the test fails by unwrapping the result of a poisoned lock. The error's type is in the name of that `unwrap`.
pub fn unwraps_poison(cause: &engine::Cause) -> bool {
    let in_std = cause.failure_stack.iter().take_while(|frame| !frame.own);
    in_std.filter_map(|frame| frame.function.as_deref()).any(|name| name.contains("::PoisonError<"))
}
