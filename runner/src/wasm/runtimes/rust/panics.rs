//! Hooks that see each panic with its location and message, and what a run's end says about panics.

use super::layouts::{PAYLOAD_METHODS, location};
use crate::wasm::exec::host::memory::GuestMemory;
use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::hook::{Hooks, function};
use crate::wasm::instrument::indices::HostFn;
use crate::wasm::instrument::plan::Plan;
use crate::wasm::instrument::writer::Writer;
use crate::wasm::module::functions::{FunctionIndex, Helper};
use crate::wasm::module::source::names;
use crate::wasm::module::source::symbols::{Frame, Symbols};
use crate::wasm::run::outcome::Failure;
use crate::wasm::runtime::Ending;
use crate::wasm::test::{Entry, ShouldPanic};
use crate::wasm::type_map::TypeMap;
use ndwasm_kernel::trace::event::CodeAddress;
use ndwasm_kernel::trace::event::Event;
use ndwasm_kernel::{System, ThreadId};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use wasmtime::Result;

const BEGIN: &str = "panic";
const THROW: &str = "throw";
const PAYLOAD_AS_STR: Helper = Helper { paths: &["std::panicking::payload_as_str"], signature: "ppp>" };

const NO_TEXT: &str = "a panic whose payload is no string";
/// A message is cut to this length, which bounds what the host copies for a guest.
const LONGEST_MESSAGE: u64 = 1 << 20;

/// How the names of the functions start that only raise a panic.
const RAISING: &[&str] = &[
    "__rustc::rust_begin_unwind",
    "core::panicking::",
    "core::option::unwrap_failed",
    "core::option::expect_failed",
    "core::result::unwrap_failed",
];

/// A panic and its passing on begin at this many places. With more, it is not known which one was passed on.
const MOST_PLACES: usize = 2;
/// The parts of the messages with which a thread passes on another's panic, and which say nothing of that.
const PASSING_ON: &[&str] = &["Any { .. }", "a scoped thread panicked"];

#[derive(Clone, Default)]
pub struct Panic {
    /// How many panics of the run had begun before it.
    number: u64,
    location: String,
    /// Whether the message has been printed, and the payload is on its way up the stack.
    is_thrown: bool,
    /// `None` for a payload that is no string.
    pub message: Option<String>,
}

/// The last panic of each thread that has had one.
#[derive(Default)]
pub struct Panics {
    by_thread: BTreeMap<ThreadId, Panic>,
    count: u64,
    /// Where the panics of the test so far have begun, while that is at no more than [`MOST_PLACES`].
    places: BTreeSet<String>,
}

impl Panics {
    pub fn last(locals: &TypeMap, thread: ThreadId) -> Option<&Panic> {
        locals.get::<Panics>()?.by_thread.get(&thread)
    }

    pub fn thrown(locals: &TypeMap, thread: ThreadId) -> Option<&Panic> {
        Panics::last(locals, thread).filter(|panic| panic.is_thrown)
    }

    /// The latest panic that a thread other than `thread` has thrown.
    fn of_another(&self, thread: ThreadId, keep: impl Fn(&Panic) -> bool) -> Option<(ThreadId, &Panic)> {
        let others = self.by_thread.iter().filter(|(id, it)| **id != thread && it.is_thrown && keep(it));
        others.map(|(id, panic)| (*id, panic)).max_by_key(|(_, panic)| panic.number)
    }

    /// The calling thread's panics so far were an earlier test's.
    pub fn forget(call: &mut HostCall) {
        if call.locals.get::<Panics>().is_some() {
            call.locals.entry::<Panics>().by_thread.remove(&call.os.thread.id);
        }
        call.os.thread.is_reporting_failure = false;
    }
}

/// The table slots of the `get` methods of panic payloads.
#[derive(Clone)]
struct PayloadGetters(Vec<u32>);

pub fn hooks(hooks: &mut Hooks) {
    let begin = hooks.host("begin_panic", begin);
    hooks
        .add(BEGIN, move |w| _ = w.wide(2).host(begin).forward())
        .on(function("std::panicking::panic_with_hook", "pppii>"));

    let (getter, throw) = (hooks.host("payload_getter", payload_getter), hooks.host("throw_panic", throw));
    hooks
        .add(THROW, move |w| read_message_and_throw(w, getter, throw))
        .on(function("__rustc::rust_panic", "pp>"))
        .only_if(|module| module.parsed.stack_pointer().is_some());
}

/// Whether the hooks see each panic of a module. This also finds what they need for that.
pub fn are_seen(module: &FunctionIndex, plan: &Plan) -> bool {
    module.memo(|| {
        let getters =
            module.matching(|path| path.contains("Payload::get") || path.ends_with("RewrapBox::get"));
        let is_getter =
            |function: &u32| getters.contains(function) && module.parsed.has_signature(*function, "pp>");
        PayloadGetters(
            module
                .parsed
                .table
                .iter()
                .filter(|(_, function)| is_getter(function))
                .map(|(slot, _)| *slot)
                .collect(),
        )
    });
    plan.has(BEGIN) && plan.has(THROW) && module.has(PAYLOAD_AS_STR)
}

/// The message is read from the payload, since a test's own panic hook may not print it.
fn read_message_and_throw(w: &mut Writer, find_getter: HostFn, throw: HostFn) {
    let (payload, vtable, [getter, frame, text, len]) = (0, 1, w.pointers());
    if w.has(PAYLOAD_AS_STR) {
        let getter_type = w.indices.two_pointers;
        w.wide(vtable).host(find_getter).narrow().tee(getter).if_not_zero();
        w.push_frame(frame);
        w.get(frame).get(payload).get(getter).code.call_indirect(0, getter_type);
        w.get(frame).get(frame).load(0).get(frame).load(1).helper(PAYLOAD_AS_STR);
        w.get(frame).load(0).set(text).get(frame).load(1).set(len);
        w.pop_frame(frame);
        w.code.end();
    }
    w.wide(text).wide(len).host(throw).forward();
}

pub fn text(memory: &GuestMemory, address: u64, len: u64) -> Result<String> {
    // An empty string has no address of its own.
    let bytes = if len == 0 { &[] } else { memory.bytes(address, len.min(LONGEST_MESSAGE))? };
    Ok(String::from_utf8_lossy(bytes).into_owned())
}

/// `address` is that of the panic's `Location`.
fn begin(HostCall { os, memory, locals, guest, .. }: &mut HostCall, address: u64) -> Result<()> {
    let width = guest.features.width;
    let pointer = |index| memory.pointer(width, address, index);
    let file = text(memory, pointer(location::FILE)?, pointer(location::FILE_LEN)?).unwrap_or_default();
    let numbers = address.saturating_add((location::POINTERS * width.bytes()).into());
    let (line, column) = (memory.word(numbers, location::LINE)?, memory.word(numbers, location::COLUMN)?);
    let location = format!("{}:{line}:{column}", file.trim_end_matches('\0'));
    let panics = locals.entry::<Panics>();
    if os.thread.is_test() && panics.places.len() <= MOST_PLACES {
        panics.places.insert(location.clone());
    }
    panics.by_thread.insert(os.thread.id, Panic { number: panics.count, location, ..Panic::default() });
    panics.count += 1;
    os.thread.is_reporting_failure = true;
    os.emit(Event::Panic);
    Ok(())
}

/// The table slot of a payload's `get`, or zero.
fn payload_getter(call: &mut HostCall, vtable: u64) -> Result<u64> {
    let (PayloadGetters(getters), width) = (call.guest.fact()?, call.guest.features.width);
    let mut methods = PAYLOAD_METHODS.filter_map(|index| call.memory.pointer(width, vtable, index).ok());
    Ok(methods.find(|slot| getters.iter().any(|getter| u64::from(*getter) == *slot)).unwrap_or(0))
}

/// `address` is that of the payload's text, or zero if that is not known.
fn throw(
    HostCall { os, memory, locals, guest, keeps_stack, .. }: &mut HostCall,
    address: u64,
    len: u64,
) -> Result<()> {
    // This is what std gives for a payload that is no string.
    let message =
        (address != 0).then(|| text(memory, address, len)).transpose()?.filter(|it| it != "Box<dyn Any>");
    let panics = locals.entry::<Panics>();
    // `resume_unwind` begins no panic. It throws again what this thread or another has caught.
    let is_resumed = |panic: &Panic| panic.message == message;
    let own = panics.by_thread.get(&os.thread.id).filter(|own| !own.is_thrown || is_resumed(own));
    let begun = own.or_else(|| Some(panics.of_another(os.thread.id, is_resumed)?.1)).cloned();
    panics.by_thread.insert(os.thread.id, Panic { is_thrown: true, message, ..begun.unwrap_or_default() });
    os.thread.is_reporting_failure = false;
    // By the end of the run, this stack will have unwound.
    **keeps_stack = guest.features.unwinds;
    Ok(())
}

/// The failure of a test whose runner has caught a panic of `own` with this `text`, and the thread that first had that.
///
/// A test that only passes on a thread's panic is shown with the thread's own, if no other can be meant and the test is
/// not meant to panic. This changes no verdict.
pub fn as_caught(ending: &Ending, own: ThreadId, text: Option<&str>) -> (Failure, ThreadId) {
    let is_meant = match &ending.test.entry {
        Entry::Direct { should_panic, .. } => *should_panic != ShouldPanic::No,
        _ => false,
    };
    let passes_on = !is_meant && text.is_some_and(|text| PASSING_ON.iter().any(|part| text.contains(part)));
    let original = ending
        .locals
        .get::<Panics>()
        .filter(|it| passes_on && it.places.len() == MOST_PLACES)
        .and_then(|it| it.of_another(own, |_| true));
    let (thread, panic, text) = match original {
        Some((thread, panic)) => (thread, Some(panic), panic.message.as_deref()),
        None => (own, Panics::thrown(ending.locals, own), text),
    };
    let location = panic.map(|panic| panic.location.clone()).unwrap_or_default();
    (Failure::Panic { location, message: text.unwrap_or(NO_TEXT).to_owned() }, thread)
}

/// The latest panic that libtest has shown among its failures, and its thread. It shows none that a test should have.
pub fn printed_by_libtest(ending: &Ending) -> Option<(Failure, ThreadId)> {
    let stdout = String::from_utf8_lossy(&ending.console.stdout);
    let is_shown = |panic: &Panic| stdout.contains(&format!(" panicked at {}:", panic.location));
    let (thread, panic) = ending.locals.get::<Panics>()?.of_another(ending.thread, is_shown)?;
    let message = panic.message.as_deref().unwrap_or(NO_TEXT).to_owned();
    Some((Failure::Panic { location: panic.location.clone(), message }, thread))
}

/// The failure of a run that may have ended in a panic. One that does not unwind ends in the same trap as an abort.
pub fn as_panic(ending: &Ending, are_seen: bool) -> Failure {
    let stderr = ending.console.stderr_end();
    let seen = || {
        let Panic { location, message, .. } = Panics::thrown(ending.locals, ending.thread)?;
        Some((location.as_str(), message.as_deref().unwrap_or(NO_TEXT)))
    };
    match if are_seen { seen() } else { printed_panic(&stderr) } {
        Some((location, message)) => {
            Failure::Panic { location: location.to_owned(), message: message.to_owned() }
        }
        None => as_abort(ending),
    }
}

pub fn as_abort(ending: &Ending) -> Failure {
    let stderr = ending.console.stderr_end();
    let message = printed_panic(&stderr).map(|(_, message)| message);
    Failure::Abort(message.or(stderr.lines().last()).unwrap_or_default().to_owned())
}

/// How the test's own thread panicked, if it did so after the spawned thread that the run is blamed on.
pub fn of_main_thread(ending: &Ending) -> Option<Failure> {
    let panic =
        Panics::thrown(ending.locals, ending.ran_on.filter(|thread| *thread == System::MAIN_THREAD)?)?;
    Some(Failure::Panic {
        location: panic.location.clone(),
        message: panic.message.clone().unwrap_or_default(),
    })
}

/// The location and message of the last panic that std printed.
fn printed_panic(stderr: &str) -> Option<(&str, &str)> {
    let (location, rest) = stderr.rsplit_once(" panicked at ")?.1.split_once(":\n")?;
    let trailers = ["\nnote: run with `RUST_BACKTRACE", "\nstack backtrace:"];
    let end = trailers.iter().filter_map(|trailer| rest.find(trailer)).min();
    Some((location, rest[..end.unwrap_or(rest.len())].trim_end_matches('\n')))
}

/// Whether the guest's own code would catch a panic at this stack, if panics unwound.
pub fn would_be_caught(symbols: &Symbols, stack: &[CodeAddress]) -> bool {
    let mut is_caught = false;
    symbols.each_frame(below_panic(symbols, stack), |frame| {
        match frame.function.as_deref().unwrap_or_default() {
            // std's runtime and libtest call this, and what they catch further out is not the test's doing.
            name if name.contains("__rust_begin_short_backtrace") && !is_caught => {
                return ControlFlow::Break(());
            }
            name if !frame.own && name.contains("catch_unwind") => is_caught = true,
            name if is_caught && !frame.own && panics_again(name, frame) => is_caught = false,
            _ if is_caught => return ControlFlow::Break(()),
            _ => {}
        }
        ControlFlow::Continue(())
    });
    is_caught
}

/// The stack without the frames in which std raises a panic, whose debug information takes longer to read than many runs.
fn below_panic<'a>(symbols: &Symbols, stack: &'a [CodeAddress]) -> &'a [CodeAddress] {
    let name = |address: &CodeAddress| symbols.symbol_at(*address).unwrap_or_default();
    let mark = stack.iter().position(|address| name(address).contains("__rust_end_short_backtrace"));
    let stack = &stack[mark.map_or(0, |mark| mark + 1)..];
    let raises = |name: String| RAISING.iter().any(|start| name.starts_with(start));
    &stack[stack.iter().take_while(|address| raises(names::readable(name(address)))).count()..]
}

/// A scope of threads catches a panic only to wait for them, and tokio's `block_on` only to tidy up.
fn panics_again(name: &str, frame: &Frame) -> bool {
    let is_in = |file| frame.place.as_ref().is_some_and(|place| place.file.contains(file));
    name == "scope"
        || name.contains("thread::scope")
        || name.contains("current_thread::CoreGuard")
        || is_in("src/runtime/scheduler/current_thread/")
}
