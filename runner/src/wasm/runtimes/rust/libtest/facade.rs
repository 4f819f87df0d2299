//! The host's side of the Linux target's test runner, which is `sysroot/test/`.
//!
//! That is compiled against the user's own libtest, so nothing here depends on how Rust lays out a type.

use super::descriptors::Descriptor;
use super::progress::{Progress, TestEnd};
use crate::wasm::exec::host::abort::Abort;
use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::abi::{self, Call};
use crate::wasm::instrument::hook::{Hooks, function};
use crate::wasm::instrument::writer::Writer;
use crate::wasm::module::parsed::ParsedModule;
use crate::wasm::run::refusal::Refusal;
use crate::wasm::runtimes::rust::panics::{self, Panics};
use crate::wasm::test::{Entry, ShouldPanic, Test};
use crate::wasm::type_map::TypeMap;
use ndwasm_kernel::sched::scheduler::Pairing;
use ndwasm_model::Oracle;
use ndwasm_model::factors::order::{Answer, OTHER_TEST};
use std::collections::{BTreeSet, VecDeque};
use wasmtime::Result;

#[path = "../../../../../sysroot/test/protocol.rs"]
pub mod protocol;

/// The runner's crate, as it stands in a symbol.
pub const MANGLED_CRATE: &str = "11ndwasm_test";
const OWN_TEST: &str = "runner_own_test";

/// What one run is to run.
#[derive(Default)]
struct Task {
    /// The test's place in the binary's list. `None` leaves the run to libtest.
    own: Option<u32>,
    /// Set if other tests run beside the own one.
    beside: Option<Answer>,
    /// If they are several: where each that has a thread and has not begun is to be held back.
    holds: VecDeque<u32>,
}

fn order(oracle: &Oracle) -> Option<&Answer> {
    oracle.answers(OTHER_TEST).find_map(|answer| answer.try_into().ok())
}

pub fn is_in(parsed: &ParsedModule) -> bool {
    parsed.imports.iter().any(|import| (import.module, import.name) == (abi::MODULE, OWN_TEST))
}

/// The ways into the real libtest. Only a test binary that runs as a program needs that, and it is most of a small one's code.
pub fn entries_of_libtest(parsed: &ParsedModule) -> BTreeSet<u32> {
    /// Besides its main function, these parts are entered through the table. A symbol has each name after its length.
    const PARTS: [&str; 3] = ["10formatters", "4term", "8run_test"];

    // A symbol has each crate's name after a hash, which tells libtest from a user's `tests/test.rs`.
    let main = parsed.names.iter().find_map(|(function, symbol)| {
        let of_crate = symbol.strip_prefix("_RNv")?.strip_suffix("16test_main_static")?;
        of_crate.ends_with("_4test").then_some((*function, of_crate))
    });
    let Some((main, libtest)) = main else { return BTreeSet::new() };
    let is_part = |symbol: &str| symbol.contains(libtest) && PARTS.iter().any(|part| symbol.contains(part));
    parsed.names.iter().filter(|(_, symbol)| is_part(symbol)).map(|it| it.0).chain([main]).collect()
}

pub fn begin_run(test: &Test, locals: &mut TypeMap) {
    let Entry::Direct { slot, .. } = test.entry else { return };
    locals.insert(Task { own: Some(slot), ..Task::default() });
}

pub fn hooks(hooks: &mut Hooks) {
    // The runner imports these itself.
    hooks.host(OWN_TEST, |call: &mut HostCall| {
        Ok(call.locals.entry::<Task>().own.map_or(0, |index| u64::from(index) + 1))
    });
    hooks.host("runner_other_name", other_name);
    hooks.host("runner_take_other", take_other);
    hooks.host("runner_other_begins", |call: &mut HostCall| {
        call.os.begin_other_test();
        let (task, scheduler) = (call.locals.entry::<Task>(), &mut call.os.kernel.scheduler);
        if let Some(Answer::Beside { theirs, .. }) = task.beside {
            scheduler.recount_other(theirs);
        } else if let Some(accesses) = task.holds.pop_front() {
            scheduler.hold_after(call.os.thread.id, accesses);
        }
        Ok(())
    });
    hooks.host("runner_other_failed", other_failed);
    hooks.host("runner_end_test", end_test);

    let begin = hooks.host("runner_begin_test", begin_test);
    let wrapper = move |w: &mut Writer| {
        let allocations = w.indices.allocations;
        w.host(begin).call(Call::Switch).code.i64_const(0).global_set(allocations);
    };
    hooks.add("test's beginning", wrapper).on(function("__ndwasm_begin_test", ">"));
}

fn other_name(HostCall { os, memory, locals, .. }: &mut HostCall, buffer: u64, room: u64) -> Result<u64> {
    let tests = order(&os.kernel.oracle).map_or(&[][..], Answer::tests);
    let sequence = &mut locals.entry::<Progress>().sequence;
    let name = tests.get(sequence.begun).map_or("", String::as_str).as_bytes();
    if !name.is_empty() && name.len() as u64 <= room {
        memory.write(buffer, name)?;
        sequence.begun += 1;
    }
    Ok(name.len() as u64)
}

/// A lone other test was chosen for what it does when it passes, so the world says nothing if it does not.
fn other_failed(call: &mut HostCall) -> Result<()> {
    let Progress { sequence, end, .. } = call.locals.entry::<Progress>();
    match order(&call.os.kernel.oracle) {
        Some(Answer::BesideAll { .. }) => {}
        Some(Answer::AfterAll(_)) => _ = sequence.failed.insert(sequence.begun.saturating_sub(1)),
        _ if end.is_none() => return Err(Abort::Unsupported(Refusal::OtherTest).into()),
        _ => {}
    }
    Ok(())
}

/// After a rebuild the other test may be gone. Then this is not called, and the deviation is never reached.
fn take_other(HostCall { os, locals, .. }: &mut HostCall) -> Result<u32> {
    (locals.entry::<Progress>().has_other, os.kernel.has_other_test) = (true, true);
    let is_beside = |answer: &&Answer| matches!(answer, Answer::Beside { .. } | Answer::BesideAll { .. });
    let place = locals.entry::<Progress>().sequence.begun.saturating_sub(1);
    let Task { beside, holds, .. } = locals.entry::<Task>();
    *beside = os.as_test(|os| os.kernel.oracle.ask::<Answer>(OTHER_TEST).filter(is_beside).cloned());
    if let Some(Answer::BesideAll { theirs, .. }) = beside {
        holds.extend(theirs.get(place));
    }
    Ok(if beside.is_some() { protocol::other::BESIDE } else { protocol::other::BEFORE })
}

fn begin_test(call: &mut HostCall) -> Result<()> {
    let HostCall { os, memory, locals, guest, .. } = call;
    let beside = locals.entry::<Task>().beside.clone();
    let scheduler = &mut os.kernel.scheduler;
    match (beside, scheduler.newest_thread()) {
        // What std does to start the other thread was not counted when that test ran alone.
        (Some(Answer::Beside { theirs, ours, .. }), Some(other)) => {
            scheduler.pair(Pairing { other, theirs: theirs.map(|_| u32::MAX), ours });
        }
        (Some(Answer::BesideAll { .. }), _) => scheduler.let_others_go_first(),
        _ => {}
    }
    locals.entry::<Progress>().has_begun = true;
    os.begin_test(guest.statics(memory)?);
    os.process.memory.was_refused = false;
    Panics::forget(call);
    Ok(())
}

fn end_test(
    HostCall { os, memory, locals, guest, .. }: &mut HostCall,
    end: u32,
    text: u64,
    len: u64,
) -> Result<()> {
    os.end_test(guest.statics(memory)?);
    locals.entry::<Progress>().end = Some(match end {
        protocol::end::RETURNED_OK => TestEnd::ReturnedOk,
        protocol::end::RETURNED_ERROR => TestEnd::ReturnedError,
        protocol::end::PANICKED_WITH_TEXT => TestEnd::Panicked(Some(panics::text(memory, text, len)?)),
        protocol::end::PANICKED_WITH_VALUE => TestEnd::Panicked(None),
        _ => return Err(Abort::Trap("it calls an import that is ndwasm's own".to_owned()).into()),
    });
    Ok(())
}

/// Reads what a binary prints for [`protocol::DESCRIBE`]. A constructor may have printed before that.
pub fn descriptors(printed: &str) -> Option<Vec<Descriptor>> {
    let (_, mut rest) = printed.split_once(protocol::DESCRIBE)?;
    let mut field = || {
        let (len, after) = rest.split_once(':')?;
        let text;
        (text, rest) = after.split_at_checked(len.parse().ok()?)?;
        Some(text)
    };
    let count: u32 = field()?.parse().ok()?;
    let descriptor = |index| {
        Some(Descriptor {
            name: field()?.to_owned(),
            ignored: field()?.parse().ok()?,
            ignore_message: Some(field()?.to_owned()).filter(|message| !message.is_empty()),
            should_panic: match (field()?.parse().ok()?, field()?.parse().ok()?, field()?) {
                (false, ..) => ShouldPanic::No,
                (true, false, _) => ShouldPanic::Yes,
                (true, true, expected) => ShouldPanic::With(expected.to_owned()),
            },
            declared: (field()?.to_owned(), field()?.parse().ok()?, field()?.parse().ok()?),
            slot: Some(index),
        })
    };
    (0..count).map(descriptor).collect()
}
