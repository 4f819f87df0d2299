//! The host's side of the SDK. The SDK has one function that does nothing, and its hook sends each call to the host.

use super::markers;
use super::value_log::ValueLog;
use crate::wasm::exec::host::abort::{Abort, at_limit};
use crate::wasm::exec::host::memory::BadPointer;
use crate::wasm::exec::state::HostCall;
use crate::wasm::run::observed::{HarnessRun, TakenStep};
use crate::wasm::run::refusal::Refusal;
use crate::wasm::runtime::{Ending, Runtime};
use crate::wasm::runtimes::definition::Definition;
use ndwasm_guest::wire::{Request, VERSION, script};
use ndwasm_kernel::trace::event::{Event, ValueKind};
use ndwasm_kernel::{Context, Limit};
use wasmtime::Result;

pub const DEFINITION: Definition = Definition {
    hooks: |hooks| {
        let serve = hooks.host("sdk", serve);
        hooks
            .add("SDK", move |w| _ = w.get(0).wide(1).wide(2).wide(3).wide(4).host(serve).narrow())
            .found_by(|module| markers::calls(module.parsed).collect());
    },
    recognize: |_, plan, _| plan.has("SDK").then(|| Box::new(Sdk) as _),
    stands_alone: false,
    source_endings: &[],
    project_files: &[],
};

/// What the host keeps for each observed value besides its name, in bytes. It counts towards the limit on output.
const COST_OF_A_VALUE: u64 = 64;
/// One value may take one part in this many of that limit, since it is some times larger while it is compared.
const VALUE_SHARE: u64 = 4;

struct Sdk;

#[derive(Default)]
struct SdkState {
    harness: HarnessRun,
    /// What counts towards the limit on output.
    spent: u64,
}

impl Runtime for Sdk {
    fn explain(&self, ending: &mut Ending) {
        ending.played = std::mem::take(&mut ending.locals.entry::<SdkState>().harness);
        (ending.observed, ending.played.varying) = ending.events.take::<ValueLog>().finish();
    }
}

/// One [`Request`], with the address and the length of each of its two byte strings. Gives zero if nobody listens.
fn serve(
    call: &mut HostCall,
    request: u32,
    first: u64,
    first_len: u64,
    second: u64,
    second_len: u64,
) -> Result<u64> {
    let HostCall { os, memory, locals, setup, values, .. } = call;
    let bad_pointer = |cause: BadPointer| Abort::Trap(format!("it passed a bad pointer to the SDK: {cause}"));
    let is_newer = || Abort::Unsupported(Refusal::NewerSdk);
    let request = *Request::ALL.get(request as usize).ok_or_else(is_newer)?;
    // What another test observes is no part of this one.
    if !os.thread.is_test() {
        return Ok(0);
    }
    // The guest asks twice: for the script's length, and then with room for it.
    if request == Request::Script {
        if second_len == setup.script.len() as u64 {
            memory.write(second, &setup.script).map_err(bad_pointer)?;
        }
        return Ok(setup.script.len() as u64);
    }
    if locals.get::<SdkState>().is_none() {
        os.kernel.events.subscribe(ValueLog::new(*values));
    }
    let (state, limit) = (locals.entry::<SdkState>(), setup.config.limits.output);
    state.spent = state.spent.saturating_add(first_len);
    if state.spent > limit || second_len > limit / VALUE_SHARE {
        return Err(at_limit(Limit::Observed(limit)));
    }
    os.kernel.work.bytes += first_len + second_len;
    let first = memory.bytes(first, first_len).map_err(bad_pointer)?;
    let second = memory.bytes(second, second_len).map_err(bad_pointer)?;
    let mut observe = |kind| {
        state.spent += COST_OF_A_VALUE;
        os.emit(Event::Value { name: first, bytes: second, kind });
    };
    match request {
        Request::Hello if first != [VERSION] => return Err(is_newer().into()),
        Request::Hello | Request::Script => {}
        Request::Observe => observe(ValueKind::Ordered),
        Request::ObserveUnordered => observe(ValueKind::Unordered),
        Request::ObserveVarying => observe(ValueKind::Varying),
        Request::Event => follow(os, &mut state.harness, script::decode(first).ok_or_else(is_newer)?),
    }
    Ok(1)
}

/// Keeps what a harness says about its progress.
fn follow(os: &mut Context, harness: &mut HarnessRun, event: script::Event) {
    match event {
        script::Event::Described(description) => harness.description = Some(description),
        script::Event::Tries(step) => (harness.guarding, harness.checking) = (Some(step), None),
        script::Event::Acts => {
            if let Some(step) = harness.guarding.take() {
                harness.taken.push(TakenStep { step, is_stored: false });
                os.emit(Event::StepBegan);
            }
        }
        script::Event::Stored => harness.taken.last_mut().into_iter().for_each(|last| last.is_stored = true),
        script::Event::Checks(property, slots) => harness.checking = Some((property, slots)),
        script::Event::Broken(breach) => harness.breach = Some(breach),
    }
}
