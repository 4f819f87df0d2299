//! A program with its declared inputs and limits: all that a run needs but a test and a world.

use super::companion::Companions;
use super::exec::state::{RunRequest, RunSetup};
use super::guest::Guest;
use super::inputs::{Inputs, Package};
use super::module::features::SystemInterface;
use super::module::source::symbols::Frame;
use super::program::Program;
use super::run::outcome::Outcome;
use super::run::result::{Recorders, Run};
use super::runtime::{Listing, ListingSetup};
use super::runtimes::rust::doctest;
use super::secrets::Secrets;
use super::test::{Entry, ListingError, Test};
use ndwasm_kernel::fs::base::MountError;
use ndwasm_kernel::fs::snapshot::Snapshot;
use ndwasm_kernel::process::environment::InitialEnvironment;
use ndwasm_kernel::process::program::ProgramId;
use ndwasm_kernel::trace::event::CodeAddress;
use ndwasm_kernel::{Config, HostError, Limit, Limits};
use ndwasm_model::World;
use std::sync::Arc;
use std::time::Duration;

/// How much of each end of a stream is kept when a run hits a limit: enough to see what it was printing.
const KEPT_END: usize = 4 << 10;

#[derive(Clone)]
pub struct Sandbox {
    program: Arc<Program>,
    inputs: Arc<Inputs>,
    companions: Arc<Companions>,
    setup: Arc<RunSetup>,
    secrets: Secrets,
    /// The fingerprint of the inputs that it was made with.
    pub declared: [u8; 2],
}

impl Sandbox {
    pub fn new(program: &Arc<Program>, mut inputs: Inputs, limits: Limits) -> Result<Sandbox, MountError> {
        let declared = inputs.fingerprint();
        let mut variables = inputs.fixed_variables();
        program
            .guest
            .info
            .runtimes
            .iter()
            .for_each(|runtime| runtime.add_variables(&inputs.mounts, &mut variables));
        inputs.place_relative_mounts();
        let config = Arc::new(inputs.machine(program.guest.info.features.system, variables, limits)?);
        let setup =
            Arc::new(RunSetup { config, script: Arc::clone(&inputs.script), most_work: Duration::MAX });
        let secrets = Secrets::new(&inputs.secrets);
        let companions = Arc::new(inputs.companions());
        Ok(Sandbox {
            program: Arc::clone(program),
            inputs: Arc::new(inputs),
            companions,
            setup,
            secrets,
            declared,
        })
    }

    fn setup_with(&self, change: impl FnOnce(&mut Config)) -> RunSetup {
        let mut setup = RunSetup::clone(&self.setup);
        change(Arc::make_mut(&mut setup.config));
        setup
    }

    /// The same sandbox with another input for `test`, and no more than `most_work` for a run. The input is a command's
    /// standard input, or a harness's script.
    pub fn given(&self, test: &Test, input: &[u8], most_work: Duration) -> Sandbox {
        let mut inputs = Inputs::clone(&self.inputs);
        *if test.entry == Entry::Command { &mut inputs.stdin } else { &mut inputs.script } = input.into();
        let setup = self.setup_with(|config| config.stdin = Arc::clone(&inputs.stdin));
        let setup = Arc::new(RunSetup { script: Arc::clone(&inputs.script), most_work, ..setup });
        Sandbox { inputs: Arc::new(inputs), setup, ..self.clone() }
    }

    pub fn with_most_work(&self, most_work: Duration) -> Sandbox {
        Sandbox { setup: Arc::new(RunSetup { most_work, ..RunSetup::clone(&self.setup) }), ..self.clone() }
    }

    pub fn with_timeout(&self, timeout: Duration) -> Sandbox {
        Sandbox { setup: Arc::new(self.setup_with(|config| config.limits.timeout = timeout)), ..self.clone() }
    }

    /// The same sandbox, in which the clock and the counters of loops leap ahead once a test seems to hang.
    pub fn hurried(&self) -> Sandbox {
        Sandbox { setup: Arc::new(self.setup_with(|config| config.is_hurried = true)), ..self.clone() }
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

    /// Gives each address its functions and lines, innermost first. Inlined calls are frames too.
    pub fn frames(&self, stack: &[CodeAddress]) -> Vec<Frame> {
        let mut parts =
            stack.split(|address| *address == CodeAddress::TASK).map(|part| self.frames_of_processes(part));
        let mut all = parts.next().unwrap_or_default();
        let spawn = parts.flatten().find_map(|frame| frame.place.filter(|_| frame.own));
        all.extend(spawn.map(Frame::task_spawn));
        all
    }

    fn frames_of_processes(&self, stack: &[CodeAddress]) -> Vec<Frame> {
        let frames = |part: &[CodeAddress]| match part.first().map_or(ProgramId::OWN, |it| it.program) {
            ProgramId::OWN => self.guest().info.symbols.frames(part),
            // A tool's insides are of no use to the user, and its name is.
            other if other.tool().is_some() => {
                vec![Frame {
                    function: other.tool().map(|name| format!("(`{name}`)")),
                    place: None,
                    own: false,
                    is_helper: false,
                }]
            }
            other => self
                .program
                .code(other, &self.companions)
                .map(|it| it.guest.symbols.frames(part))
                .unwrap_or_default(),
        };
        let mut by_process = stack.split(|address| *address == CodeAddress::SPAWN).map(frames);
        let mut all = by_process.next().unwrap_or_default();
        for callers in by_process {
            // What comes before the child's `main` would crowd the test's frames out of a backtrace.
            let outermost = all.iter().rposition(|frame| frame.own && frame.place.is_some());
            all.truncate(outermost.map_or(all.len(), |index| index + 1));
            let inside_spawn = callers.iter().position(|frame| frame.own).unwrap_or(0);
            all.extend([Frame::spawn()].into_iter().chain(callers.into_iter().skip(inside_spawn)));
        }
        all
    }

    pub fn limits(&self) -> Limits {
        self.setup.config.limits
    }

    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// What its runs have seen of the mounts. Files of up to `room` bytes in all are kept whole.
    pub fn snapshot(&self, room: u64) -> Result<Snapshot, HostError> {
        self.setup.config.root.snapshot(room)
    }

    /// The guest's tests, sorted by name. The declared arguments select among them as they do natively.
    pub fn tests(&self) -> Result<Vec<Test>, ListingError> {
        self.tests_selected_by(&self.inputs.args)
    }

    /// The tests that the guest would run with these arguments.
    pub fn tests_selected_by(&self, args: &[String]) -> Result<Vec<Test>, ListingError> {
        if let Some(doctests) = self.inputs.package.as_ref().and_then(|package| package.doctests.as_ref()) {
            return Ok(doctest::selected(doctests, args));
        }
        let listed =
            self.guest().info.runtimes.iter().find_map(|runtime| runtime.tests(self, args).transpose());
        let mut listed = listed.unwrap_or_else(|| Ok(vec![Test::command()]));
        // A harness can make its tests' names from what it reads.
        match &mut listed {
            Ok(tests) => tests
                .iter_mut()
                .filter(|it| matches!(it.entry, Entry::Trial(_)))
                .for_each(|it| self.secrets.mask_text(&mut it.name)),
            Err(ListingError::Arguments(complaint)) => self.secrets.mask_text(complaint),
            Err(ListingError::Host(_)) => {}
        }
        listed
    }

    /// Runs `test` in `world`. The calling thread needs [`Limits::thread_stack`] bytes of stack.
    pub fn run(&self, test: &Test, world: World, recorders: Recorders) -> Result<Run, HostError> {
        let declared = &self.inputs.args;
        let args = self.guest().info.runtimes.iter().find_map(|runtime| runtime.arguments(test, declared));
        let mut args = args.unwrap_or_else(|| [std::slice::from_ref(&self.program.name), declared].concat());
        // A test that starts itself again may do so by its first argument.
        if let (SystemInterface::Linux, Some(Package { executable: Some(path), .. })) =
            (self.guest().features.system, self.inputs.package.as_deref())
        {
            args[0].clone_from(path);
        }
        let mut run = self.logged_run(RunRequest { setup: &self.setup, test, args, world, recorders })?;
        self.secrets.mask_run(&mut run);
        // Cutting comes after masking, or half a value could be left.
        if matches!(run.outcome, Outcome::Limit(_)) {
            for stream in [&mut run.stdout, &mut run.stderr] {
                // The limit itself may have cut a value short.
                stream.truncate(self.secrets.settled(stream));
                if stream.len() > 2 * KEPT_END {
                    *stream = [&stream[..KEPT_END], b"\n...\n", &stream[stream.len() - KEPT_END..]].concat();
                }
            }
        }
        Ok(run)
    }

    fn logged_run(&self, request: RunRequest) -> Result<Run, HostError> {
        let log = &self.inputs.log;
        let code = |program| {
            if program != ProgramId::OWN {
                log.note_program(program);
            }
            self.program.code(program, &self.companions)
        };
        let run = self.program.run(request, &code)?;
        if matches!(run.outcome, Outcome::Limit(Limit::Timeout { .. } | Limit::AddressSpace)) {
            log.note_host_limit();
        }
        Ok(run)
    }

    /// The state of a run in which no guest runs, for calls to be made by hand.
    #[cfg(any(test, fuzzing))]
    pub fn idle_run(&self) -> Box<super::exec::state::RunState> {
        let (test, recorders) = (&Test::command(), Recorders::default());
        let request =
            RunRequest { setup: &self.setup, test, args: Vec::new(), world: World::BASELINE, recorders };
        self.program.start(super::instrument::abi::Variant::SingleThreaded, request)
    }
}

impl Listing for Sandbox {
    fn output(&self, args: Vec<String>, setup: ListingSetup) -> Result<Result<String, String>, HostError> {
        let setup = &Arc::new(self.setup_with(|config| {
            let ListingSetup::Isolated(variables) = setup else { return };
            let variables = variables.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned()));
            config.environment = Arc::new(InitialEnvironment::new(variables.collect(), false));
            config.limits =
                Limits { memory: config.limits.memory.max(Limits::default().memory), ..Limits::default() };
        }));
        let (test, recorders) = (&Test::command(), Recorders::default());
        let run = self.logged_run(RunRequest { setup, test, args, world: World::BASELINE, recorders })?;
        Ok(match run.outcome {
            Outcome::Pass => Ok(String::from_utf8_lossy(&run.stdout).into_owned()),
            _ => {
                let complaint = self.secrets.mask(&run.stderr);
                Err(String::from_utf8_lossy(&complaint).trim().trim_start_matches("error: ").to_owned())
            }
        })
    }
}
