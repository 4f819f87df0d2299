//! Runs a guest whose threads share their memory. Each thread is a future, which is polled while it is the scheduler's
//! current thread.
//!
//! To switch, a thread puts the run's state down and returns `Pending`. No waker is ever used, so nothing depends on the
//! host's own threads.

use super::conclude::{End, ThreadEnd};
use super::host::abort::{Abort, at_limit};
use super::host::host_function::HostFunction;
use super::host::imports;
use super::instance::{self, Exports};
use super::state::RunState;
use super::store::{SharedKernel, StoreData, digest_shared, with_memory};
use crate::wasm::abi::linux::protocol::THREAD_START;
use crate::wasm::instrument::abi::{self, Variant};
use crate::wasm::module::features::SystemInterface;
use crate::wasm::module::width::PointerWidth;
use ndwasm_kernel::{Stop, System, ThreadId};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use wasmtime::{
    AsContextMut, Instance, InstancePre, Linker, MemoryType, Module, Result, SharedMemory, Store, Trap,
};

/// The bytes in a page of WebAssembly.
const PAGE: u64 = 1 << 16;

const WASI_THREAD_START: &str = "wasi_thread_start";

pub struct MultiThreaded {
    module: Module,
    linker: Linker<StoreData>,
    exports: Exports,
}

/// The memory of one run, and the module with that memory as its import.
struct Linked {
    memory: SharedMemory,
    module: InstancePre<StoreData>,
}

type Fiber<'a> = Pin<Box<dyn Future<Output = ThreadEnd> + 'a>>;

fn poll(fiber: &mut Fiber) -> Poll<ThreadEnd> {
    fiber.as_mut().poll(&mut Context::from_waker(Waker::noop()))
}

/// Whether a spawned thread of the test has stopped for a panic that could not unwind. Natively that would end only the
/// thread, so the run goes on without it.
fn is_lost(state: &mut RunState, end: &ThreadEnd) -> bool {
    let trap = end.result.as_ref().err().and_then(|error| error.downcast_ref());
    trap == Some(&Trap::UnreachableCodeReached)
        && !state.guest.features.unwinds
        && state.system.context(end.thread).thread.is_test()
        && state.guest.runtimes.iter().any(|runtime| runtime.has_panicked(&state.locals, end.thread))
}

impl MultiThreaded {
    pub fn link(module: &Module, of_hooks: &[HostFunction]) -> Result<MultiThreaded> {
        let linker = imports::link(module, Variant::MultiThreaded, of_hooks)?.linker;
        Ok(MultiThreaded { module: module.clone(), linker, exports: Exports::of(module) })
    }

    pub fn run(&self, state: Box<RunState>) -> End {
        match self.with_new_memory(&state) {
            Ok(linked) => self.run_in(&linked, state),
            Err(error) => End::of_main_thread(state, Err(error), None),
        }
    }

    /// The engine asks no limiter about a shared memory, so its maximum is the limit.
    fn with_new_memory(&self, state: &RunState) -> Result<Linked> {
        let limits = &state.setup.config.limits;
        limits.admit(state.guest.initial_memory).map_err(at_limit)?;
        let (engine, pages) = (self.module.engine(), |bytes: u64| (bytes / PAGE).min(abi::MOST_PAGES));
        let mut ty = MemoryType::builder();
        ty.shared(true).memory64(state.guest.features.width == PointerWidth::Bits64);
        let memory = SharedMemory::new(
            engine,
            ty.min(pages(state.guest.first_memory)).max(Some(pages(limits.memory))).build()?,
        )?;
        let mut linker = self.linker.clone();
        linker.define(Store::new(engine, StoreData::default()), abi::MODULE, "memory", memory.clone())?;
        Ok(Linked { module: linker.instantiate_pre(&self.module)?, memory })
    }

    fn run_in(&self, linked: &Linked, state: Box<RunState>) -> End {
        let shared = SharedKernel::holding(state);
        let current = || shared.with(|state| state.system.kernel.scheduler.current());
        let mut fibers: Vec<Option<Fiber>> = Vec::new();
        let (mut thread, mut lost) = (System::MAIN_THREAD, None);
        let last = loop {
            fibers.resize_with(fibers.len().max(thread + 1), || None);
            let start = || Box::pin(self.run_thread(thread, &shared, linked)) as Fiber;
            if let Poll::Ready(end) = poll(fibers[thread].get_or_insert_with(start)) {
                fibers[thread] = None;
                if thread == System::MAIN_THREAD
                    || end.result.is_err() && !shared.with(|state| is_lost(state, &end))
                {
                    break end;
                }
                if end.result.is_err() && lost.is_none() {
                    shared.with(|state| state.loops_since_lost_thread = Some(0));
                    lost = Some(end);
                }
                shared.with(|state| state.system.context(thread).exit_thread());
            }
            match current() {
                Some(next) => thread = next,
                None => break ThreadEnd { thread, result: Err(Stop::Deadlock.into()), stack_pointer: None },
            }
        };
        // In a deadlock, a thread that is polled stops with an error that has its stack.
        let stop = |fiber: &mut Fiber| if let Poll::Ready(end) = poll(fiber) { Some(end) } else { None };
        let blocked = if current().is_none() {
            fibers.iter_mut().flatten().filter_map(stop).collect()
        } else {
            Vec::new()
        };
        drop(fibers);
        let mut state = shared.take();
        digest_shared(&mut state, &linked.memory);
        End { state, last, lost, blocked }
    }

    async fn run_thread(&self, thread: ThreadId, shared: &SharedKernel, linked: &Linked) -> ThreadEnd {
        // A store must never have a second instance: the engine would find the shared memory twice when an access is
        // out of bounds, and panic.
        let store =
            &mut Store::new(self.module.engine(), StoreData::sharing(shared, thread, linked.memory.clone()));
        store.limiter(|data| data);
        let mut globals = None;
        let result = async {
            let instance = linked.module.instantiate_async(&mut *store).await?;
            globals = Some(instance::prepare(store, instance, &self.exports)?);
            if thread == System::MAIN_THREAD {
                return instance
                    .get_typed_func::<(), ()>(&mut *store, "_start")?
                    .call_async(&mut *store, ())
                    .await;
            }
            start_spawned(store, instance).await
        }
        .await;
        let stack_pointer = globals.and_then(|globals| globals.finish(store));
        store.data_mut().refund();
        store.data_mut().put_down();
        ThreadEnd { thread, result, stack_pointer }
    }
}

/// Runs a thread other than the main one, as its system interface starts one.
async fn start_spawned(store: &mut Store<StoreData>, instance: Instance) -> Result<()> {
    let (thread, argument) = (store.data().thread, store.data_mut().os().thread.start_argument);
    let lacks = |name| Abort::Trap(format!("it spawns a thread, and exports no `{name}`"));
    if store.data_mut().state().guest.features.system == SystemInterface::Wasi {
        let start = instance.get_typed_func::<(u32, u32), ()>(&mut *store, WASI_THREAD_START);
        return start
            .map_err(|_| lacks(WASI_THREAD_START))?
            .call_async(store, (thread as u32, argument as u32))
            .await;
    }
    let start = instance.get_typed_func::<u64, ()>(&mut *store, THREAD_START);
    start.map_err(|_| lacks(THREAD_START))?.call_async(&mut *store, argument).await?;
    with_memory(store.as_context_mut(), |state, mut memory| {
        let Some(started) = state.started.remove(&thread) else { return };
        // As on Linux, a bad address only means that nobody is told.
        if memory.write_words(started.exit_word, &[0]).is_ok() {
            state.system.context(thread).futex_wake(started.exit_word, u32::MAX);
        }
    });
    Ok(())
}
