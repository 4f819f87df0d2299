//! One run: the virtual machine, its WASI, and its limits.

mod clock;
mod company;
mod descriptors;
mod ending;
mod environment;
mod footprint;
mod fs;
mod go;
mod hooks;
mod imports;
mod inputs;
mod instance;
pub mod interrupt;
mod journal;
mod libtest_args;
mod limits;
mod listing;
mod machine;
mod meter;
mod observer;
mod program;
pub mod real;
mod refusal;
mod run;
mod seat;
mod secrets;
mod solo;
mod steps;
mod streams;
mod threads;
mod timer;
mod trail;
mod wasi;
mod work;
mod working_folder;

pub use footprint::Footprint;
pub use fs::{Bytes, Change, MountError, Snapshot};
pub use inputs::{Inputs, Mount, Package};
pub use journal::{Act, Actor, Deed};
pub use libtest_args::LibtestArgs;
pub use limits::{Limit, Limits};
pub use listing::{Entry, ListingError, Test};
pub use observer::{Digest, Observed, Played, Taken, Values};
pub use program::Program;
pub use refusal::Refusal;
pub use run::{Echo, Failure, HostError, Outcome, Run, Traced, Watch};
pub use secrets::Secrets;
pub use steps::{Compare, Difference, Part, Place, Qualifier, StepId};
pub use streams::Stream;
pub use trail::Trail;

#[cfg(any(test, fuzzing))]
pub use {machine::Machine, wasi::calls};

use crate::guest::Guest;
use crate::world::World;
use inputs::Setting;
use std::sync::Arc;
use std::time::Duration;

/// A program with its declared inputs and limits: all that a run needs but a test and a world.
#[derive(Clone)]
pub struct Sandbox {
    program: Arc<Program>,
    setting: Arc<Setting>,
    /// The fingerprint of the inputs that it was made with.
    pub declared: [u8; 2],
}

impl Sandbox {
    pub fn new(program: &Arc<Program>, inputs: Inputs, limits: Limits) -> Result<Sandbox, MountError> {
        let declared = inputs.fingerprint();
        let setting = Arc::new(Setting::new(inputs, limits, program.guest.hooked.clone())?);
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
    pub fn machine(&self) -> Machine {
        Machine::new(
            Arc::clone(&self.setting),
            self.guest(),
            &Test::command(),
            Vec::new(),
            World::BASELINE,
            Watch::default(),
        )
    }

    pub fn limits(&self) -> Limits {
        self.setting.limits
    }

    pub fn inputs(&self) -> &Inputs {
        &self.setting.inputs
    }

    /// Runs `test` in `world`. The calling thread needs [`Limits::thread_stack`] bytes of stack.
    pub fn run(&self, test: &Test, world: World, watch: Watch) -> Result<Run, HostError> {
        let args = test.arguments(&self.program.name, &self.setting.inputs.args);
        let mut run = self.program.run(Arc::clone(&self.setting), test, args, world, watch)?;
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
