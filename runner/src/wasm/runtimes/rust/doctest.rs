//! Runs one doctest of a module that holds many, and judges its end as rustdoc does.
//!
//! The module's `main` is the one that `cargo/wrapper/doctests/bundle.rs` writes. It asks the host which doctest to call.

use super::libtest::args::LibtestArgs;
use super::libtest::judge::returned_error;
use super::panics;
use crate::wasm::exec::host::abort::Abort;
use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::hook::Hooks;
use crate::wasm::run::outcome::{Failure, Outcome};
use crate::wasm::run::refusal::Refusal;
use crate::wasm::runtime::{Ending, Halt};
use crate::wasm::test::{Entry, Test};
use crate::wasm::type_map::TypeMap;

/// The import that gives the number of the doctest to run, counted from 1. With zero none is run.
pub const OWN_DOCTEST: &str = "own_doctest";
/// The function that is added to each doctest, and calls its `main`.
pub const DOCTEST_ENTRY: &str = "__ndwasm_doctest";

/// The exit code of a `main` that has returned an `Err`.
const RETURNED_ERROR: i32 = 1;

struct Selected(u32);

pub fn hooks(hooks: &mut Hooks) {
    hooks.host(OWN_DOCTEST, |call: &mut HostCall| match call.locals.get::<Selected>() {
        Some(Selected(number)) => Ok(*number),
        None => Err(Abort::Unsupported(Refusal::NotRun).into()),
    });
}

/// Those of `doctests` that libtest's arguments select. One that is ignored stays so, since it has not been built.
pub fn selected(doctests: &[Test], args: &[String]) -> Vec<Test> {
    let args = LibtestArgs::of(args);
    let is_selected =
        |test: &&Test| args.matches(&test.name) && (test.ignored.is_some() || !args.has(&["--ignored"]));
    doctests.iter().filter(is_selected).cloned().collect()
}

pub fn begin_run(test: &Test, locals: &mut TypeMap) {
    match test.entry {
        Entry::Doctest { number, .. } => locals.insert(Selected(number)),
        Entry::Compiled(_) => locals.insert(Selected(0)),
        _ => {}
    }
}

/// Says more about a failure than holds for any Rust program.
pub fn explain(ending: &mut Ending) {
    match (&ending.outcome, ending.halt) {
        (Outcome::Fail(Failure::Panic { message, .. }), Halt::Exit(_)) => {
            let (failure, thread) = panics::as_caught(ending, ending.thread, Some(message));
            ending.outcome = Outcome::Fail(failure);
            if let Some(stack) = ending.kept_stacks.remove(&thread) {
                ending.stack = stack;
            }
        }
        (Outcome::Fail(Failure::Exit(RETURNED_ERROR)), _) => {
            let failure = returned_error(ending);
            if failure != Failure::Returned(String::new()) {
                (ending.outcome, ending.stack) = (Outcome::Fail(failure), Vec::new());
            }
        }
        // Under `test_harness`, libtest has caught the panic and printed it.
        (Outcome::Fail(Failure::Exit(_)), _) => {
            if let Some((failure, thread)) = panics::printed_by_libtest(ending) {
                ending.outcome = Outcome::Fail(failure);
                ending.stack = ending.kept_stacks.remove(&thread).unwrap_or_default();
            }
        }
        _ => {}
    }
}

/// The outcome of a `should_panic` doctest. rustdoc sees only the exit status, and takes any failure for a panic.
pub fn expecting_failure(ending: &Ending) -> Outcome {
    match (&ending.outcome, &ending.refusal) {
        (Outcome::Pass, _) => Outcome::Fail(Failure::NoPanic),
        (Outcome::Fail(Failure::Deadlock | Failure::Hang), _) => ending.outcome.clone(),
        // The failure may be the refusal's.
        (Outcome::Fail(_), Some(refusal)) => Outcome::Unsupported(refusal.clone()),
        // Without unwinding, the main thread never learns of another's panic.
        (Outcome::Fail(_), None) if ending.ran_on.is_some() && ending.own_failure.is_none() => {
            Outcome::Unsupported(Refusal::ThreadPanic)
        }
        (Outcome::Fail(_), None) => Outcome::Pass,
        (other, _) => other.clone(),
    }
}
