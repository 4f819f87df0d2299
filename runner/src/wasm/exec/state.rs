//! The state of one run: everything that a host call can read or change.

use super::limiter::MemoryMeter;
use super::timer::Timer;
use crate::wasm::guest::Guest;
use crate::wasm::inputs::Setting;
use crate::wasm::instrument::hook::Capability;
use crate::wasm::kernel::console::Streams;
use crate::wasm::kernel::fd::table::Descriptors;
use crate::wasm::kernel::fs::FileSystem;
use crate::wasm::kernel::process::environment::Environment;
use crate::wasm::kernel::sched::scheduler::Scheduler;
use crate::wasm::kernel::time::clock::Clock;
use crate::wasm::kernel::time::real::RealClock;
use crate::wasm::kernel::trace::access_log::AccessLog;
use crate::wasm::kernel::trace::access_set::AccessSet;
use crate::wasm::kernel::trace::coverage::BlockCoverage;
use crate::wasm::kernel::work::Work;
use crate::wasm::module::symbols::CodeAddress;
use crate::wasm::run::refusal::Refusal;
use crate::wasm::run::result::Recorders;
use crate::wasm::runtimes::go::hooks as go;
use crate::wasm::runtimes::libc::working_directory::WorkingDirectory;
use crate::wasm::runtimes::rust::libtest::TestDriver;
use crate::wasm::runtimes::sdk::values::Observer;
use crate::wasm::test::Test;
use ndwasm_model::factors::random::Entropy;
use ndwasm_model::{Asked, Factor, Oracle, Requester, World};
use std::sync::Arc;
use wasmtime::WasmBacktrace;

/// The host ends the run. A [`Limit`](crate::wasm::kernel::limits::Limit) or a [`HostError`](crate::wasm::run::result::HostError) does too.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error("exit code {0}")]
    Exit(i32),
    #[error("{0}")]
    Unsupported(Refusal),
    #[error("{}", Refusal::Import(.0.clone()))]
    UnknownImport(String),
    /// The run has to begin again, with a memory that threads can share.
    #[error("it spawns a thread")]
    Spawns,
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
    /// They seed all the maps of a library.
    SharedSeed,
    Fixed,
}

/// The calls that are under way.
pub enum Stack {
    Wasm(Arc<WasmBacktrace>),
    Go(Vec<CodeAddress>),
}

impl Stack {
    pub fn addresses(&self, guest: &Guest) -> Vec<CodeAddress> {
        match self {
            Stack::Wasm(backtrace) => guest.addresses(backtrace),
            Stack::Go(addresses) => addresses.clone(),
        }
    }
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
    pub memory_meter: MemoryMeter,
    pub clock: Clock,
    pub timer: Timer,
    pub entropy: Entropy,
    pub environment: Environment,
    pub streams: Streams,
    pub descriptors: Descriptors,
    pub fs: FileSystem,
    pub working_directory: WorkingDirectory,
    pub scheduler: Scheduler,
    pub driver: TestDriver,
    pub go: Option<go::Runtime>,
    pub access_set: AccessSet,
    pub access_log: AccessLog,
    pub observer: Observer,
    pub coverage: BlockCoverage,
    /// The path that the guest is allocating room for.
    pub pending_path: Vec<u8>,
    pub within: Vec<Within>,
    pub panic: Option<Panic>,
    /// The first thing that the guest tried and the sandbox lacks.
    pub needs: Option<Capability>,
    pub work: Work,
    pub allocations: u64,
    pub digests_memory: bool,
    /// Each with how many steps a harness had begun.
    pub traced: Vec<(Asked, Arc<Stack>, usize)>,
    pub memory_digests: Vec<blake3::Hash>,
}

impl Machine {
    pub fn new(
        setting: Arc<Setting>,
        guest: &Guest,
        test: &Test,
        args: Vec<String>,
        world: World,
        recorders: Recorders,
    ) -> Machine {
        let mut oracle = Oracle::new(&test.name, world, recorders.trace);
        let driver = TestDriver::new(guest, test, &mut oracle);
        Machine {
            args,
            memory_meter: MemoryMeter::new(setting.limits.memory),
            clock: Clock::new(
                setting.inputs.now,
                recorders.is_real.then(|| RealClock::new(setting.limits.timeout)),
                &oracle,
            ),
            oracle,
            timer: Timer::start(),
            entropy: Entropy::default(),
            environment: Environment::default(),
            streams: Streams::new(&setting, recorders.echo),
            descriptors: Descriptors::new(&setting),
            fs: FileSystem::new(&setting.root, &setting.limits),
            scheduler: Scheduler::new(Requester::TEST),
            driver,
            go: guest.features.go.as_ref().map(go::Runtime::new),
            access_set: AccessSet::new(recorders.access_set),
            access_log: AccessLog::new(recorders.access_log),
            observer: Observer::new(recorders.values),
            coverage: BlockCoverage::default(),
            pending_path: Vec::new(),
            working_directory: WorkingDirectory::default(),
            within: Vec::new(),
            panic: None,
            needs: None,
            work: Work::default(),
            allocations: 0,
            digests_memory: recorders.memory,
            traced: Vec::new(),
            memory_digests: Vec::new(),
            setting,
        }
    }

    /// What the runtime asks before a test's body is not the test's choice.
    pub fn await_test(&mut self) {
        if self.driver.replaces_libtest() {
            self.oracle.requester = Requester::RUNTIME;
        }
    }

    /// Whether the thread is in a function whose result must owe nothing to the schedule. It may be on a stack that
    /// all threads share.
    pub fn is_sealed(&self) -> bool {
        self.within.iter().any(|within| matches!(within, Within::Fixed | Within::SharedSeed))
    }

    /// Whether the guest is printing a panic. What std asks for that is not the test's choice.
    pub fn is_panicking(&self) -> bool {
        self.panic.as_ref().is_some_and(|panic| !panic.thrown)
    }
}
