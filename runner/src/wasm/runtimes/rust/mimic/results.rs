//! Reads how a trial ended. The library catches its panic or its error, and prints that.

use super::hooks::TrialProgress;
use crate::wasm::run::outcome::{Failure, Outcome};
use crate::wasm::run::refusal::Refusal;
use crate::wasm::runtime::{Ending, Halt};
use crate::wasm::runtimes::rust::panics::{self, Panics};

/// What the library puts before the message of a panic.
const PANICKED: &str = "test panicked";
const TIMING: &[u8] = b"; finished in ";

/// The message in the library's list of failures, which is empty for an error that has none.
fn failure_in(printed: &str) -> Option<&str> {
    let (_, rest) = printed.split_once("\nfailures:\n\n---- ")?.1.split_once(" ----\n")?;
    Some(rest.rsplit_once("\n\nfailures:\n")?.0.trim_end())
}

/// The reason of a trial that was ignored after all, which may be empty.
fn skip_in(printed: &str) -> Option<&str> {
    let (before, closing) = printed.split_once("\ntest result: ")?;
    let reason = before.trim_end().strip_suffix(')').and_then(|it| it.split_once("ignored ("));
    closing.contains(". 0 passed; 0 failed; 1 ignored;").then(|| reason.map_or("", |(_, reason)| reason))
}

pub fn explain(ending: &mut Ending) {
    let (Some(&trial), Halt::Exit(_)) = (ending.locals.get::<TrialProgress>(), ending.halt) else { return };
    let stdout = &mut ending.console.stdout;
    // Only what the library has printed is read, since a trial may print the same words.
    let printed = String::from_utf8_lossy(stdout.get(trial.printed.unwrap_or(0)..).unwrap_or_default());
    let printed = if trial.depth == 0 { printed.into_owned() } else { String::new() };
    if let Some(start) =
        stdout.windows(TIMING.len()).rposition(|it| it == TIMING).filter(|_| trial.depth == 0)
    {
        let line = stdout[start..].iter().take_while(|byte| **byte != b'\n').count();
        stdout.drain(start..start + line);
    }

    match (trial.thread, failure_in(&printed)) {
        (Some(thread), Some(message)) => {
            let panic = Panics::thrown(ending.locals, thread).filter(|_| message.starts_with(PANICKED));
            let (failure, thread) = match panic {
                Some(panic) => {
                    let (failure, thread) = panics::as_caught(ending, thread, panic.message.as_deref());
                    (failure, Some(thread))
                }
                None => (Failure::Returned(message.to_owned()), None),
            };
            // The stack of the thread that ended the run has been taken already, if that had panicked.
            match thread.map(|thread| ending.kept_stacks.remove(&thread)) {
                Some(None) => {}
                kept => ending.stack = kept.flatten().unwrap_or_default(),
            }
            (ending.outcome, ending.exit_code) = (Outcome::Fail(failure), None);
        }
        _ if ending.outcome != Outcome::Pass => {}
        _ if trial.depth > 0 => ending.outcome = Outcome::Unsupported(Refusal::EarlyExit),
        (thread, _) => match skip_in(&printed) {
            Some(reason) => ending.outcome = Outcome::Skipped(reason.to_owned()),
            None if thread.is_none() => ending.outcome = Outcome::Unsupported(Refusal::NotRun),
            None => {}
        },
    }
}
