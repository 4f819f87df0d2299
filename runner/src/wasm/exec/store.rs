//! What one wasmtime store holds. Each thread of a guest has a store of its own.
//!
//! There is one [`RunState`], and the store of the running thread has it. So a host call takes no lock.

use super::host::memory::GuestMemory;
use super::state::RunState;
use ndwasm_kernel::{Context, ThreadId};
use std::sync::{Arc, Mutex, PoisonError};
use wasmtime::{AsContextMut, Global, SharedMemory, StoreContextMut, Val};

const HELD: &str = "the running thread has the state";

#[derive(Clone)]
pub enum Memory {
    Own(wasmtime::Memory),
    Shared(SharedMemory),
}

/// Where the state of a run lies while no thread has it.
#[derive(Clone)]
pub struct SharedKernel(Arc<Mutex<Option<Box<RunState>>>>);

#[derive(Default)]
pub struct StoreData {
    state: Option<Box<RunState>>,
    shared: Option<SharedKernel>,
    pub thread: ThreadId,
    pub memory: Option<Memory>,
    /// The bytes that this store has been charged for in its process's memory account.
    pub charged: u64,
    /// The instance's globals `abi::WORK` and `abi::POINTS`.
    pub work_counter: Option<Global>,
    pub point_countdown: Option<Global>,
    /// The global `abi::WATCHED`, and the value that it is to get once the process has a second thread.
    pub watch_when_shared: Option<(Global, i32)>,
}

impl SharedKernel {
    pub fn holding(state: Box<RunState>) -> SharedKernel {
        SharedKernel(Arc::new(Mutex::new(Some(state))))
    }

    fn swap(&self, state: Option<Box<RunState>>) -> Option<Box<RunState>> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), state)
    }

    pub fn take(&self) -> Box<RunState> {
        self.swap(None).expect("a thread that stops puts the state down")
    }

    pub fn with<T>(&self, act: impl FnOnce(&mut RunState) -> T) -> T {
        let mut state = self.take();
        let result = act(&mut state);
        self.swap(Some(state));
        result
    }
}

impl StoreData {
    /// For the only thread of a run.
    pub fn alone(state: Box<RunState>) -> StoreData {
        StoreData { state: Some(state), ..StoreData::default() }
    }

    /// For one of several threads, which is about to run.
    pub fn sharing(shared: &SharedKernel, thread: ThreadId, memory: SharedMemory) -> StoreData {
        let memory = Some(Memory::Shared(memory));
        StoreData { shared: Some(shared.clone()), thread, memory, ..StoreData::alone(shared.take()) }
    }

    #[inline]
    pub fn state(&mut self) -> &mut RunState {
        self.state.as_mut().expect(HELD)
    }

    #[inline]
    pub fn os(&mut self) -> Context<'_> {
        let thread = self.thread;
        self.state().system.context(thread)
    }

    /// Leaves the state for another thread.
    pub fn put_down(&mut self) {
        if let (Some(shared), true) = (&self.shared, self.state.is_some()) {
            shared.swap(self.state.take());
        }
    }

    pub fn pick_up(&mut self) {
        self.state = self.shared.as_ref().map(SharedKernel::take);
    }

    pub fn into_state(self) -> Box<RunState> {
        self.state.expect(HELD)
    }
}

/// Gives `act` the state of the run and the guest's memory together. `None` if the store has no memory yet.
#[inline]
pub fn with_memory<T>(
    mut store: StoreContextMut<StoreData>,
    act: impl FnOnce(&mut RunState, GuestMemory) -> T,
) -> Option<T> {
    match store.data_mut() {
        &mut StoreData { memory: Some(Memory::Own(memory)), .. } => {
            let (bytes, data) = memory.data_and_store_mut(store);
            let memory = GuestMemory::of(&data.state().guest.features, bytes);
            Some(act(data.state(), memory))
        }
        StoreData { memory: Some(Memory::Shared(memory)), state: Some(state), .. } => {
            Some(with_shared(state, memory, act))
        }
        _ => None,
    }
}

/// Notes a digest of the memory that the threads of a run have shared, once they have all stopped.
pub fn digest_shared(state: &mut RunState, memory: &SharedMemory) {
    with_shared(state, memory, RunState::digest_memory);
}

/// `memory` must be that of the run with this `state`, and `act` must have no other way to it.
#[allow(unsafe_code)]
#[inline]
fn with_shared<T>(
    state: &mut RunState,
    memory: &SharedMemory,
    act: impl FnOnce(&mut RunState, GuestMemory) -> T,
) -> T {
    let cells = memory.data();
    // SAFETY: the bytes are in `UnsafeCell`s, so they may be changed through this pointer, and nothing else uses them
    // while `act` runs. The memory belongs to one run, all of whose threads are fibers on this thread of the host. A fiber
    // runs only while its store has the run's one state, and we hold the only reference to that. Both callers keep the
    // store and the memory from `act`, so it can neither call the guest nor get at the memory a second time.
    let bytes =
        unsafe { std::slice::from_raw_parts_mut(cells.as_ptr().cast::<u8>().cast_mut(), cells.len()) };
    let memory = GuestMemory::of(&state.guest.features, bytes);
    act(state, memory)
}

/// Watches more accesses, if the process has just got its second thread.
#[inline]
pub fn watch_if_shared(mut store: StoreContextMut<StoreData>) -> wasmtime::Result<()> {
    let due = store.data().watch_when_shared;
    match due {
        Some((global, bits)) if store.data_mut().os().process.has_threads => {
            store.data_mut().watch_when_shared = None;
            global.set(store, Val::I32(bits))
        }
        _ => Ok(()),
    }
}

/// Takes over the instructions that the store's instance has counted.
pub fn collect_work(mut store: impl AsContextMut<Data = StoreData>) {
    let mut store = store.as_context_mut();
    let Some(counter) = store.data().work_counter else { return };
    let count = counter.get(&mut store).i64().unwrap_or(0);
    _ = counter.set(&mut store, Val::I64(0));
    store.data_mut().state().system.kernel.work.instructions += count as u64;
}
