//! Runs the threads of one run, each as a future that is polled while it is the scheduler's choice.
//!
//! There is one machine, and the running thread's store has it. To switch, a thread puts it down
//! and returns `Pending`. Nothing is ever woken, so nothing depends on the host's own threads.

use super::conclude::End;
use super::imports::linker;
use super::instance::Exports;
use super::state::{Machine, Stop};
use super::store::{Memory, SharedKernel, StoreData};
use super::{instance, store as store_data};
use crate::wasm::guest::Guest;
use crate::wasm::instrument::abi;
use crate::wasm::instrument::rewrite::Variant;
use crate::wasm::kernel::limits::{Limits, PAGE};
use crate::wasm::kernel::work;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use wasmtime::{Caller, InstancePre, Linker, MemoryType, Module, Result, SharedMemory, Store, Trap};

/// The code of a module for threads that share their memory.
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

/// What a thread ended with: its result and its stack pointer.
type Ended = (Result<()>, Option<u32>);
type Fiber<'a> = Pin<Box<dyn Future<Output = Ended> + 'a>>;

/// Lets the other threads run, if it is no longer this one's turn.
pub async fn hand_over(mut caller: Caller<'_, StoreData>) -> Result<()> {
    if caller.data().scheduler.current.is_some_and(|current| current != caller.data().thread) {
        // The thread may never run again.
        work::collect(&mut caller);
        let store_data = caller.data_mut();
        store_data.work.switches += 1;
        let own =
            (std::mem::take(&mut store_data.within), store_data.panic.take(), store_data.oracle.requester);
        store_data.put_down();
        let mut has_waited = false;
        std::future::poll_fn(|_| {
            if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        store_data.pick_up();
        let machine = &mut **store_data;
        (machine.within, machine.panic, machine.oracle.requester) = own;
    }
    if caller.data().scheduler.current.is_none() { Err(Stop::Deadlock.into()) } else { Ok(()) }
}

/// Whether a thread of the test has stopped for a panic that could not unwind.
fn is_panic(machine: &Machine, error: &wasmtime::Error) -> bool {
    let has_thrown =
        machine.panic.as_ref().is_some_and(|panic| panic.thrown) && !machine.setting.features.unwinds;
    has_thrown
        && machine.oracle.requester.is_test
        && error.downcast_ref() == Some(&Trap::UnreachableCodeReached)
}

impl MultiThreaded {
    pub fn link(module: &Module) -> Result<MultiThreaded> {
        let (linker, _) = linker(module, Variant::Shared)?;
        Ok(MultiThreaded { module: module.clone(), linker, exports: Exports::of(module) })
    }

    pub fn run(&self, machine: Box<Machine>, guest: &Guest) -> End {
        match self.with_new_memory(guest, &machine.setting.limits) {
            Ok(linked) => self.run_in(&linked, machine),
            Err(error) => End::new(machine, Err(error), None),
        }
    }

    /// The engine does not limit a shared memory, so its maximum is the limit.
    fn with_new_memory(&self, guest: &Guest, limits: &Limits) -> Result<Linked> {
        limits.admit(guest.initial_memory)?;
        let (engine, pages) = (self.module.engine(), |bytes: u64| (bytes / PAGE).min(PAGE) as u32);
        let memory =
            SharedMemory::new(engine, MemoryType::shared(pages(guest.first_memory), pages(limits.memory)))?;
        let mut linker = self.linker.clone();
        linker.define(Store::new(engine, StoreData::default()), abi::MODULE, "memory", memory.clone())?;
        Ok(Linked { module: linker.instantiate_pre(&self.module)?, memory })
    }

    fn run_in(&self, linked: &Linked, machine: Box<Machine>) -> End {
        let shared_kernel = SharedKernel::holding(machine);
        let mut fibers: Vec<Option<Fiber>> = Vec::new();
        let poll = |fiber: &mut Fiber| fiber.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        let mut current = 0;
        let mut lost = None;
        let (mut result, stack_pointer) = loop {
            fibers.resize_with(fibers.len().max(current + 1), || None);
            let start = || Box::pin(self.thread(current, &shared_kernel, linked)) as Fiber;
            match poll(fibers[current].get_or_insert_with(start)) {
                Poll::Ready((Ok(()), _)) if current > 0 => {
                    fibers[current] = None;
                    shared_kernel.with(Machine::end_thread);
                }
                Poll::Ready((Err(error), _))
                    if current > 0 && shared_kernel.with(|machine| is_panic(machine, &error)) =>
                {
                    fibers[current] = None;
                    let panic = shared_kernel.with(|machine| {
                        machine.scheduler.work_since_panic.get_or_insert(0);
                        machine.end_thread();
                        machine.panic.take()
                    });
                    lost.get_or_insert((current, error, panic));
                }
                Poll::Ready(ended) => {
                    fibers[current] = None;
                    break ended;
                }
                Poll::Pending => {}
            }
            match shared_kernel.with(|machine| machine.scheduler.current) {
                Some(next) => current = next,
                None => break (Err(Stop::Deadlock.into()), None),
            }
        };

        // A thread that is polled in a deadlock stops, and its error has its stack.
        let mut blocked = Vec::new();
        if shared_kernel.with(|machine| machine.scheduler.current.is_none()) {
            for (index, fiber) in fibers.iter_mut().enumerate() {
                if let Some(Poll::Ready((Err(error), _))) = fiber.as_mut().map(poll) {
                    blocked.push((index, error));
                }
            }
        }
        drop(fibers);
        let mut machine = shared_kernel.take();
        // Natively a panic ends its own thread alone. If the test passes without that thread, it passes.
        // If not, the panic is to blame, and what came after it says nothing, since nothing unwound.
        let passes =
            result.as_ref().err().is_none_or(|error| matches!(error.downcast_ref(), Some(Stop::Exit(0))));
        let mut own_panic = None;
        if let Some((thread, error, panic)) =
            lost.filter(|_| !passes || machine.driver.returned_ok == Some(false))
        {
            own_panic = std::mem::replace(&mut machine.panic, panic).filter(|own| own.thrown && current == 0);
            (current, result) = (thread, Err(error));
            machine.oracle.requester.is_test = true;
            blocked.clear();
        }
        store_data::digest_shared(&mut machine, &linked.memory);
        End {
            blocked,
            own_panic,
            thread: current,
            ..End::new(machine, result, stack_pointer.filter(|_| current == 0))
        }
    }

    async fn thread(&self, index: usize, shared_kernel: &SharedKernel, linked: &Linked) -> Ended {
        let mut machine = shared_kernel.take();
        if index > 0 {
            (machine.within, machine.panic) = Default::default();
            machine.oracle.requester = machine.scheduler.me().requester;
        }

        let store_data = StoreData::new(
            machine,
            index,
            Some(Memory::Shared(linked.memory.clone())),
            Some(shared_kernel.clone()),
        );
        // A store must never have a second instance: the engine would find the shared memory twice when an
        // access is out of bounds, and panic.
        let store = &mut Store::new(self.module.engine(), store_data);
        store.limiter(|store_data| store_data);
        let mut globals = None;
        let result = async {
            let instance = linked.module.instantiate_async(&mut *store).await?;
            let argument = store.data_mut().scheduler.me().argument;
            globals = Some(instance::prepare(store, instance, &self.exports, true)?);
            if index == 0 {
                instance.get_typed_func::<(), ()>(&mut *store, "_start")?.call_async(&mut *store, ()).await
            } else {
                let start = instance.get_typed_func::<(u32, u32), ()>(&mut *store, "wasi_thread_start");
                let start = start.map_err(|_| {
                    Stop::Trap("it spawns a thread, and exports no `wasi_thread_start`".to_owned())
                })?;
                start.call_async(&mut *store, (index as u32, argument)).await
            }
        }
        .await;
        let stack_pointer = globals.and_then(|globals| globals.finish(store));
        store.data_mut().refund();
        store.data_mut().put_down();
        (result, stack_pointer)
    }
}
