//! Puts the acts of threads into words.

use super::frame::frame;
use crate::engine::{self, own_frame};
use crate::report::{Factor, Site, Turn, source};
use crate::wasm::{AccessKind, Awaiter, Frame, Test, ThreadInfo};

const DROP: &str = "a drop";

/// The function that the user's line called, as `Type::method`.
fn callee(turn: &engine::ThreadEvent) -> Option<String> {
    let path = engine::callee(&turn.stack)?;
    // std's functions for threads live in private modules.
    if let Some((_, name)) = path
        .strip_prefix("std::thread::")
        .filter(|it| !it.contains(char::is_uppercase))
        .and_then(|it| it.rsplit_once("::"))
    {
        return Some(format!("thread::{name}"));
    }
    // A function that has a module of its own name, as `io::copy::copy` does, is exported from the module above.
    let mut names = Vec::from_iter(path.split("::"));
    names.dedup();
    Some(names[names.len().saturating_sub(2)..].join("::"))
}

/// The future that the user's line awaits, as `Type` or `Type::method`. One that only wraps another says nothing.
fn awaited(stack: &[Frame]) -> Option<String> {
    let path =
        engine::callee(stack).filter(|path| !path.starts_with("core::") || path.contains("::Pending::"))?;
    let mut names = path.rsplit("::").filter(|name| *name != "poll");
    let (name, owner) = (names.next()?, names.next().filter(|it| it.starts_with(char::is_uppercase)));
    Some(owner.map_or_else(|| name.to_owned(), |owner| format!("{owner}::{name}")))
}

fn awaiting(stack: &[Frame]) -> String {
    let future = awaited(stack).map_or("a future".to_owned(), |name| format!("`{name}`"));
    let spawn = Frame::spawn_of_task(stack).and_then(|frame| frame.place.as_ref());
    let spawn = spawn.map(|at| format!(", and was spawned at {}:{}", at.file, at.line)).unwrap_or_default();
    format!("awaits {future}{spawn}")
}

fn action(turn: &engine::ThreadEvent, is_blocked: bool) -> String {
    if turn.awaiter.is_some() {
        return awaiting(&turn.stack);
    }
    let state = if turn.thread.is_blocked { "is blocked" } else { "keeps running" };
    if Frame::ends_at_spawn(&turn.stack) {
        let act = match (is_blocked, turn.deviates) {
            (true, _) => &format!("{state} outside your code"),
            (_, true) => "is switched out as it starts or exits",
            _ => "runs outside your code",
        };
        return format!("is spawned here, and {act}");
    }
    let callee = callee(turn)
        .map(|name| if name.ends_with("drop_in_place") { DROP.to_owned() } else { format!("`{name}`") });
    match (turn.kind, callee) {
        (_, None) if is_blocked => state.to_owned(),
        (_, Some(callee)) if is_blocked => format!("{state} in {callee}"),
        (AccessKind::Wait | AccessKind::Sleep, None) => "ends".to_owned(),
        (AccessKind::Wait | AccessKind::Sleep, Some(callee)) => format!("waits in {callee}"),
        (_, None) if turn.deviates && turn.stack.first().is_some_and(|frame| frame.own) => {
            format!(
                "is switched out before it {}",
                if turn.kind == AccessKind::Write { "writes" } else { "reads" }
            )
        }
        (_, None) if turn.deviates => "is switched out as it starts or ends".to_owned(),
        (_, Some(callee)) if turn.deviates => format!("is switched out in {callee}"),
        (_, Some(callee)) if callee == DROP => "drops a value".to_owned(),
        (_, Some(callee)) => format!("calls {callee}"),
        (AccessKind::Read, None) => "reads".to_owned(),
        (AccessKind::Write, None) => "writes".to_owned(),
    }
}

/// What the threads of a run are called.
#[derive(Clone, Copy)]
pub struct ThreadLabels<'a> {
    /// Whether the first thread runs a test function, and not the `main` of a program.
    pub starts_in_test: bool,
    /// The names of the world's other tests.
    pub others: &'a [String],
}

impl ThreadLabels<'_> {
    /// The other test whose act this is. One of several is known by its function in the stack.
    fn other_test(&self, act: &engine::ThreadEvent) -> Option<&str> {
        let is_in_stack = |name: &&String| {
            let mut paths = act.stack.iter().filter_map(engine::enclosing_function);
            paths.any(|path| path.split_once("::").is_some_and(|(_, rest)| rest == *name))
        };
        match self.others {
            _ if !act.is_other_test || act.thread.child.is_some() => None,
            [] => None,
            [only] => Some(only),
            several => Some(several.iter().find(is_in_stack).map_or("another test", String::as_str)),
        }
    }
}

pub fn turn(turn: &engine::ThreadEvent, labels: ThreadLabels, is_blocked: bool) -> Turn {
    let ThreadInfo { child, number, name, waits_for, .. } = &turn.thread;
    let (thread, thread_name) = match (labels.other_test(turn), number) {
        _ if turn.awaiter == Some(Awaiter::Task) => ("a task".to_owned(), None),
        (Some(test), _) => (test.to_owned(), None),
        (None, 0) if labels.starts_in_test && child.is_none() => ("test".to_owned(), None),
        (None, 0) => ("main".to_owned(), None),
        (None, number) => (format!("thread {number}"), name.clone()),
    };
    Turn {
        process: child.as_ref().map(ToString::to_string),
        thread,
        thread_name,
        action: action(turn, is_blocked),
        waits_for: waits_for.clone().filter(|_| is_blocked && turn.awaiter.is_none()),
        frame: own_frame(&turn.stack).map(frame).unwrap_or_default(),
    }
}

/// The act as one side of a race, if it has a place in the user's code.
pub fn side(act: &engine::ThreadEvent, factor: Factor, labels: ThreadLabels) -> Option<Site> {
    let own = own_frame(&act.stack)?;
    let turn = turn(act, labels, false);
    let article = if turn.thread == "test" { "the " } else { "" };
    Some(Site {
        factor,
        label: format!("{article}{} {}", turn.who(), turn.action),
        frame: turn.frame,
        source: own.place.as_ref().and_then(source::line),
        spawned_at: Frame::spawn_of_task(&act.stack).map(frame),
        stack: act.stack.iter().map(frame).collect(),
    })
}

/// The turns in order, without those that a reader could not tell from the one before.
pub fn timeline(turns: &[engine::ThreadEvent], labels: ThreadLabels) -> Vec<Turn> {
    let mut timeline: Vec<_> = turns.iter().map(|it| turn(it, labels, false)).collect();
    timeline.dedup();
    timeline
}

/// Where each thread and task waits. Many tasks often do so at one line, which is then listed once.
pub fn blocked(test: &Test, blocked: &[engine::ThreadEvent], labels: ThreadLabels) -> Vec<Turn> {
    let mut counted: Vec<(Turn, usize)> = Vec::new();
    for event in blocked {
        let mut turn = turn(event, labels, true);
        if let (true, Some(own)) = (is_in_hidden_executor(&event.stack), own_frame(&event.stack)) {
            turn.frame = frame(&Frame { place: test.declared.clone(), ..own.clone() });
        }
        match counted.iter_mut().find(|(known, _)| *known == turn) {
            Some((_, more)) => *more += 1,
            None => counted.push((turn, 0)),
        }
    }
    let with_count = |(turn, more): (Turn, usize)| match more {
        0 => turn,
        _ => Turn { thread: format!("{} and {more} more", turn.thread), ..turn },
    };
    counted.into_iter().map(with_count).collect()
}

/// `#[tokio::test]` gives its calls of the executor the line of the test's last statement.
pub fn is_in_hidden_executor(stack: &[Frame]) -> bool {
    let Some(line) = own_frame(stack).and_then(|own| source::line(own.place.as_ref()?)) else { return false };
    let callee = engine::callee(stack).unwrap_or_default();
    let name = callee.rsplit("::").next().unwrap_or_default();
    (name == "block_on" || callee.starts_with("tokio::runtime::builder::")) && !line.contains(name)
}
