//! Hooks on the functions of Go's runtime and standard library. They are found in Go's own table, and not by name section.

use super::program::{GoProgram, Package};
use super::state::{GoState, MarkedFailure};
use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::hook::Hooks;
use crate::wasm::instrument::indices::HostFn;
use crate::wasm::instrument::writer::Writer;
use crate::wasm::module::functions::FunctionIndex;
use ndwasm_kernel::Capability;
use ndwasm_model::factors::hash;
use std::sync::Arc;
use wasm_encoder::BlockType::Empty;
use wasmparser::Operator;
use wasmtime::Result;

/// The function that hands a call on to an import is no longer than this, in bytes.
const LONGEST_STUB: usize = 512;
/// No environment variable's name is longer.
const LONGEST_NAME: u64 = 4_096;
const ENOSYS: u32 = 52;

/// Go's stack pointer is the first global.
const STACK_POINTER: u32 = 0;

/// What the host does for one hook. The function's arguments, and then its results, follow its return address.
type Handler = fn(&mut HostCall, &GoProgram) -> Result<()>;

/// The hooks that run before their functions, each with the names of those.
const BEFORE: &[(&[&str], Handler)] = &[
    // The runtime has had this world's variables since it started. These two only make the choice, and give it a line.
    (&["syscall.Getenv"], |call, program| {
        if is_for_program(call, program) {
            let name = call.memory.bytes(argument(call, 0)?, argument(call, 1)?.min(LONGEST_NAME));
            let name = String::from_utf8_lossy(name?).into_owned();
            call.os.process.environment.get(&mut call.os.kernel.oracle, &name);
        }
        Ok(())
    }),
    (&["syscall.Environ"], |call, program| {
        if is_for_program(call, program) {
            call.os.process.environment.list(&mut call.os.kernel.oracle);
        }
        Ok(())
    }),
    (&["testing.(*common).Fail"], |call, program| {
        let state = call.locals.entry::<GoState>();
        if state.first_failure.is_none() {
            let printed = call.os.kernel.console.stdout.len();
            state.first_failure = Some(MarkedFailure { stack: state.stack(program, &call.memory), printed });
        }
        Ok(())
    }),
    (&["runtime.gopanic"], |call, program| {
        let state = call.locals.entry::<GoState>();
        state.panicked = state.stack(program, &call.memory);
        Ok(())
    }),
    (&["os/exec.(*Cmd).Start", "os.StartProcess"], |call, _| refuse(call, Capability::Process)),
    (&["os.Pipe", "os.executable"], |call, _| refuse(call, Capability::Other)),
    // The other functions that WASI lacks are inlined, and leave nothing but their `ENOSYS` being put into words.
    (&["syscall.Errno.Error"], |call, _| {
        if argument(call, 0)? as u32 == ENOSYS { refuse(call, Capability::Other) } else { Ok(()) }
    }),
];

pub fn hooks(hooks: &mut Hooks) {
    // Takes the place of a hook in `BEFORE`, or any other number for none, and where the return address is.
    let before = hooks.host("before_go_call", |call: &mut HostCall, index: u32, frame: u32| {
        serve(call, frame, BEFORE.get(index as usize).map_or(|_, _| Ok(()), |(_, handler)| *handler))
    });
    // The host only has to know where the stack is, for the system call that follows.
    hooks
        .add("Go's imports", move |w| tell_before(w, before, -1))
        .found_by(|module| functions(module, |function, _| calls_import(module, function)));
    for (index, (names, _)) in BEFORE.iter().enumerate() {
        hooks
            .add(names[0], move |w| tell_before(w, before, index as i32))
            .found_by(|module| functions(module, |_, name| names.contains(&name)));
    }
    let drew =
        hooks.host("after_go_rand", |call: &mut HostCall, frame: u32| serve(call, frame, replace_random));
    hooks
        .add("runtime.rand", move |w| tell_after(w, drew))
        .found_by(|module| functions(module, |_, name| name == "runtime.rand"));
}

/// The functions of a Go program that `is_wanted` picks by index and name.
fn functions(module: &FunctionIndex, is_wanted: impl Fn(u32, &str) -> bool) -> Vec<u32> {
    let Some(program) = GoProgram::of(module) else { return Vec::new() };
    let all = program.functions().filter_map(|(slot, name)| Some((*module.parsed.table.get(&slot)?, name)));
    let wanted = all
        .filter(|(function, name)| is_wanted(*function, name) && module.parsed.signature(*function) == "i>i");
    wanted.map(|(function, _)| function).collect()
}

fn calls_import(module: &FunctionIndex, function: u32) -> bool {
    let parsed = module.parsed;
    let is_import =
        |it| matches!(it, Operator::Call { function_index } if function_index < parsed.imported_functions);
    parsed.body(function).is_some_and(|body| body.range().len() <= LONGEST_STUB)
        && parsed.operators(function).any(is_import)
}

/// A Go function takes the place at which to resume, which is zero for a call.
fn tell_before(w: &mut Writer, host: HostFn, index: i32) {
    w.get(0).code.i32_eqz().if_(Empty).i32_const(index).global_get(STACK_POINTER);
    w.host(host).code.end();
    w.forward();
}

/// A Go function gives zero once it has really returned, and has then taken its return address off the stack.
fn tell_after(w: &mut Writer, host: HostFn) {
    let [is_suspended] = w.locals();
    w.forward()
        .code
        .local_tee(is_suspended)
        .i32_eqz()
        .if_(Empty)
        .global_get(STACK_POINTER)
        .i32_const(8)
        .i32_sub();
    w.host(host).code.end().local_get(is_suspended);
}

fn serve(call: &mut HostCall, frame: u32, handler: Handler) -> Result<()> {
    let guest = call.guest;
    let Some(program) = guest.fact::<Option<Arc<GoProgram>>>()? else { return Ok(()) };
    call.locals.entry::<GoState>().frame = frame;
    handler(call, program)
}

fn argument_address(call: &HostCall, index: u64) -> u64 {
    call.locals.get::<GoState>().map_or(0, |state| u64::from(state.frame)) + 8 * (1 + index)
}

fn argument(call: &HostCall, index: u64) -> Result<u64> {
    Ok(u64::from_le_bytes(call.memory.array(argument_address(call, index))?))
}

/// Whether any code but Go's own is on the stack.
fn is_for_program(call: &mut HostCall, program: &GoProgram) -> bool {
    call.locals.entry::<GoState>().packages(program, &call.memory).any(|package| package == Package::Other)
}

fn refuse(call: &mut HostCall, capability: Capability) -> Result<()> {
    call.os.kernel.refuse(capability);
    Ok(())
}

/// Replaces what the runtime's generator gave. Each map, and each walk over one, then has a choice and a line of its own.
fn replace_random(call: &mut HostCall, program: &GoProgram) -> Result<()> {
    let mut bytes = [0; 8];
    let caller = call.locals.entry::<GoState>().packages(program, &call.memory).next();
    match caller {
        Some(Package::Random) => call.os.random(&mut bytes),
        _ => hash::keys(&mut call.os.kernel.oracle, &mut bytes),
    }
    Ok(call.memory.write(argument_address(call, 0), &bytes)?)
}
