//! Holds the end of a run against what its test expects, as libtest would.

use super::progress::{Progress, TestEnd};
use crate::wasm::run::outcome::{Failure, Outcome};
use crate::wasm::run::refusal::Refusal;
use crate::wasm::run::result::Sequence;
use crate::wasm::runtime::{Ending, Halt};
use crate::wasm::runtimes::rust::panics::Panics;
use crate::wasm::test::{Entry, ShouldPanic};
use ndwasm_kernel::System;
use ndwasm_model::{Factor, FactorSet};

/// The failure of a test that returned an `Err`, with what std printed for that.
pub fn returned_error(ending: &Ending) -> Failure {
    let stderr = ending.console.stderr_end();
    // The error's own text may have the word too, but std puts it at the start of a line unless one was left open.
    let start = stderr.rfind("\nError: ").map(|newline| newline + 1).or_else(|| stderr.find("Error: "));
    Failure::Returned(start.map_or("", |start| &stderr[start..]).trim_end().to_owned())
}

/// `sees_ends` is whether the runner says when a test has ended.
pub fn judge(ending: &mut Ending, sees_panics: bool, sees_ends: bool) {
    match &ending.test.entry {
        Entry::Direct { .. }
            if sees_ends && ending.halt == Halt::Exit(0) && Progress::end(ending.locals).is_none() =>
        {
            let has_begun = ending.locals.get::<Progress>().is_some_and(|progress| progress.has_begun);
            ending.outcome =
                Outcome::Unsupported(if has_begun { Refusal::EarlyExit } else { Refusal::NotRun });
        }
        Entry::Direct { should_panic: ShouldPanic::No, .. } => {}
        Entry::Direct { should_panic, .. } => {
            ending.outcome = expecting_panic(ending, should_panic, sees_panics)
        }
        Entry::Libtest if ending.outcome == Outcome::Pass => {
            ending.outcome = as_libtest_says(&mut ending.console.stdout)
        }
        _ => {}
    }
    if let Some(Progress { sequence, has_begun, .. }) = ending.locals.get() {
        let begun = sequence.begun + usize::from(*has_begun);
        ending.sequence = Sequence { begun, failed: sequence.failed.clone() };
    }
    if is_other_tests_doing(ending) {
        ending.outcome = Outcome::Unsupported(Refusal::OtherTest);
    }
}

fn expecting_panic(ending: &Ending, should_panic: &ShouldPanic, sees_panics: bool) -> Outcome {
    match ending.outcome.clone() {
        Outcome::Fail(Failure::Abort(_)) if !sees_panics => Outcome::Unsupported(Refusal::SilentPanic),
        Outcome::Pass => Outcome::Fail(Failure::NoPanic),
        // Natively the test would see the panic when it joins, and might panic in turn as it should.
        Outcome::Fail(Failure::Panic { .. }) if ending.thread != System::MAIN_THREAD => {
            Outcome::Unsupported(Refusal::ThreadPanic)
        }
        Outcome::Fail(Failure::Panic { location, message }) => {
            let is_text = match Progress::end(ending.locals) {
                Some(TestEnd::Panicked(text)) => text.is_some(),
                _ => {
                    !sees_panics
                        || Panics::last(ending.locals, ending.thread).is_none_or(|it| it.message.is_some())
                }
            };
            match (should_panic, &ending.refusal) {
                (ShouldPanic::With(expected), _) if !(is_text && message.contains(expected)) => {
                    Outcome::Fail(Failure::OtherPanic { location, message, expected: expected.clone() })
                }
                // The panic may be the refusal's, or one that the test would catch.
                (ShouldPanic::Yes, Some(refusal)) | (_, Some(refusal @ Refusal::CaughtPanic)) => {
                    Outcome::Unsupported(refusal.clone())
                }
                _ => Outcome::Pass,
            }
        }
        outcome => outcome,
    }
}

/// Whether the run ended in the other test of its world. That says nothing about the test that is checked.
fn is_other_tests_doing(ending: &Ending) -> bool {
    let Some(progress) = ending.locals.get::<Progress>().filter(|progress| progress.has_other) else {
        return false;
    };
    // The other test gets through alone. So if all that the world does is to have the two meet, a limit comes of that.
    let only_meet =
        ending.consumed.factors().without(FactorSet::from_iter([Factor::Order, Factor::Schedule])).is_empty();
    match ending.halt {
        _ if matches!(ending.outcome, Outcome::Limit(_)) && progress.has_begun && only_meet => false,
        Halt::Deadlock => !progress.has_begun,
        _ => !ending.is_test && progress.end.is_none(),
    }
}

/// libtest exits 0 also for a test that it skipped. Its closing line says which, and is cut off since it holds a time.
fn as_libtest_says(stdout: &mut Vec<u8>) -> Outcome {
    const CLOSING: &[u8] = b"test result: ok. ";
    let start = stdout.windows(CLOSING.len()).rposition(|window| window == CLOSING);
    match start.map(|start| stdout.split_off(start)) {
        Some(closing) if !closing[CLOSING.len()..].starts_with(b"1 passed") => {
            Outcome::Unsupported(Refusal::SkippedByLibtest)
        }
        Some(_) => Outcome::Pass,
        None => Outcome::Unsupported(Refusal::EarlyExit),
    }
}
