//! One run: the virtual machine, its WASI, and its limits.

use super::guest::Guest;
use super::inputs::{Inputs, Setting};
use super::kernel::console as streams;
use super::kernel::fs::base::MountError;
use super::kernel::fs::snapshot::Snapshot;
use super::kernel::limits::Limits;
use super::program::Program;
use super::run::result::{HostError, Outcome, Recorders, Run};
use super::secrets::Secrets;
use super::test::{Entry, Test};
use ndwasm_model::World;
use std::sync::Arc;
use std::time::Duration;

/// A program with its declared inputs and limits: all that a run needs but a test and a world.
#[derive(Clone)]
pub struct Sandbox {
    pub(super) program: Arc<Program>,
    pub(super) setting: Arc<Setting>,
    /// The fingerprint of the inputs that it was made with.
    pub declared: [u8; 2],
}

impl Sandbox {
    pub fn new(program: &Arc<Program>, inputs: Inputs, limits: Limits) -> Result<Sandbox, MountError> {
        let declared = inputs.fingerprint();
        let setting = Arc::new(Setting::new(inputs, limits, program.guest.features.clone())?);
        Ok(Sandbox { program: Arc::clone(program), setting, declared })
    }

    /// The same sandbox with another input for `test`, and no more than `work` for a run. That is a
    /// command's standard input, or a harness's script.
    pub fn given(&self, test: &Test, input: &[u8], work: Duration) -> Sandbox {
        let mut setting = Setting::clone(&self.setting);
        let Inputs { stdin, script, .. } = &mut setting.inputs;
        *if test.entry == Entry::Command { stdin } else { script } = input.into();
        setting.most_work = work;
        Sandbox { setting: Arc::new(setting), ..self.clone() }
    }

    pub fn with_timeout(&self, timeout: Duration) -> Sandbox {
        let mut setting = Setting::clone(&self.setting);
        setting.limits.timeout = timeout;
        Sandbox { setting: Arc::new(setting), ..self.clone() }
    }

    pub fn secrets(&self) -> &Secrets {
        &self.setting.secrets
    }

    /// The same inputs and limits for another form of the program.
    pub fn running(&self, program: &Arc<Program>) -> Sandbox {
        Sandbox { program: Arc::clone(program), ..self.clone() }
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn guest(&self) -> &Guest {
        &self.program.guest
    }

    /// What its runs have seen of the mounts. Files of up to `room` bytes in all are kept whole.
    pub fn snapshot(&self, room: u64) -> Result<Snapshot, HostError> {
        self.setting.root.snapshot(room)
    }

    /// A machine that no guest runs on, for calls to be made by hand.
    #[cfg(any(test, fuzzing))]
    pub fn machine(&self) -> super::exec::state::Machine {
        super::exec::state::Machine::new(
            Arc::clone(&self.setting),
            self.guest(),
            &Test::command(),
            Vec::new(),
            World::BASELINE,
            Recorders::default(),
        )
    }

    pub fn limits(&self) -> Limits {
        self.setting.limits
    }

    pub fn inputs(&self) -> &Inputs {
        &self.setting.inputs
    }

    /// Runs `test` in `world`. The calling thread needs [`Limits::thread_stack`] bytes of stack.
    pub fn run(&self, test: &Test, world: World, recorders: Recorders) -> Result<Run, HostError> {
        let args = test.arguments(&self.program.name, &self.setting.inputs.args);
        let mut run = self.program.run(Arc::clone(&self.setting), test, args, world, recorders)?;
        self.secrets().mask_run(&mut run);
        // Cutting comes after masking, or half a value could be left.
        if matches!(run.outcome, Outcome::Limit(_)) {
            for stream in [&mut run.stdout, &mut run.stderr] {
                // The limit may have cut a value short.
                stream.truncate(self.secrets().settled(stream));
                streams::keep_ends(stream);
            }
        }
        Ok(run)
    }
}
