//! On WASI, runs one test in place of libtest, and with it the other test that an `order` deviation names.
//!
//! The generated `main` gets a wrapper that asks the host for tests to call. So a run costs the same in a binary of any
//! size, and libtest makes no choice. A test is known by its function's slot in the table.

use super::descriptors::{self, Descriptor};
use super::progress::{Progress, TestEnd};
use crate::wasm::exec::host::memory::GuestMemory;
use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::abi::Call;
use crate::wasm::instrument::hook::{Hooks, function};
use crate::wasm::instrument::indices::HostFn;
use crate::wasm::instrument::plan::Plan;
use crate::wasm::instrument::writer::{FRAME, Writer, word};
use crate::wasm::module::features::Features;
use crate::wasm::module::functions::FunctionIndex;
use crate::wasm::module::role::Role;
use crate::wasm::runtimes::libc::helpers::PTHREAD_CREATE;
use crate::wasm::runtimes::rust::layouts::{self, Layouts};
use crate::wasm::runtimes::rust::panics::Panics;
use crate::wasm::test::{Entry, Test};
use crate::wasm::type_map::TypeMap;
use ndwasm_kernel::sched::scheduler::Pairing;
use ndwasm_kernel::{Context, ThreadId};
use ndwasm_model::factors::order::{Answer, OTHER_TEST};
use std::ops::Range;
use std::sync::Arc;
use wasm_encoder::BlockType::Empty;
use wasmtime::Result;

const MAIN: &str = "libtest's main";

/// The stack of a test that runs beside another, as large as libtest makes it.
const BESIDE_STACK: i32 = 2 << 20;

/// std's number for the main thread, and the one that an earlier test gets in its place.
const MAIN_THREAD_ID: u64 = 1;
const EARLIER_THREAD_ID: u64 = u32::MAX as u64;

/// A module that holds libtest.
pub struct TestBinary {
    pub descriptors: Arc<[Descriptor]>,
    /// Whether its `main` was found, so that a test can be run without libtest.
    pub has_main: bool,
    can_run_beside: bool,
    /// Where the main thread's thread-locals are.
    thread_locals: Range<u32>,
    /// Which word of a `Result<(), String>` says whether it is `Ok`.
    result_tag: u32,
}

fn descriptors(module: &FunctionIndex) -> Option<Arc<[Descriptor]>> {
    module.memo(|| descriptors::descriptors(module.parsed).map(Arc::<[Descriptor]>::from))
}

impl TestBinary {
    pub fn recognize(module: &FunctionIndex, plan: &mut Plan, features: &mut Features) -> Option<TestBinary> {
        let (descriptors, has_main) = (descriptors(module)?, plan.has(MAIN));
        features.beside =
            features.threads && has_main && module.has(PTHREAD_CREATE) && module.parsed.tables.len() == 1;
        plan.thread_entry = features.beside.then_some(run_test_on_thread);
        Some(TestBinary {
            descriptors,
            has_main,
            can_run_beside: features.beside,
            thread_locals: module.parsed.thread_locals.clone(),
            // Where the layout is not known and is another, a passing test seems to fail, and never the reverse.
            result_tag: Layouts::of(module).vec.map_or(0, |vec| vec.capacity),
        })
    }
}

/// The other test, where it runs on a thread of its own.
struct Beside {
    slot: u32,
    thread: Option<ThreadId>,
    /// As in [`Pairing`].
    theirs: Option<u32>,
    ours: Option<u32>,
    /// A new thread skips scheduling points until std's code calls its body. The other test's thread is started without
    /// std, so skipping is turned off until it exists. This is the value to put back then.
    others_skip_points: bool,
}

/// The state of one run.
#[derive(Default)]
pub struct TestDriver {
    /// `None` leaves the run to libtest.
    own: Option<u32>,
    own_name: String,
    other_name: String,
    before: Option<u32>,
    beside: Option<Beside>,

    thread_locals: Range<u32>,
    /// While an earlier test runs: the thread-locals as they were before it.
    fresh_thread_locals: Option<Vec<u8>>,
    result_tag: u32,
}

impl TestDriver {
    pub fn begin_run(binary: &TestBinary, test: &Test, os: &mut Context, locals: &mut TypeMap) {
        let Entry::Direct { slot, .. } = test.entry else { return };
        let oracle = &mut os.kernel.oracle;
        let wanted = oracle.answers(OTHER_TEST).find_map(|answer| <&Answer>::try_from(answer).ok());
        let mut driver = TestDriver {
            own: Some(slot),
            own_name: test.name.clone(),
            other_name: wanted.and_then(|it| it.tests().first()).cloned().unwrap_or_default(),
            thread_locals: binary.thread_locals.clone(),
            result_tag: binary.result_tag,
            ..TestDriver::default()
        };
        let can_run = |answer: &&Answer| match answer {
            Answer::After(_) => true,
            Answer::Beside { .. } => binary.can_run_beside,
            // Here the first of them that failed would end the run.
            Answer::AfterAll(_) | Answer::BesideAll { .. } => false,
        };
        // After a rebuild the other test may be gone, and then the deviation is never reached.
        let other = wanted
            .filter(can_run)
            .and_then(|_| binary.descriptors.iter().find(|test| test.name == driver.other_name)?.slot);
        if let Some(slot) = other {
            match oracle.ask(OTHER_TEST) {
                Some(&Answer::Beside { theirs, ours, .. }) => {
                    let others_skip_points = std::mem::take(&mut os.process.new_threads_skip_points);
                    driver.beside = Some(Beside { slot, thread: None, theirs, ours, others_skip_points });
                }
                _ => driver.before = Some(slot),
            }
            (locals.entry::<Progress>().has_other, os.kernel.has_other_test) = (true, true);
        }
        locals.insert(driver);
    }
}

#[derive(Clone, Copy)]
struct MainCalls {
    beside: HostFn,
    next_test: HostFn,
    end_test: HostFn,
}

pub fn hooks(hooks: &mut Hooks) {
    let calls = MainCalls {
        beside: hooks.host("test_beside", |call: &mut HostCall| {
            Ok(call.locals.entry::<TestDriver>().beside.as_ref().map_or(0, |beside| beside.slot))
        }),
        next_test: hooks.host("next_test", next_test),
        end_test: hooks.host("end_test", end_test),
    };
    hooks
        .add(MAIN, move |w| run_tests(w, calls))
        .found_by(|module| {
            Vec::from_iter(descriptors(module).and_then(|tests| descriptors::entry(module.parsed, &tests)))
        })
        .audit(Role::Cut);

    // Natively no two tests have the same thread.
    let id = hooks.host("thread_id", |call: &mut HostCall, id: u64| {
        let is_earlier_test = call.locals.entry::<TestDriver>().fresh_thread_locals.is_some();
        Ok(if id == MAIN_THREAD_ID && is_earlier_test { EARLIER_THREAD_ID } else { id })
    });
    hooks
        .add("thread's id", move |w| _ = w.forward().host(id))
        .on(function("std::thread::thread::Thread::id", "i>l"));

    let name = hooks.host("thread_name", thread_name);
    hooks
        .add("thread's name", move |w| _ = w.forward().args(1).host(name))
        .on(function("std::thread::thread::Thread::name", "ii>"));
}

/// The wrapper of `main`. It calls the tests that the host names, or libtest if the host names none. A test writes its
/// result to the wrapper's frame.
fn run_tests(w: &mut Writer, calls: MainCalls) {
    let ([slot, frame], indices) = (w.locals(), w.indices);
    w.push_frame(frame);
    if let Some(entry) = indices.thread_entry {
        // The frame holds the thread's attributes, whose first is the stack's size, and at its end the thread's handle.
        w.host(calls.beside).code.local_tee(slot).if_(Empty);
        w.get(frame).int(0).int(FRAME).code.memory_fill(0);
        w.get(frame).int(BESIDE_STACK).code.i32_store(word(0));
        w.get(frame).int(FRAME - 4).code.i32_add();
        w.get(frame).int(entry as i32).get(slot).helper(PTHREAD_CREATE).drop().end();
    }
    w.host(calls.next_test).code.local_tee(slot).i32_eqz().if_(Empty);
    w.pop_frame(frame);
    w.forward().code.return_().end();
    let run_each = |w: &mut Writer| {
        w.code.loop_(Empty);
        w.call(Call::Switch).code.i64_const(0).global_set(indices.allocations);
        w.code.local_get(frame).local_get(slot).call_indirect(0, indices.one_pointer);
        w.get(frame).host(calls.end_test).host(calls.next_test).code.local_tee(slot).br_if(0).end();
        w.pop_frame(frame);
        if !w.original.results.is_empty() {
            w.int(0);
        }
    };
    w.with_cleanup(run_each, |w| w.pop_frame(frame));
}

/// A start function for `pthread_create`, which runs the test in the table slot that it is given.
fn run_test_on_thread(w: &mut Writer) {
    let [frame] = w.locals();
    w.push_frame(frame);
    w.code.local_get(frame).local_get(0).call_indirect(0, w.indices.one_pointer);
    w.pop_frame(frame);
    w.int(0);
}

fn bytes<'a>(memory: &'a GuestMemory, range: &Range<u32>) -> Result<&'a [u8]> {
    Ok(memory.bytes(range.start, range.len() as u64)?)
}

/// Gives the slot of the test to run next, or zero.
fn next_test(call: &mut HostCall) -> Result<u32> {
    let HostCall { os, memory, locals, guest, .. } = call;
    let has_begun = locals.entry::<Progress>().has_begun;
    let driver = locals.entry::<TestDriver>();
    let Some(own) = driver.own.filter(|_| !has_begun) else { return Ok(0) };
    // Natively each test has a thread of its own, and so its own thread-locals.
    if let Some(fresh) = driver.fresh_thread_locals.take() {
        memory.write(driver.thread_locals.start, &fresh)?;
    }
    if let Some(earlier) = driver.before.take() {
        driver.fresh_thread_locals = Some(bytes(memory, &driver.thread_locals)?.to_vec());
        return Ok(earlier);
    }
    if let (Some(beside), Some(other)) = (&mut driver.beside, os.kernel.scheduler.newest_thread()) {
        beside.thread = Some(other);
        os.process.new_threads_skip_points = beside.others_skip_points;
        os.kernel.scheduler.pair(Pairing { other, theirs: beside.theirs, ours: beside.ours });
    }
    locals.entry::<Progress>().has_begun = true;
    os.begin_test(guest.statics(memory)?);
    Panics::forget(call);
    Ok(own)
}

/// A test has returned the `Result<(), String>` at `result`.
fn end_test(HostCall { os, memory, locals, guest, .. }: &mut HostCall, result: u32) -> Result<()> {
    if locals.entry::<Progress>().has_begun {
        os.end_test(guest.statics(memory)?);
        let is_ok = layouts::is_no_capacity(memory.word(result, locals.entry::<TestDriver>().result_tag)?);
        locals.entry::<Progress>().end =
            Some(if is_ok { TestEnd::ReturnedOk } else { TestEnd::ReturnedError });
    }
    Ok(())
}

/// Natively a test's thread has the test's name. `result` is the address of the `Option<&str>` that std gave.
fn thread_name(HostCall { os, memory, locals, guest, .. }: &mut HostCall, result: u32) -> Result<()> {
    let has_begun = locals.entry::<Progress>().has_begun;
    let driver = locals.entry::<TestDriver>();
    let (address, len) = (memory.word(result, 0)?, memory.word(result, 1)?);
    let is_main = address != 0 && memory.bytes(address, len)? == b"main";
    let is_beside =
        address == 0 && driver.beside.as_ref().is_some_and(|beside| beside.thread == Some(os.thread.id));
    let name = match is_main {
        true if has_begun => driver.own_name.as_bytes(),
        _ if is_main || is_beside => driver.other_name.as_bytes(),
        _ => return Ok(()),
    };
    // The name is among the constants, which end where the statics begin.
    let constants = bytes(memory, &(0..guest.features.statics.start))?;
    if let Some(start) = constants.windows(name.len().max(1)).rposition(|window| window == name) {
        memory.write_words(result, &[start as u32, name.len() as u32])?;
    }
    Ok(())
}
