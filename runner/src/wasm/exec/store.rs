//! What one store holds: its memory and, while its thread runs, the machine.

use super::state::{Machine, Stack};
use crate::wasm::kernel::work;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, PoisonError};
use wasmtime::{AsContextMut, Caller, SharedMemory, WasmBacktrace};
use wiggle::{GuestMemory, GuestPtr};

const HELD: &str = "the running thread has the machine";

#[derive(Clone)]
pub enum Memory {
    Own(wasmtime::Memory),
    Shared(SharedMemory),
}

/// Where the machine lies between two threads' turns.
#[derive(Clone)]
pub struct SharedKernel(Arc<Mutex<Option<Box<Machine>>>>);

#[derive(Default)]
pub struct StoreData {
    machine: Option<Box<Machine>>,
    pub thread: usize,
    pub memory: Option<Memory>,
    /// The bytes that its store counts for in the machine's meter.
    pub charged: u64,
    /// Where its instance counts instructions.
    pub work_counter: Option<wasmtime::Global>,
    shared_kernel: Option<SharedKernel>,
}

impl SharedKernel {
    pub fn holding(machine: Box<Machine>) -> SharedKernel {
        SharedKernel(Arc::new(Mutex::new(Some(machine))))
    }

    fn swap(&self, machine: Option<Box<Machine>>) -> Option<Box<Machine>> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), machine)
    }

    pub fn take(&self) -> Box<Machine> {
        self.swap(None).expect("the machine was put down")
    }

    pub fn with<T>(&self, act: impl FnOnce(&mut Machine) -> T) -> T {
        let mut machine = self.take();
        let result = act(&mut machine);
        self.swap(Some(machine));
        result
    }
}

impl StoreData {
    pub fn new(
        machine: Box<Machine>,
        thread: usize,
        memory: Option<Memory>,
        shared_kernel: Option<SharedKernel>,
    ) -> StoreData {
        StoreData { machine: Some(machine), thread, memory, charged: 0, work_counter: None, shared_kernel }
    }

    pub fn put_down(&mut self) {
        if let (Some(shared_kernel), true) = (&self.shared_kernel, self.machine.is_some()) {
            shared_kernel.swap(self.machine.take());
        }
    }

    pub fn pick_up(&mut self) {
        self.machine = self.shared_kernel.as_ref().map(SharedKernel::take);
    }

    pub fn into_machine(self) -> Box<Machine> {
        self.machine.expect(HELD)
    }
}

impl Deref for StoreData {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        self.machine.as_ref().expect(HELD)
    }
}

impl DerefMut for StoreData {
    fn deref_mut(&mut self) -> &mut Machine {
        self.machine.as_mut().expect(HELD)
    }
}

/// Runs one host call, with the guest's memory at hand.
pub fn host_call<T>(
    caller: &mut Caller<'_, StoreData>,
    call: impl FnOnce(&mut Machine, &mut GuestMemory) -> wasmtime::Result<T>,
) -> wasmtime::Result<T> {
    // A start section runs before the sandbox has seen the instance.
    if caller.data().memory.is_none() {
        caller.data_mut().memory =
            caller.get_export("memory").and_then(|it| it.into_memory()).map(Memory::Own);
    }
    caller.data_mut().work.host_calls += 1;
    if caller.data().clock.follows_work {
        work::collect(&mut *caller);
        let machine = &mut **caller.data_mut();
        machine.clock.computed = machine.work.computing();
    }
    let result = match caller.data_mut() {
        &mut StoreData { memory: Some(Memory::Own(memory)), .. } => {
            let (bytes, store_data) = memory.data_and_store_mut(&mut *caller);
            call(store_data, &mut GuestMemory::Unshared(bytes))
        }
        StoreData { memory: Some(Memory::Shared(memory)), machine: Some(machine), .. } => {
            call(machine, &mut GuestMemory::Shared(memory.data()))
        }
        _ => wasmtime::bail!("the memory is missing"),
    };
    locate(&mut *caller);
    if std::mem::take(&mut caller.data_mut().streams.has_written) {
        digest_memory(&mut *caller);
    }
    result.and_then(|value| caller.data_mut().look_at_timer().map(|()| value))
}

/// Gives what the host call under way has traced or journalled its backtrace.
pub fn locate(mut store: impl AsContextMut<Data = StoreData>) {
    let mut store = store.as_context_mut();
    if !store.data().oracle.has_traced() && !store.data().access_log.lacks_stack() {
        return;
    }
    let backtrace = Arc::new(WasmBacktrace::capture(&store));
    let of_go = match store.data().memory {
        Some(Memory::Own(memory)) => {
            let (bytes, store_data) = memory.data_and_store_mut(&mut store);
            store_data.go.as_ref().map(|go| go.stack(&GuestMemory::Unshared(bytes)))
        }
        _ => None,
    };
    let machine = &mut **store.data_mut();
    machine.access_log.locate(&backtrace);
    let stack = Arc::new(of_go.map_or(Stack::Wasm(backtrace), Stack::Go));
    let begun = machine.observer.played.taken.len();
    let traced = machine.oracle.take_traced().into_iter();
    machine.traced.extend(traced.map(|asked| (asked, Arc::clone(&stack), begun)));
}

/// Notes a digest of the guest's memory, if the run is watched for that.
pub fn digest_memory(mut store: impl AsContextMut<Data = StoreData>) {
    let mut store = store.as_context_mut();
    if !store.data().digests_memory {
        return;
    }
    match store.data().memory.clone() {
        Some(Memory::Own(memory)) => {
            let digest = blake3::hash(memory.data(&store));
            store.data_mut().memory_digests.push(digest);
        }
        Some(Memory::Shared(memory)) => digest_shared(store.data_mut(), &memory),
        None => {}
    }
}

pub fn digest_shared(machine: &mut Machine, memory: &SharedMemory) {
    if machine.digests_memory {
        let all = GuestPtr::new((0, u32::try_from(memory.data_size()).unwrap_or(u32::MAX)));
        let bytes: Vec<u8> = GuestMemory::Shared(memory.data()).to_vec(all).unwrap_or_default();
        machine.memory_digests.push(blake3::hash(&bytes));
    }
}
