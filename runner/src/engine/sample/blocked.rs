//! Says where each thread and each async task waits, in a run that ends in a deadlock or a hang.

use super::subject::{Subject, own_frame, telling_frame};
use crate::engine::finding::ThreadEvent;
use crate::wasm::{AccessKind, Await, Awaiter, CodeAddress, Recorders, Run, executors};
use ndwasm_model::World;

/// `run` is that of `subject` in `world`.
pub fn blocked(subject: &dyn Subject, world: &World, run: &Run) -> Vec<ThreadEvent> {
    let event = |thread: usize, awaiter, stack: &[CodeAddress]| ThreadEvent {
        thread: run.threads.get(thread).cloned().unwrap_or_default(),
        is_other_test: false,
        kind: AccessKind::Wait,
        deviates: false,
        is_counterpart: false,
        mistake: None,
        awaiter,
        stack: subject.frames(stack),
    };
    let threads = run.blocked.iter().map(|(thread, stack)| (*thread, event(*thread, None, stack)));
    let threads = Vec::from_iter(threads);
    if !threads.iter().any(|(_, it)| executors::is_in_executor(&it.stack)) {
        return threads.into_iter().map(|(_, it)| it).collect();
    }

    // An executor's thread does not show what its futures wait for. Finding that out slows a run, so it takes a second one.
    // If that goes wrong, the threads alone are still worth showing.
    let again = subject.run(world.clone(), Recorders { awaits: true, ..Recorders::default() });
    let awaits = again.ok().filter(|again| again.outcome == run.outcome).map_or(Vec::new(), |it| it.awaits);
    let awaiting = |Await { awaiter, thread, stack }: &Await| {
        let mut event = event(*thread, Some(*awaiter), stack);
        // The last branch of a join may be one that has finished since.
        event.stack.drain(..executors::frames_in_branch(&event.stack));
        // Of a future that is the user's own, only the start of `poll` is known.
        if let [poll, callers @ ..] = &mut event.stack[..] {
            poll.is_helper = poll.own && telling_frame(callers).is_some() && executors::is_poll(poll);
        }
        telling_frame(&event.stack).is_some().then_some(event)
    };
    let mut all = Vec::new();
    for (id, mut thread) in threads {
        if own_frame(&thread.stack).is_none() && executors::is_in_executor(&thread.stack) {
            // The descriptors of an idle worker are the executor's own.
            thread.thread.waits_for = None;
        }
        let (in_task, outside) = thread.stack.split_at(executors::start_of_task(&thread.stack).unwrap_or(0));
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
