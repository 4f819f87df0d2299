//! A guest linked to the sandbox. A run has an instance from the pool until it spawns a thread, and
//! is then begun again with a memory that threads can share.

use super::exec::multi_threaded::MultiThreaded;
use super::exec::single_threaded::SingleThreaded;
use super::exec::state::{Machine, Stop};
use super::exec::{conclude as ending, timer};
use super::guest::Guest;
use super::inputs::Setting;
use super::kernel::interrupt;
use super::module::error::Problem;
use super::run::result::{HostError, Recorders, Run};
use super::test::Test;
use ndwasm_model::World;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

/// A guest whose imports are resolved.
pub struct Program {
    pub guest: Guest,
    /// What a command sees as its own name.
    pub name: String,
    solo: Arc<SingleThreaded>,
    threaded: OnceLock<Result<MultiThreaded, HostError>>,
}

impl Program {
    pub fn link(guest: Guest, name: &str) -> Result<Arc<Program>, Problem> {
        let solo = SingleThreaded::link(&guest.solo.module)
            .map_err(|error| Problem::Refused(format!("{error:#}")))?;
        Ok(Arc::new(Program {
            guest,
            name: name.to_owned(),
            solo: Arc::new(solo),
            threaded: OnceLock::new(),
        }))
    }

    /// The imports that nothing provides. Calling one ends the run as unsupported.
    pub fn unknown_imports(&self) -> &[String] {
        &self.solo.unknown_imports
    }

    pub fn guest(&self) -> &Guest {
        &self.guest
    }

    pub fn with_probes(&self) -> Result<Arc<Program>, Problem> {
        Program::link(self.guest.with_probes()?, &self.name)
    }

    fn threaded(&self) -> Result<&MultiThreaded, HostError> {
        let link = || {
            let code = self.guest.shared().map_err(|problem| HostError(problem.clone()))?;
            MultiThreaded::link(&code.module).map_err(|error| HostError(error.to_string()))
        };
        self.threaded.get_or_init(link).as_ref().map_err(HostError::clone)
    }

    pub fn run(
        &self,
        setting: Arc<Setting>,
        test: &Test,
        args: Vec<String>,
        mut world: World,
        recorders: Recorders,
    ) -> Result<Run, HostError> {
        if interrupt::has_halted() {
            return Err(HostError::interrupted());
        }
        timer::keep_ticking()?;
        let machine = |world, recorders| {
            Box::new(Machine::new(Arc::clone(&setting), &self.guest, test, args.clone(), world, recorders))
        };
        if !self.guest.features.threads {
            return ending::conclude(
                self.solo.run(machine(world, recorders), &self.guest),
                &self.guest,
                test,
            );
        }
        let mut echoed = 0;
        // The real machine would not answer a second start as it did the first.
        if !test.spawns.load(Ordering::Relaxed) && !recorders.is_real {
            let end = self.solo.run(machine(world, recorders.clone()), &self.guest);
            if !matches!(end.result.as_ref().err().and_then(|error| error.downcast_ref()), Some(Stop::Spawns))
            {
                return ending::conclude(end, &self.guest, test);
            }
            (echoed, world) = (end.machine.streams.written(), end.machine.oracle.into_world());
            test.spawns.fetch_or(world.deviations.is_empty(), Ordering::Relaxed);
        }
        let (start, threaded) = (Instant::now(), self.threaded()?);
        let loading = start.elapsed();
        let mut machine = machine(world, recorders);
        machine.streams.echoed = echoed;
        Ok(Run { loading, ..ending::conclude(threaded.run(machine, &self.guest), &self.guest, test)? })
    }
}
