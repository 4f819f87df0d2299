//! Turns the system calls that a run has kept into those of its report.

use crate::report::{CallState, SystemCall};
use crate::wasm::{CallStage, Entry, LoggedCall, Piece, Run, Test};

fn words(pieces: &[Piece]) -> String {
    let word = |piece: &Piece| match piece {
        Piece::Plain(text) => text.clone(),
        Piece::Quoted { bytes, shown } => {
            let text = bytes[..bytes.len().min(*shown)].escape_ascii().to_string().replace("\\'", "'");
            format!("\"{text}\"{}", if bytes.len() > *shown { "..." } else { "" })
        }
    };
    pieces.iter().map(word).collect()
}

/// Threads have the names that a timeline gives them.
pub fn system_calls(test: &Test, run: &Run) -> Vec<SystemCall> {
    let log = &run.calls;
    let describe = |(index, call): (usize, &LoggedCall)| {
        let thread = run.threads.get(call.thread).cloned().unwrap_or_default();
        let (state, result) = match &call.stage {
            CallStage::Returned(result) => (CallState::Returned, Some(words(result))),
            CallStage::Resumed(result) => (CallState::Resumed, Some(words(result))),
            CallStage::Blocked => (CallState::Blocked, None),
            CallStage::Handler => (CallState::Handler, None),
        };
        SystemCall {
            time_ns: call.time,
            process: thread.child.as_ref().map(ToString::to_string),
            thread: match thread.number {
                0 if thread.child.is_none() && matches!(test.entry, Entry::Direct { .. }) => {
                    "test".to_owned()
                }
                0 => "main".to_owned(),
                number => format!("thread {number}"),
            },
            call: words(&call.text),
            state,
            result,
            left_out: if index == log.first.len() { log.left_out } else { 0 },
        }
    };
    log.first.iter().chain(&log.last).enumerate().map(describe).collect()
}
