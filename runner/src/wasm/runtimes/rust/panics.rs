//! Hooks that see each panic with its location and message, and what a run's end says about panics.

use super::layouts::{PAYLOAD_METHODS, location};
use crate::wasm::exec::host::memory::GuestMemory;
use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::hook::{Hooks, function};
use crate::wasm::instrument::indices::HostFn;
use crate::wasm::instrument::plan::Plan;
use crate::wasm::instrument::writer::{Writer, word};
use crate::wasm::module::functions::{FunctionIndex, Helper};
use crate::wasm::module::names;
use crate::wasm::module::symbols::{Frame, Symbols};
use crate::wasm::run::outcome::Failure;
use crate::wasm::runtime::Ending;
use crate::wasm::type_map::TypeMap;
use ndwasm_kernel::trace::event::CodeAddress;
use ndwasm_kernel::{System, ThreadId};
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use wasm_encoder::BlockType::Empty;
use wasmtime::Result;

const BEGIN: &str = "panic";
const THROW: &str = "throw";
const PAYLOAD_AS_STR: Helper = Helper { paths: &["std::panicking::payload_as_str"], signature: "iii>" };

/// A message is cut to this length, which bounds what the host copies for a guest.
const LONGEST_MESSAGE: u32 = 1 << 20;

/// How the names of the functions start that only raise a panic.
const RAISING: &[&str] = &[
    "__rustc::rust_begin_unwind",
    "core::panicking::",
    "core::option::unwrap_failed",
    "core::option::expect_failed",
    "core::result::unwrap_failed",
];

#[derive(Default)]
pub struct Panic {
    location: String,
    /// Whether the message has been printed, and the payload is on its way up the stack.
    is_thrown: bool,
    /// `None` for a payload that is no string.
    pub message: Option<String>,
}

/// The last panic of each thread that has had one.
#[derive(Default)]
pub struct Panics(BTreeMap<ThreadId, Panic>);

impl Panics {
    pub fn last(locals: &TypeMap, thread: ThreadId) -> Option<&Panic> {
        locals.get::<Panics>()?.0.get(&thread)
    }

    pub fn thrown(locals: &TypeMap, thread: ThreadId) -> Option<&Panic> {
        Panics::last(locals, thread).filter(|panic| panic.is_thrown)
    }

    /// The calling thread's panics so far were an earlier test's.
    pub fn forget(call: &mut HostCall) {
        if call.locals.get::<Panics>().is_some() {
            call.locals.entry::<Panics>().0.remove(&call.os.thread.id);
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
        .add(BEGIN, move |w| _ = w.get(2).host(begin).forward())
        .on(function("std::panicking::panic_with_hook", "iiiii>"));

    let (getter, throw) = (hooks.host("payload_getter", payload_getter), hooks.host("throw_panic", throw));
    hooks
        .add(THROW, move |w| read_message_and_throw(w, getter, throw))
        .on(function("__rustc::rust_panic", "ii>"))
        .only_if(|module| module.parsed.stack_pointer().is_some());
}

/// Whether the hooks see each panic of a module. This also finds what they need for that.
pub fn are_seen(module: &FunctionIndex, plan: &Plan) -> bool {
    module.memo(|| {
        let getters =
            module.matching(|path| path.contains("Payload::get") || path.ends_with("RewrapBox::get"));
        let is_getter =
            |function: &u32| getters.contains(function) && module.parsed.signature(*function) == "ii>";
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
    let (payload, vtable, [getter, frame, text, len]) = (0, 1, w.locals());
    if w.has(PAYLOAD_AS_STR) {
        w.get(vtable).host(find_getter).code.local_tee(getter).if_(Empty);
        w.push_frame(frame);
        w.get(frame).get(payload).get(getter);
        w.code.call_indirect(0, w.indices.two_pointers);
        w.code.local_get(frame).local_get(frame).i32_load(word(0)).local_get(frame).i32_load(word(4));
        w.helper(PAYLOAD_AS_STR).local_get(frame).i32_load(word(0)).local_set(text);
        w.code.local_get(frame).i32_load(word(4)).local_set(len);
        w.pop_frame(frame);
        w.code.end();
    }
    w.get(text).get(len).host(throw).forward();
}

fn text(memory: &GuestMemory, address: u32, len: u32) -> Result<String> {
    Ok(String::from_utf8_lossy(memory.bytes(address, len.min(LONGEST_MESSAGE))?).into_owned())
}

/// `address` is that of the panic's `Location`.
fn begin(HostCall { os, memory, locals, .. }: &mut HostCall, address: u32) -> Result<()> {
    let field = |index| memory.word(address, index);
    let file = text(memory, field(location::FILE)?, field(location::FILE_LEN)?).unwrap_or_default();
    let location =
        format!("{}:{}:{}", file.trim_end_matches('\0'), field(location::LINE)?, field(location::COLUMN)?);
    locals.entry::<Panics>().0.insert(os.thread.id, Panic { location, ..Panic::default() });
    os.thread.is_reporting_failure = true;
    Ok(())
}

/// The table slot of a payload's `get`, or zero.
fn payload_getter(call: &mut HostCall, vtable: u32) -> Result<u32> {
    let PayloadGetters(getters) = call.guest.fact()?;
    let mut methods = PAYLOAD_METHODS.filter_map(|index| call.memory.word(vtable, index).ok());
    Ok(methods.find(|slot| getters.contains(slot)).unwrap_or(0))
}

/// `address` is that of the payload's text, or zero if that is not known.
fn throw(HostCall { os, memory, locals, .. }: &mut HostCall, address: u32, len: u32) -> Result<()> {
    let message = (address != 0).then(|| text(memory, address, len)).transpose()?;
    let panic = locals.entry::<Panics>().0.entry(os.thread.id).or_default();
    panic.is_thrown = true;
    // This is what std gives for a payload that is no string.
    panic.message = message.filter(|message| message != "Box<dyn Any>");
    os.thread.is_reporting_failure = false;
    Ok(())
}

/// The failure of a run that may have ended in a panic. One that does not unwind ends in the same trap as an abort.
pub fn as_panic(ending: &Ending, are_seen: bool) -> Failure {
    let stderr = ending.console.stderr_end();
    let seen = || {
        let Panic { location, message, .. } = Panics::thrown(ending.locals, ending.thread)?;
        Some((location.as_str(), message.as_deref().unwrap_or("a panic whose payload is no string")))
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
