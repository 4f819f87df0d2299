//! What happens round every call from the guest to the host, and how a call waits for another thread.

use crate::wasm::exec::state::{HostCall, RunState};
use crate::wasm::exec::store::{Memory, StoreData, collect_work, watch_if_shared, with_memory};
use ndwasm_kernel::Stop;
use ndwasm_kernel::trace::event::CodeAddress;
use std::task::Poll;
use wasmtime::{AsContextMut, Caller, Result, StoreContextMut, Val, WasmBacktrace};

/// How one try at a system call has ended.
pub enum Attempt<T> {
    Done(T),
    /// It is to be made again when its thread next runs.
    Again,
}

/// Runs one call, and then tells those who read the run's events where it was made.
#[inline]
pub fn host_call<T>(
    caller: &mut Caller<'_, StoreData>,
    call: impl FnOnce(&mut HostCall) -> Result<T>,
) -> Result<T> {
    before_call(caller);
    let thread = caller.data().thread;
    let result =
        with_memory(caller.as_context_mut(), |state, memory| call(&mut state.host_call(thread, memory)));
    let after = after_call(caller.as_context_mut());
    let value = result.ok_or_else(|| wasmtime::format_err!("the memory is missing"))??;
    after.map(|()| value)
}

#[inline]
fn before_call(caller: &mut Caller<'_, StoreData>) {
    // A start section runs before the host has seen the instance.
    if caller.data().memory.is_none() {
        caller.data_mut().memory =
            caller.get_export("memory").and_then(|it| it.into_memory()).map(Memory::Own);
    }
    let kernel = &mut caller.data_mut().state().system.kernel;
    kernel.work.host_calls += 1;
    if kernel.clock.follows_work {
        collect_work(&mut *caller);
        let kernel = &mut caller.data_mut().state().system.kernel;
        kernel.clock.computed = kernel.work.computing();
    }
}

fn after_call(mut store: StoreContextMut<StoreData>) -> Result<()> {
    give_stack(store.as_context_mut());
    watch_if_shared(store.as_context_mut())?;
    if std::mem::take(&mut store.data_mut().state().keeps_stack) {
        let (thread, stack) = (store.data().thread, engine_stack(store.as_context_mut()));
        store.data_mut().state().kept_stacks.insert(thread, stack);
    }
    if let Some(wanted) = store.data_mut().state().tasks.take_wanted() {
        let (thread, stack) = (store.data().thread, engine_stack(store.as_context_mut()));
        store.data_mut().state().tasks.give_stack(wanted, thread, stack);
    }
    if store.data_mut().state().has_new_child() {
        let callers = engine_stack(store.as_context_mut());
        store.data_mut().state().add_child(callers);
    }
    let RunState { memory_digests, system, .. } = store.data_mut().state();
    if memory_digests.as_ref().is_some_and(|digests| digests.printed != system.kernel.console.written()) {
        with_memory(store.as_context_mut(), RunState::digest_memory);
    }
    let RunState { timer, system, .. } = store.data_mut().state();
    Ok(timer.check(&system.kernel)?)
}

/// Takes the guest's stack, if something that has just happened is wanted with it.
#[inline]
pub fn give_stack(mut store: StoreContextMut<StoreData>) {
    if store.data_mut().state().system.kernel.wants_stack() {
        take_stack(store);
    }
}

#[cold]
fn take_stack(mut store: StoreContextMut<StoreData>) {
    let of_runtime = with_memory(store.as_context_mut(), |state, memory| {
        state.guest.runtimes.iter().find_map(|runtime| runtime.own_stack(&state.locals, &memory))
    });
    let mut stack = of_runtime.flatten().unwrap_or_else(|| engine_stack(store.as_context_mut()));
    let thread = store.data().thread;
    if let Some(spawn) = store.data_mut().state().tasks.spawn_of(thread) {
        stack.extend([CodeAddress::TASK].iter().chain(spawn));
    }
    store.data_mut().os().give_stack(stack);
}

fn engine_stack(mut store: StoreContextMut<StoreData>) -> Vec<CodeAddress> {
    let backtrace = WasmBacktrace::capture(&store);
    store.data_mut().state().stack_of(&backtrace)
}

/// A call for which the kernel may have a scheduling point, or may block the thread.
pub type SystemCall<'a, T> = &'a (dyn Fn(&mut HostCall) -> Result<Attempt<T>> + Sync);

/// One try at a system call.
///
/// A thread has one countdown of scheduling points, in two copies: a global for its atomics, and the kernel's for its
/// system calls. While the stride is 1, every point sets both to 1 again. So they need copying only once it is larger.
fn attempt<T>(caller: &mut Caller<'_, StoreData>, call: SystemCall<T>) -> Result<Attempt<T>> {
    let countdown = |data: &mut StoreData| {
        let os = data.os();
        let is_in_use = os.thread.point_countdown > 0 && os.kernel.scheduler.stride() > 1;
        data.point_countdown.filter(|_| is_in_use)
    };
    if let Some(count) = countdown(caller.data_mut()).and_then(|global| global.get(&mut *caller).i32()) {
        caller.data_mut().os().thread.point_countdown = count as u32;
    }
    let result = host_call(caller, call);
    if let Ok(Attempt::Done(_)) = result {
        caller.data_mut().os().end_call();
    }
    if let Some(global) = countdown(caller.data_mut()) {
        let count = caller.data_mut().os().thread.point_countdown;
        global.set(&mut *caller, Val::I32(count as i32))?;
    }
    result
}

/// Makes a system call for the only thread of a run. When that has to wait, time simply passes.
pub fn call_alone<T>(mut caller: Caller<'_, StoreData>, call: SystemCall<T>) -> Result<T> {
    loop {
        let attempt = attempt(&mut caller, call)?;
        check_signals(&mut caller)?;
        if let Attempt::Done(value) = attempt {
            return Ok(value);
        }
    }
}

/// Makes a system call for one of several threads, and lets the others run whenever the kernel says so.
pub async fn call_in_turn<T>(mut caller: Caller<'_, StoreData>, call: SystemCall<'_, T>) -> Result<T> {
    loop {
        let attempt = attempt(&mut caller, call)?;
        await_turn(&mut caller).await?;
        if let Attempt::Done(value) = attempt {
            return Ok(value);
        }
    }
}

/// Ends the calling thread if its process has been killed, and blocks it if that is stopped. Gives whether it is blocked.
#[inline]
fn check_signals(caller: &mut Caller<'_, StoreData>) -> Result<bool> {
    let mut os = caller.data_mut().os();
    os.check_killed()?;
    Ok(os.block_if_stopped()?)
}

/// Suspends the calling thread for as long as it is not the scheduler's current one, or its process is stopped.
pub async fn await_turn(caller: &mut Caller<'_, StoreData>) -> Result<()> {
    let thread = caller.data().thread;
    let current =
        |caller: &mut Caller<'_, StoreData>| caller.data_mut().state().system.kernel.scheduler.current();
    loop {
        if current(caller).is_some_and(|current| current != thread) {
            // The thread may never run again.
            collect_work(&mut *caller);
            caller.data_mut().state().system.kernel.work.switches += 1;
            caller.data_mut().put_down();
            let mut has_waited = false;
            std::future::poll_fn(|_| {
                if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }
            })
            .await;
            caller.data_mut().pick_up();
        }
        current(caller).ok_or(Stop::Deadlock)?;
        if !check_signals(caller)? {
            return Ok(());
        }
    }
}

/// Defines an import as a system call, in the way that the module's variant needs. `$call` is a function that takes a
/// [`HostCall`] and the arguments, and gives an [`Attempt`]. A call that can suspend needs a fiber, which a run without
/// threads is spared.
macro_rules! link_system_call {
    ($linker:expr, $variant:expr, $module:expr, $name:expr, $call:expr, ($($arg:ident: $ty:ty),*)) => {{
        use $crate::wasm::exec::host::host_call::{call_alone, call_in_turn};
        use $crate::wasm::instrument::abi::Variant;
        type Caller<'a> = wasmtime::Caller<'a, $crate::wasm::exec::store::StoreData>;
        match $variant {
            Variant::SingleThreaded => $linker.func_wrap($module, $name, |caller: Caller<'_> $(, $arg: $ty)*| {
                call_alone(caller, &move |call| $call(call $(, $arg)*))
            }),
            Variant::MultiThreaded => {
                $linker.func_wrap_async($module, $name, |caller: Caller<'_>, ($($arg,)*): ($($ty,)*)| {
                    Box::new(async move { call_in_turn(caller, &move |call| $call(call $(, $arg)*)).await })
                })
            }
        }
    }};
}

pub(crate) use link_system_call;
