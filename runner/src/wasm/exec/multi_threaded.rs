//! A program in the form in which threads share their memory, and one thread of it as a future.
//!
//! To switch, a thread puts the run's state down and returns `Pending`. No waker is ever used, so nothing depends on the
//! host's own threads.

use super::conclude::ThreadEnd;
use super::host::abort::{Abort, ThreadExit, at_limit};
use super::host::guest_info::GuestInfo;
use super::host::host_function::HostFunction;
use super::host::imports;
use super::instance::{self, Exports};
use super::reuse::image::Image;
use super::state::RunState;
use super::store::{SharedKernel, StoreData, with_memory};
use crate::wasm::abi::linux::protocol::THREAD_START;
use crate::wasm::instrument::abi::{self, Variant};
use crate::wasm::module::features::SystemInterface;
use ndwasm_kernel::ThreadId;
use ndwasm_kernel::trace::event::{AccessKind, Event, Region, Resource};
use std::rc::Rc;
use std::sync::Arc;
use wasmtime::{AsContextMut, Instance, InstancePre, Linker, Module, Result, SharedMemory, Store};

const WASI_THREAD_START: &str = "wasi_thread_start";

pub struct MultiThreaded {
    pub guest: Arc<GuestInfo>,
    module: Module,
    linker: Linker<StoreData>,
    exports: Exports,
    image: Image,
}

/// The memory of one process, and its module with that memory as its import.
pub struct AddressSpace<'a> {
    pub memory: SharedMemory,
    module: InstancePre<StoreData>,
    exports: &'a Exports,
}

impl MultiThreaded {
    pub fn link(
        guest: &Arc<GuestInfo>,
        module: &Module,
        image: Image,
        of_hooks: &[HostFunction],
    ) -> Result<MultiThreaded> {
        let linker = imports::link(module, guest.features.width, Variant::MultiThreaded, of_hooks)?.linker;
        Ok(MultiThreaded {
            guest: Arc::clone(guest),
            module: module.clone(),
            linker,
            exports: Exports::of(module),
            image,
        })
    }

    /// For the process of `thread`.
    pub fn new_address_space(&self, state: &mut RunState, thread: ThreadId) -> Result<AddressSpace<'_>> {
        state.setup.config.limits.admit(self.guest.initial_memory).map_err(at_limit)?;
        state.system.context(thread).map_memory(self.guest.first_memory).map_err(at_limit)?;
        let (engine, memory) = (self.module.engine(), self.image.new_memory()?);
        let mut linker = self.linker.clone();
        linker.define(Store::new(engine, StoreData::default()), abi::MODULE, "memory", memory.clone())?;
        Ok(AddressSpace { module: linker.instantiate_pre(&self.module)?, memory, exports: &self.exports })
    }
}

impl AddressSpace<'_> {
    pub async fn run_thread(self: Rc<Self>, thread: ThreadId, shared: SharedKernel) -> ThreadEnd {
        // A store must never have a second instance: the engine would find the shared memory twice when an access is
        // out of bounds, and panic.
        let data = StoreData::sharing(&shared, thread, self.memory.clone());
        let store = &mut Store::new(self.module.module().engine(), data);
        store.limiter(|data| data);

        let mut globals = None;
        let result = async {
            store.data_mut().os().check_killed()?;
            let instance = self.module.instantiate_async(&mut *store).await?;
            globals = Some(instance::prepare(store, instance, self.exports)?);
            if !store.data_mut().os().is_main_thread() {
                return start_spawned(store, instance).await;
            }
            instance.get_typed_func::<(), ()>(&mut *store, "_start")?.call_async(&mut *store, ()).await
        }
        .await;

        let stack_pointer = globals.and_then(|globals| globals.finish(store));
        store.data_mut().refund();
        let end = ThreadEnd::new(store.data_mut().state(), thread, result, stack_pointer);
        store.data_mut().put_down();
        end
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
    let result = start.map_err(|_| lacks(THREAD_START))?.call_async(&mut *store, argument).await;
    result.or_else(|error| if error.is::<ThreadExit>() { Ok(()) } else { Err(error) })?;
    with_memory(store.as_context_mut(), |state, mut memory| {
        let Some(started) = state.started.remove(&thread) else { return };
        // As on Linux, a bad address only means that nobody is told.
        if memory.write_words(started.exit_word, &[0]).is_ok() {
            let mut os = state.system.context(thread);
            let resource = Resource::Memory {
                address: os.process.global_address(started.exit_word),
                region: Region::Other,
            };
            os.emit(Event::Synchronises { resource, kind: AccessKind::Write });
            os.futex_wake(started.exit_word, u32::MAX);
        }
    });
    Ok(())
}
