//! Tells the frames of tokio and of the futures crate in the stack of async code.

use crate::wasm::module::source::names;
use crate::wasm::module::source::symbols::Frame;

/// Whether a thread with this stack runs futures.
pub fn is_in_executor(stack: &[Frame]) -> bool {
    outermost(stack, |path| path.starts_with("tokio::runtime::") || path.ends_with("::block_on")).is_some()
}

pub fn is_poll(frame: &Frame) -> bool {
    frame.function.as_ref().is_some_and(|name| names::path(name).ends_with("::poll"))
}

/// The index of the frame at which a thread has entered a task.
pub fn start_of_task(stack: &[Frame]) -> Option<usize> {
    outermost(stack, |path| path.starts_with("tokio::runtime::task::"))
}

/// How many of the innermost frames are in one branch of a join, which goes on when that branch has finished.
pub fn frames_in_branch(stack: &[Frame]) -> usize {
    let is_join = |path: &str| path.contains("::MaybeDone::") || path.contains("::FuturesUnordered::");
    outermost(stack, is_join).map_or(0, |join| join + 1)
}

fn outermost(stack: &[Frame], is_it: impl Fn(&str) -> bool) -> Option<usize> {
    stack.iter().rposition(|frame| frame.function.as_ref().is_some_and(|name| is_it(&names::path(name))))
}
