//! Says where each thread and each async task waits, in a run that ends in a deadlock or a hang.

use super::subject::{Subject, own_frame, telling_frame};
use crate::engine::finding::ThreadEvent;
use crate::wasm::{AccessKind, Await, Awaiter, CodeAddress, Frame, Recorders, Run, function_path};

/// The futures that poll several others, and go on when one of those has finished.
const JOINS: [&str; 2] = ["::MaybeDone::", "::FuturesUnordered::"];

pub fn blocked(subject: &dyn Subject, run: &Run) -> Vec<ThreadEvent> {
    let event = |thread: usize, awaiter, stack: &[CodeAddress]| ThreadEvent {
        thread: run.threads.get(thread).cloned().unwrap_or_default(),
        is_other_test: false,
        kind: AccessKind::Wait,
        deviates: false,
        is_counterpart: false,
        awaiter,
        stack: subject.frames(stack),
    };
    let threads = run.blocked.iter().map(|(thread, stack)| (*thread, event(*thread, None, stack)));
    let threads = Vec::from_iter(threads);
    let is_executor = |path: &str| path.starts_with("tokio::runtime::") || path.ends_with("::block_on");
    if threads.iter().all(|(_, it)| outermost(&it.stack, is_executor).is_none()) {
        return threads.into_iter().map(|(_, it)| it).collect();
    }

    // An executor's thread does not show what its futures wait for. Finding that out slows a run, so it takes a second one.
    let again = subject.run(run.consumed.clone(), Recorders { awaits: true, ..Recorders::default() });
    let awaits = again.ok().filter(|again| again.outcome == run.outcome).map_or(Vec::new(), |it| it.awaits);
    let awaiting = |Await { awaiter, thread, stack }: &Await| {
        let mut event = event(*thread, Some(*awaiter), stack);
        // The last branch of a join that took the waker may be one that has finished since.
        let join = outermost(&event.stack, |path| JOINS.iter().any(|join| path.contains(join)));
        event.stack.drain(..join.unwrap_or(0));
        telling_frame(&event.stack).is_some().then_some(event)
    };
    let mut all = Vec::new();
    for (id, thread) in threads {
        let task = outermost(&thread.stack, |path| path.starts_with("tokio::runtime::task::"));
        let (in_task, outside) = thread.stack.split_at(task.unwrap_or(0));
        let is_in_block_on = own_frame(outside).is_some() && telling_frame(outside).is_none();
        let own = awaits.iter().find(|it| is_in_block_on && it.awaiter == Awaiter::Thread && it.thread == id);
        let own = own.and_then(awaiting);
        let says_more = own.is_none() || own_frame(in_task).is_some();
        all.extend(own.into_iter().chain(says_more.then_some(thread)));
    }
    all.extend(awaits.iter().filter(|it| it.awaiter == Awaiter::Task).filter_map(awaiting));
    // Idle workers come last.
    all.sort_by_key(|it| own_frame(&it.stack).is_none());
    all
}

/// The index of the outermost frame whose function has such a path.
fn outermost(stack: &[Frame], is_it: impl Fn(&str) -> bool) -> Option<usize> {
    stack.iter().rposition(|frame| frame.function.as_ref().is_some_and(|name| is_it(&function_path(name))))
}
