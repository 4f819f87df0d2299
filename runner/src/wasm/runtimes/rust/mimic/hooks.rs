//! Hooks that tell libtest-mimic's own code from the test's.
//!
//! What the library asks, such as the time that it prints, is no choice of the test's. What `main` asks before it calls
//! the library is one, since a trial may hold the answer.

use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::hook::{ANY, Hooks, function};
use crate::wasm::instrument::plan::Plan;
use crate::wasm::instrument::writer::Writer;
use crate::wasm::test::{Entry, Test};
use crate::wasm::type_map::TypeMap;
use ndwasm_kernel::ThreadId;
use ndwasm_model::Requester;
use wasmtime::Result;

const RUNNER: &str = "libtest-mimic's runner";
const BODY: &str = "libtest-mimic's trial";

/// The function that calls a trial, as it stands in a symbol.
pub const MANGLED_CALLER: &str = "13libtest_mimic10run_single";

/// How far the trial of one run has come. A run of the whole program has none, and there the hooks do nothing.
#[derive(Clone, Copy, Default)]
pub struct TrialProgress {
    /// The thread on which it has begun.
    pub thread: Option<ThreadId>,
    /// How many trials are under way. One may itself use the library, and all of that is the test's.
    pub depth: u32,
    /// How long the standard output was when it ended.
    pub printed: Option<usize>,
}

pub fn hooks(hooks: &mut Hooks) {
    let in_runner = hooks.host("mimic_in_runner", in_runner);
    let runner = move |w: &mut Writer| {
        w.int(1).host(in_runner).forward_then(move |w| _ = w.int(0).host(in_runner));
    };
    hooks.add(RUNNER, runner).on(function("libtest_mimic::run", ANY));

    let (begin, end) =
        (hooks.host("mimic_begin_trial", begin_trial), hooks.host("mimic_end_trial", end_trial));
    hooks
        .add(BODY, move |w| w.host(begin).forward_then(move |w| _ = w.host(end)))
        .on(function("libtest_mimic::run_single", ANY));
}

pub fn are_in(plan: &Plan) -> bool {
    plan.has(RUNNER) && plan.has(BODY)
}

pub fn begin_run(test: &Test, locals: &mut TypeMap) {
    if matches!(test.entry, Entry::Trial(_)) {
        locals.insert(TrialProgress::default());
    }
}

fn in_runner(call: &mut HostCall, enters: u32) -> Result<()> {
    if call.locals.get::<TrialProgress>().is_some_and(|trial| trial.depth == 0) {
        call.os.set_requester(if enters == 0 { Requester::TEST } else { Requester::RUNTIME });
    }
    Ok(())
}

fn begin_trial(HostCall { os, locals, .. }: &mut HostCall) -> Result<()> {
    let Some(&trial) = locals.get::<TrialProgress>() else { return Ok(()) };
    let thread = if trial.depth == 0 { Some(os.thread.id) } else { trial.thread };
    if !os.thread.is_test() {
        os.set_requester(Requester::TEST);
    }
    *locals.entry() = TrialProgress { thread, depth: trial.depth.saturating_add(1), printed: None };
    Ok(())
}

fn end_trial(HostCall { os, locals, .. }: &mut HostCall) -> Result<()> {
    let Some(&trial) = locals.get::<TrialProgress>() else { return Ok(()) };
    let depth = trial.depth.saturating_sub(1);
    if depth == 0 {
        os.set_requester(Requester::RUNTIME);
    }
    *locals.entry() = TrialProgress { depth, printed: Some(os.kernel.console.stdout.len()), ..trial };
    Ok(())
}
