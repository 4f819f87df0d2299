//! All that changes during one run: the kernel's state, and what the engine and the runtimes keep beside it.

use super::host::guest_info::GuestInfo;
use super::host::memory::GuestMemory;
use super::tasks::Tasks;
use super::timer::Timer;
use super::watching::Watching;
use crate::wasm::instrument::abi::Variant;
use crate::wasm::module::features::SystemInterface;
use crate::wasm::run::observed::Values;
use crate::wasm::run::result::Recorders;
use crate::wasm::test::{Entry, Test};
use crate::wasm::type_map::TypeMap;
use ndwasm_kernel::process::program::ProgramId;
use ndwasm_kernel::process::table::{FIRST_PROCESS, ProcessIndex};
use ndwasm_kernel::system::Boot;
use ndwasm_kernel::trace::access_log::AccessLog;
use ndwasm_kernel::trace::access_set::AccessSet;
use ndwasm_kernel::trace::call_log::CallLog;
use ndwasm_kernel::trace::choice_log::ChoiceLog;
use ndwasm_kernel::trace::event::CodeAddress;
use ndwasm_kernel::trace::interleaving::Interleaving;
use ndwasm_kernel::trace::races::RaceDetector;
use ndwasm_kernel::{Config, Context, Error, Stop, System, ThreadId};
use ndwasm_model::{Oracle, Trace, World};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use wasmtime::WasmBacktrace;

/// A chain of processes that start each other must not make stacks grow without end.
const MOST_CALLERS: usize = 256;

/// What all runs of one sandbox are given.
#[derive(Clone)]
pub struct RunSetup {
    pub config: Arc<Config>,
    /// What a harness is to do.
    pub script: Arc<[u8]>,
    /// A run is stopped after this much counted work.
    pub most_work: Duration,
}

/// What one run is to be.
pub struct RunRequest<'a> {
    pub setup: &'a Arc<RunSetup>,
    pub test: &'a Test,
    pub args: Vec<String>,
    pub world: World,
    pub recorders: Recorders,
}

pub struct RunState {
    pub system: System,
    /// This and `locals` are those of the process that is running.
    pub guest: Arc<GuestInfo>,
    pub setup: Arc<RunSetup>,
    pub variant: Variant,
    /// The state of the runtimes' hooks.
    pub locals: TypeMap,
    running: ProcessIndex,
    /// By process, from the second on.
    children: Vec<Child>,
    /// What each of them runs.
    child_test: Test,
    pub timer: Timer,
    /// Whether a test runner's code comes before the test. What that asks is not the test's choice.
    pub starts_in_test_runner: bool,
    /// Whether a reader of events needs scheduling points even while there is only one thread.
    pub wants_points: bool,
    pub watching: Watching,
    pub values: Values,
    pub allocations: u64,
    /// The threads that a guest of the Linux target has started, until each has ended.
    pub started: BTreeMap<ThreadId, StartedThread>,
    /// As in [`HostCall`], and the last stack that was kept for each thread.
    pub keeps_stack: bool,
    pub kept_stacks: BTreeMap<ThreadId, Vec<CodeAddress>>,
    pub tasks: Tasks,
    /// `None` unless they are asked for.
    pub memory_digests: Option<MemoryDigests>,
    /// Set once a thread has panicked and could not unwind: how often any thread has reported a long loop since.
    pub loops_since_lost_thread: Option<u32>,
}

/// What the executor keeps for a child process. While that runs, `guest` and `locals` have changed places with the first's.
struct Child {
    guest: Arc<GuestInfo>,
    locals: TypeMap,
    program: ProgramId,
    /// Where it was spawned. Its own stacks go on with this, so each has a frame in the test.
    callers: Vec<CodeAddress>,
}

/// The arguments of `START_THREAD`, but for the one that the thread is given.
#[derive(Clone, Copy)]
pub struct StartedThread {
    pub stack_top: u64,
    pub stack_bottom: u64,
    pub exit_word: u64,
}

#[derive(Default)]
pub struct MemoryDigests {
    pub digests: Vec<blake3::Hash>,
    /// How much the guest had printed when the last was taken.
    pub printed: usize,
}

/// What a function of the host works with.
pub struct HostCall<'a> {
    /// The kernel, and the calling process and thread.
    pub os: Context<'a>,
    pub memory: GuestMemory<'a>,
    /// State that lasts for the run. A hook keeps its own here, under a type of its own.
    pub locals: &'a mut TypeMap,
    pub guest: &'a GuestInfo,
    pub setup: &'a RunSetup,
    /// Which observed values the run keeps.
    pub values: Values,
    /// A hook sets this to have the stack of this call at the end of the run.
    pub keeps_stack: &'a mut bool,
    pub tasks: &'a mut Tasks,
}

impl RunState {
    pub fn new(guest: &Arc<GuestInfo>, variant: Variant, request: RunRequest) -> Box<RunState> {
        let RunRequest { setup, test, args, world, recorders } = request;
        let is_traced = !matches!(recorders.trace, Trace::Nothing);
        let oracle = Oracle::new(test.key(), world, recorders.trace);
        let boot = Boot { oracle, args, is_real: recorders.is_real, live_output: recorders.live_output };
        let (mut system, mut locals) = (System::boot(Arc::clone(&setup.config), boot), TypeMap::default());
        let watching = Watching::of(&system.kernel, recorders.races, recorders.access_set);
        let events = &mut system.kernel.events;
        if is_traced {
            events.subscribe(ChoiceLog::default());
        }
        if recorders.calls {
            events.subscribe(CallLog::default());
        }
        if recorders.access_set {
            events.subscribe(AccessSet::default());
        }
        if recorders.access_log {
            events.subscribe(AccessLog::default());
        }
        if recorders.races {
            events.subscribe(RaceDetector::default());
        }
        if recorders.interleaving {
            events.subscribe(Interleaving::default());
        }
        for runtime in &guest.runtimes {
            runtime.begin_run(&mut system.context(System::MAIN_THREAD), &mut locals, test);
        }
        Box::new(RunState {
            system,
            guest: Arc::clone(guest),
            setup: Arc::clone(setup),
            variant,
            locals,
            running: FIRST_PROCESS,
            children: Vec::new(),
            child_test: test.in_child(),
            timer: Timer::start(),
            starts_in_test_runner: matches!(test.entry, Entry::Direct { .. }),
            wants_points: variant == Variant::MultiThreaded || recorders.access_set || recorders.access_log,
            watching,
            values: recorders.values,
            allocations: 0,
            started: BTreeMap::new(),
            keeps_stack: false,
            kept_stacks: BTreeMap::new(),
            tasks: Tasks::new(is_traced || recorders.access_log, recorders.awaits),
            memory_digests: recorders.memory.then(MemoryDigests::default),
            loops_since_lost_thread: None,
        })
    }

    #[inline]
    pub fn host_call<'a>(&'a mut self, thread: ThreadId, memory: GuestMemory<'a>) -> HostCall<'a> {
        let RunState { system, locals, guest, setup, values, keeps_stack, tasks, .. } = self;
        HostCall {
            os: system.context(thread),
            memory,
            locals,
            guest,
            setup,
            values: *values,
            keeps_stack,
            tasks,
        }
    }

    /// Makes the process of `thread` the one that is running, and gives that.
    pub fn enter_process_of(&mut self, thread: ThreadId) -> ProcessIndex {
        let next = self.system.kernel.processes.process_of(thread);
        let last = std::mem::replace(&mut self.running, next);
        for child in [last, next].into_iter().filter(|_| last != next).filter_map(|it| it.checked_sub(1)) {
            std::mem::swap(&mut self.guest, &mut self.children[child].guest);
            std::mem::swap(&mut self.locals, &mut self.children[child].locals);
        }
        next
    }

    /// Whether the call that has just been made has started a process, for which [`RunState::add_child`] is due.
    #[inline]
    pub fn has_new_child(&self) -> bool {
        self.children.len() + 1 < self.system.kernel.processes.count()
    }

    pub fn add_child(&mut self, mut callers: Vec<CodeAddress>) {
        callers.insert(0, CodeAddress::SPAWN);
        callers.truncate(MOST_CALLERS);
        let (guest, locals) = (Arc::clone(&self.guest), TypeMap::default());
        self.children.push(Child { guest, locals, program: ProgramId::OWN, callers });
    }

    /// The running child is about to start a program in `thread`. No test runner comes between, even in a test binary.
    pub fn begin_program(&mut self, thread: ThreadId, guest: &Arc<GuestInfo>) -> Result<(), Stop> {
        (self.guest, self.locals) = (Arc::clone(guest), TypeMap::default());
        let mut os = self.system.context(thread);
        self.children[self.running - 1].program = os.process.program;
        guest
            .runtimes
            .iter()
            .for_each(|runtime| runtime.begin_run(&mut os, &mut self.locals, &self.child_test));
        if guest.features.system == SystemInterface::Wasi
            && let Err(Error::Stop(stop)) = os.prepare_for_wasi(guest.features.directory_source)
        {
            return Err(stop);
        }
        Ok(())
    }

    /// The running child has begun to exit in `thread`, at `stack` if it has not simply returned from `main`.
    pub fn end_program(&mut self, thread: ThreadId, stack: Option<Vec<CodeAddress>>) {
        let callers = std::mem::take(&mut self.children[self.running - 1].callers);
        let mut os = self.system.context(thread);
        if os.kernel.wants_stack() {
            os.give_stack(stack.unwrap_or(callers));
        }
        self.locals = TypeMap::default();
    }

    /// The calls of a backtrace of the running process, innermost first.
    pub fn stack_of(&self, backtrace: &WasmBacktrace) -> Vec<CodeAddress> {
        let mut stack = self.guest.addresses(self.variant, backtrace);
        if let Some(child) = self.running.checked_sub(1).map(|index| &self.children[index]) {
            stack.iter_mut().for_each(|address| address.program = child.program);
            stack.extend(&child.callers);
        }
        stack
    }

    /// Notes a digest of the guest's memory, if the run is to have them.
    pub fn digest_memory(&mut self, mut memory: GuestMemory) {
        if let Some(MemoryDigests { digests, printed }) = &mut self.memory_digests {
            digests.push(blake3::hash(memory.whole()));
            *printed = self.system.kernel.console.written();
        }
    }
}
