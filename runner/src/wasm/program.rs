//! A guest whose imports are linked.
//!
//! A run gets an instance from the pool, which is fast. If it then spawns a thread or a process, or calls code that was left out, it
//! begins again in the form for threads. A run is a pure function, so the second start does just what the first did.

use super::companion::Companions;
use super::exec::conclude::conclude;
use super::exec::host::abort::Abort;
use super::exec::multi_threaded::MultiThreaded;
use super::exec::single_threaded::SingleThreaded;
use super::exec::state::{RunRequest, RunState};
use super::exec::timer;
use super::exec::turns::{self, Programs};
use super::guest::Guest;
use super::instrument::abi::Variant;
use super::module::error::Problem;
use super::run::result::Run;
use ndwasm_kernel::process::program::ProgramId;
use ndwasm_kernel::trace::coverage::BlockCoverage;
use ndwasm_kernel::{HostError, Limit, Stop, interrupt};
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock, RwLock};

pub struct Program {
    pub(super) guest: Guest,
    /// What a command sees as its own name.
    pub(super) name: String,
    single_threaded: Arc<SingleThreaded>,
    multi_threaded: OnceLock<Result<MultiThreaded, HostError>>,
}

impl Program {
    pub fn link(guest: Guest, name: &str) -> Result<Arc<Program>, Problem> {
        let linked =
            SingleThreaded::link(&guest.single_threaded, guest.features.width, guest.plan.host_functions);
        let single_threaded = Arc::new(linked.map_err(|error| Problem::Refused(format!("{error:#}")))?);
        Ok(Arc::new(Program {
            guest,
            name: name.to_owned(),
            single_threaded,
            multi_threaded: OnceLock::new(),
        }))
    }

    /// The imports that nothing provides. Calling one ends the run as unsupported.
    pub fn unknown_imports(&self) -> &[String] {
        &self.single_threaded.unknown_imports
    }

    pub fn guest(&self) -> &Guest {
        &self.guest
    }

    pub fn with_probes(&self) -> Result<Arc<Program>, Problem> {
        Program::link(self.guest.with_probes()?, &self.name)
    }

    /// The code of this program or of one of its `companions`, in the form for threads.
    pub(super) fn code<'a>(
        &'a self,
        program: ProgramId,
        companions: &'a Companions,
    ) -> wasmtime::Result<&'a MultiThreaded> {
        if program == ProgramId::OWN {
            let link = || self.guest.multi_threaded().map_err(|problem| HostError(problem.to_string()));
            return Ok(self
                .multi_threaded
                .get_or_init(link)
                .as_ref()
                .map_err(|fault| Stop::Host(fault.clone()))?);
        }
        companions.code(program, &self.guest.engines, &self.guest.info.symbols.ownership)
    }

    pub(super) fn start(&self, variant: Variant, request: RunRequest) -> Box<RunState> {
        let mut state = RunState::new(&self.guest.info, variant, request);
        if !self.guest.blocks.is_empty() {
            state.system.kernel.events.subscribe(BlockCoverage::default());
        }
        state
    }

    pub(super) fn run(&self, mut request: RunRequest, programs: Programs) -> Result<Run, HostError> {
        if interrupt::has_halted() {
            return Err(HostError::interrupted());
        }
        timer::keep_ticking()?;
        let test = request.test;
        let run_alone = |request| {
            self.single_threaded.run(self.start(Variant::SingleThreaded, request), &self.guest.engines)
        };
        if !self.guest.features.threads {
            return conclude(run_alone(request), test);
        }
        let mut already_shown = 0;
        // The real machine would not answer a second start as it did the first.
        if !test.needs_threads.load(Ordering::Relaxed) && !request.recorders.is_real {
            let end = run_alone(RunRequest {
                args: request.args.clone(),
                recorders: request.recorders.clone(),
                ..request
            });
            if !matches!(end.last.error(), Some(Abort::NeedsThreads)) {
                return conclude(end, test);
            }
            let kernel = end.state.system.kernel;
            test.needs_threads.fetch_or(kernel.oracle.is_baseline(), Ordering::Relaxed);
            (already_shown, request.world) = (kernel.console.written(), kernel.oracle.into_world());
        }
        self.run_shared(request, programs, already_shown)
    }

    /// A run that finds no address space may have lost it to another job's. It begins again alone, so that its result is
    /// its own doing.
    fn run_shared(
        &self,
        request: RunRequest,
        programs: Programs,
        already_shown: usize,
    ) -> Result<Run, HostError> {
        static ADDRESS_SPACE: RwLock<()> = RwLock::new(());

        let (test, is_real) = (request.test, request.recorders.is_real);
        let attempt = |world, already_shown| {
            let (args, recorders) = (request.args.clone(), request.recorders.clone());
            let mut state =
                self.start(Variant::MultiThreaded, RunRequest { args, world, recorders, ..request });
            state.system.kernel.console.already_shown = already_shown;
            turns::run(state, programs)
        };
        let among_others = ADDRESS_SPACE.read();
        let end = attempt(request.world, already_shown);
        drop(among_others);
        if is_real || !matches!(end.last.error(), Some(Stop::Limit(Limit::AddressSpace))) {
            return conclude(end, test);
        }
        let (kernel, _alone) = (end.state.system.kernel, ADDRESS_SPACE.write());
        let shown = already_shown.max(kernel.console.written());
        conclude(attempt(kernel.oracle.into_world(), shown), test)
    }
}
