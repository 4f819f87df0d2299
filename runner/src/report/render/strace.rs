//! Lists a run's system calls for a person, one on a line.

use crate::report::text::inline;
use crate::report::{CallState, SystemCall};
use std::fmt::Write;

/// A program with a longer name does not push every line to the right.
const WIDEST_CALLER: usize = 32;

fn caller(call: &SystemCall) -> String {
    call.process.as_ref().map_or_else(|| call.thread.clone(), |process| format!("{process} {}", call.thread))
}

pub fn calls(calls: &[SystemCall]) -> String {
    let width = calls.iter().map(|call| caller(call).chars().count()).max().unwrap_or(0).min(WIDEST_CALLER);
    let mut out = String::new();
    for call in calls {
        if call.left_out > 0 {
            _ = writeln!(out, "... {} more ...", call.left_out);
        }
        let (text, result) = (&call.call, call.result.as_deref().unwrap_or_default());
        let what = match call.state {
            CallState::Returned => format!("{text} = {result}"),
            CallState::Blocked => format!("{text} blocks"),
            CallState::Resumed => format!("resumed {text} = {result}"),
            CallState::Handler => format!("--- {text} runs its handler ---"),
        };
        let (seconds, micros) = (call.time_ns / 1_000_000_000, call.time_ns / 1_000 % 1_000_000);
        _ = writeln!(out, "{}", inline(&format!("{seconds:3}.{micros:06}  {:width$}  {what}", caller(call))));
    }
    out
}
