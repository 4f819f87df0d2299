//! The state of one run: everything that a host call can read or change.

use super::clock::Clock;
use super::descriptors::Descriptors;
use super::environment::Environment;
use super::fs::FileSystem;
use super::inputs::Setting;
use super::limits::MemoryMeter;
use super::streams::Streams;
use super::working_folder::WorkingFolder;
use super::{Entry, Watch};
use crate::guest::Capability;
use crate::world::factors::random::Entropy;
use crate::world::{Asked, Factor, Oracle};
use std::sync::Arc;
use wasmtime::{AsContextMut, Caller, Memory, WasmBacktrace};
use wiggle::GuestMemory;

/// The host ends the run. A [`Limit`](super::Limit) or a [`HostError`](super::HostError) does too.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error("exit code {0}")]
    Exit(i32),
    #[error("{0}")]
    Unsupported(String),
    #[error("deadlock")]
    Deadlock,
    #[error("{0}")]
    Trap(String),
}

/// A stretch of the guest's code in which its reads are not what they seem.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Within {
    /// The clock and the random source seed something that belongs to this factor.
    Seeding(Factor),
    Fixed,
}

/// The guest's last panic.
#[derive(Default)]
pub struct Panic {
    pub location: String,
    /// True once the message has been printed and the payload is on its way up the stack.
    pub thrown: bool,
    /// `None` for a payload that is no string.
    pub message: Option<String>,
}

pub struct Machine {
    pub setting: Arc<Setting>,
    pub args: Vec<String>,
    pub oracle: Oracle,
    pub memory: Option<Memory>,
    pub memory_meter: MemoryMeter,
    pub clock: Clock,
    pub entropy: Entropy,
    pub environment: Environment,
    pub streams: Streams,
    pub descriptors: Descriptors,
    pub fs: FileSystem,
    pub working_folder: WorkingFolder,
    /// The table slot of the test, if the host runs it in place of libtest.
    pub test_slot: Option<u32>,
    /// Whether that test returned `Ok`, once it has returned.
    pub returned_ok: Option<bool>,
    /// The path that the guest is allocating room for.
    pub pending_path: Vec<u8>,
    pub within: Vec<Within>,
    pub panic: Option<Panic>,
    /// The first thing that the guest tried and the sandbox lacks.
    pub needs: Option<Capability>,
    pub allocations: u64,
    digests_memory: bool,
    pub traced: Vec<(Asked, Arc<WasmBacktrace>)>,
    pub memory_digests: Vec<blake3::Hash>,
}

impl Machine {
    pub fn new(
        setting: Arc<Setting>,
        entry: &Entry,
        args: Vec<String>,
        oracle: Oracle,
        watch: Watch,
    ) -> Machine {
        Machine {
            args,
            oracle,
            memory: None,
            memory_meter: MemoryMeter::new(setting.limits.memory),
            clock: Clock::new(setting.inputs.now),
            entropy: Entropy::default(),
            environment: Environment::default(),
            streams: Streams::new(&setting, watch.echo),
            descriptors: Descriptors::new(&setting),
            fs: FileSystem::new(&setting.root, &setting.limits),
            test_slot: if let Entry::Direct { slot, .. } = entry { Some(*slot) } else { None },
            returned_ok: None,
            pending_path: Vec::new(),
            working_folder: WorkingFolder::default(),
            within: Vec::new(),
            panic: None,
            needs: None,
            allocations: 0,
            digests_memory: watch.memory,
            traced: Vec::new(),
            memory_digests: Vec::new(),
            setting,
        }
    }

    /// What the runtime asks before a test's body is not the test's choice.
    pub fn await_test(&mut self) {
        self.oracle.listening = self.test_slot.is_none();
    }

    /// Whether the guest is printing a panic. What std asks for that is not the test's choice.
    pub fn is_panicking(&self) -> bool {
        self.panic.as_ref().is_some_and(|panic| !panic.thrown)
    }
}

/// Runs one host call, with the guest's memory at hand.
pub fn host_call<T>(
    caller: &mut Caller<'_, Machine>,
    call: impl FnOnce(&mut Machine, &mut GuestMemory) -> wasmtime::Result<T>,
) -> wasmtime::Result<T> {
    // A start section runs before the sandbox has seen the instance.
    let memory = caller.data().memory.or_else(|| caller.get_export("memory")?.into_memory());
    let memory = memory.ok_or_else(|| wasmtime::format_err!("the memory is missing"))?;
    let (bytes, machine) = memory.data_and_store_mut(&mut *caller);
    let result = call(machine, &mut GuestMemory::Unshared(bytes));
    let has_written = std::mem::take(&mut machine.streams.has_written);
    locate_choices(&mut *caller);
    if has_written {
        digest_memory(caller);
    }
    result
}

/// Gives the traced choices of the host call under way their backtrace.
pub fn locate_choices(mut store: impl AsContextMut<Data = Machine>) {
    let mut store = store.as_context_mut();
    if !store.data().oracle.has_traced() {
        return;
    }
    let backtrace = Arc::new(WasmBacktrace::capture(&store));
    let machine = store.data_mut();
    let traced = machine.oracle.take_traced().into_iter();
    machine.traced.extend(traced.map(|asked| (asked, Arc::clone(&backtrace))));
}

/// Notes a digest of the guest's memory, if the run is watched for that.
pub fn digest_memory(mut store: impl AsContextMut<Data = Machine>) {
    let mut store = store.as_context_mut();
    if let (true, Some(memory)) = (store.data().digests_memory, store.data().memory) {
        let digest = blake3::hash(memory.data(&store));
        store.data_mut().memory_digests.push(digest);
    }
}
