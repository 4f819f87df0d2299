//! The state of one run: everything that a host call can read or change.

use super::clock::Clock;
use super::company::Company;
use super::descriptors::Descriptors;
use super::environment::Environment;
use super::fs::FileSystem;
use super::inputs::Setting;
use super::journal::Journal;
use super::meter::MemoryMeter;
use super::observer::Observer;
use super::real::RealClock;
use super::streams::Streams;
use super::threads::Scheduler;
use super::timer::Timer;
use super::work::Work;
use super::working_folder::WorkingFolder;
use super::{Footprint, Refusal, Test, Trail, Watch, go};
use crate::guest::{Capability, CodeAddress, Guest};
use crate::world::factors::random::Entropy;
use crate::world::{Asked, Factor, Oracle, Voice, World};
use std::sync::Arc;
use wasmtime::WasmBacktrace;

/// The host ends the run. A [`Limit`](super::Limit) or a [`HostError`](super::HostError) does too.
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
    pub working_folder: WorkingFolder,
    pub scheduler: Scheduler,
    pub company: Company,
    pub go: Option<go::Runtime>,
    pub footprint: Footprint,
    pub journal: Journal,
    pub observer: Observer,
    pub trail: Trail,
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
        watch: Watch,
    ) -> Machine {
        let mut oracle = Oracle::new(&test.name, world, watch.trace);
        let company = Company::new(guest, test, &mut oracle);
        Machine {
            args,
            memory_meter: MemoryMeter::new(setting.limits.memory),
            clock: Clock::new(
                setting.inputs.now,
                watch.is_real.then(|| RealClock::new(setting.limits.timeout)),
                &oracle,
            ),
            oracle,
            timer: Timer::start(),
            entropy: Entropy::default(),
            environment: Environment::default(),
            streams: Streams::new(&setting, watch.echo),
            descriptors: Descriptors::new(&setting),
            fs: FileSystem::new(&setting.root, &setting.limits),
            scheduler: Scheduler::new(Voice::TEST),
            company,
            go: guest.hooked.go.as_ref().map(go::Runtime::new),
            footprint: Footprint::new(watch.footprint),
            journal: Journal::new(watch.journal),
            observer: Observer::new(watch.values),
            trail: Trail::default(),
            pending_path: Vec::new(),
            working_folder: WorkingFolder::default(),
            within: Vec::new(),
            panic: None,
            needs: None,
            work: Work::default(),
            allocations: 0,
            digests_memory: watch.memory,
            traced: Vec::new(),
            memory_digests: Vec::new(),
            setting,
        }
    }

    /// What the runtime asks before a test's body is not the test's choice.
    pub fn await_test(&mut self) {
        if self.company.replaces_libtest() {
            self.oracle.voice = Voice::RUNTIME;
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
