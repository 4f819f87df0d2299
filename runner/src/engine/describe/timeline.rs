//! Puts the acts of threads into words.

use super::frame::frame;
use crate::engine::{self, own_frame};
use crate::report::{Factor, Site, Turn, source};
use crate::wasm::{AccessKind, function_path};

const DROP: &str = "a drop";

/// The function that the user's line called, as `Type::method`.
fn callee(turn: &engine::ThreadEvent) -> Option<String> {
    let own = own_frame(&turn.stack)?;
    let inside = turn.stack.iter().take_while(|frame| !std::ptr::eq(*frame, own)).last()?;
    let path = function_path(inside.function.as_ref()?);
    // std's functions for threads live in private modules.
    if let Some((_, name)) = path
        .strip_prefix("std::thread::")
        .filter(|it| !it.contains(char::is_uppercase))
        .and_then(|it| it.rsplit_once("::"))
    {
        return Some(format!("thread::{name}"));
    }
    let start = path.rmatch_indices("::").nth(1).map_or(0, |(at, _)| at + 2);
    Some(path[start..].to_owned())
}

fn action(turn: &engine::ThreadEvent, is_blocked: bool) -> String {
    let callee = callee(turn)
        .map(|name| if name.ends_with("drop_in_place") { DROP.to_owned() } else { format!("`{name}`") });
    match (turn.kind, callee) {
        (_, None) if is_blocked => "is blocked".to_owned(),
        (_, Some(callee)) if is_blocked => format!("is blocked in {callee}"),
        (AccessKind::Wait | AccessKind::Sleep, None) => "ends".to_owned(),
        (AccessKind::Wait | AccessKind::Sleep, Some(callee)) => format!("waits in {callee}"),
        (_, None) if turn.deviates && turn.stack.first().is_some_and(|frame| frame.own) => {
            "is switched out here".to_owned()
        }
        (_, None) if turn.deviates => "is switched out as it starts or ends".to_owned(),
        (_, Some(callee)) if turn.deviates => format!("is switched out in {callee}"),
        (_, Some(callee)) if callee == DROP => "drops a value".to_owned(),
        (_, Some(callee)) => format!("calls {callee}"),
        (AccessKind::Read, None) => "reads".to_owned(),
        (AccessKind::Write, None) => "writes".to_owned(),
    }
}

/// `other` is the name of the world's other test, if it has one.
pub fn turn(turn: &engine::ThreadEvent, other: Option<&str>, is_blocked: bool) -> Turn {
    let thread = match (other.filter(|_| turn.actor.is_other_test), turn.actor.thread) {
        (Some(test), _) => test.to_owned(),
        (None, 0) => "main".to_owned(),
        (None, number) => format!("thread {number}"),
    };
    Turn {
        thread,
        action: action(turn, is_blocked),
        frame: own_frame(&turn.stack).map(frame).unwrap_or_default(),
    }
}

/// The act as one side of a race, if it has a place in the user's code.
pub fn side(act: &engine::ThreadEvent, factor: Factor, other: Option<&str>) -> Option<Site> {
    let own = own_frame(&act.stack)?;
    let Turn { thread, action, frame: place } = turn(act, other, false);
    Some(Site {
        factor,
        frame: place,
        label: format!("{thread} {action}"),
        source: own.place.as_ref().and_then(source::line),
        stack: act.stack.iter().map(frame).collect(),
    })
}

/// The turns in order, without those that a reader could not tell from the one before.
pub fn timeline(turns: &[engine::ThreadEvent], other: Option<&str>) -> Vec<Turn> {
    let mut timeline: Vec<_> = turns.iter().map(|it| turn(it, other, false)).collect();
    timeline.dedup();
    timeline
}
