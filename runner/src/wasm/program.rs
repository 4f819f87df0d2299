//! A guest whose imports are linked.
//!
//! A run gets an instance from the pool, which is fast. If it then spawns a thread, it begins again with a memory that
//! threads can share. A run is a pure function, so the second start does just what the first did.

use super::exec::conclude::conclude;
use super::exec::host::abort::Abort;
use super::exec::multi_threaded::MultiThreaded;
use super::exec::single_threaded::SingleThreaded;
use super::exec::state::{RunRequest, RunState};
use super::exec::timer;
use super::guest::Guest;
use super::instrument::abi::Variant;
use super::module::error::Problem;
use super::run::result::Run;
use ndwasm_kernel::trace::coverage::BlockCoverage;
use ndwasm_kernel::{HostError, interrupt};
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

pub struct Program {
    pub(super) guest: Guest,
    /// What a command sees as its own name.
    pub(super) name: String,
    single_threaded: Arc<SingleThreaded>,
    multi_threaded: OnceLock<Result<MultiThreaded, HostError>>,
}

impl Program {
    pub fn link(guest: Guest, name: &str) -> Result<Arc<Program>, Problem> {
        let linked = SingleThreaded::link(&guest.single_threaded, guest.plan.host_functions);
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

    fn multi_threaded(&self) -> Result<&MultiThreaded, HostError> {
        let link = || {
            let module = self.guest.compile_multi_threaded().map_err(HostError)?;
            MultiThreaded::link(&module, self.guest.plan.host_functions)
                .map_err(|error| HostError(error.to_string()))
        };
        self.multi_threaded.get_or_init(link).as_ref().map_err(HostError::clone)
    }

    pub(super) fn start(&self, variant: Variant, request: RunRequest) -> Box<RunState> {
        let mut state = RunState::new(&self.guest.info, variant, request);
        if !self.guest.blocks.is_empty() {
            state.system.kernel.events.subscribe(BlockCoverage::default());
        }
        state
    }

    pub(super) fn run(&self, mut request: RunRequest) -> Result<Run, HostError> {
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
        if !test.spawns.load(Ordering::Relaxed) && !request.recorders.is_real {
            let end = run_alone(RunRequest {
                args: request.args.clone(),
                recorders: request.recorders.clone(),
                ..request
            });
            if !matches!(end.last.error(), Some(Abort::Spawns)) {
                return conclude(end, test);
            }
            let kernel = end.state.system.kernel;
            (already_shown, request.world) = (kernel.console.written(), kernel.oracle.into_world());
            test.spawns.fetch_or(request.world.deviations.is_empty(), Ordering::Relaxed);
        }
        let (start, multi_threaded) = (Instant::now(), self.multi_threaded()?);
        let loading = start.elapsed();
        let mut state = self.start(Variant::MultiThreaded, request);
        state.system.kernel.console.already_shown = already_shown;
        Ok(Run { loading, ..conclude(multi_threaded.run(state), test)? })
    }
}
