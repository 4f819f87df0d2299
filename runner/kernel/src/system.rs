//! The whole state of one run, in its three levels: one kernel, its processes, and their threads.

use crate::config::Config;
use crate::console::{Console, LiveOutput, Stream};
use crate::context::Context;
use crate::fd::description::{Description, Mode, StatusFlags};
use crate::fd::directory::Directory;
use crate::fd::object::Object;
use crate::fd::stdio::{Input, Output};
use crate::fs::name;
use crate::kernel::Kernel;
use crate::limits::Limit;
use crate::process::state::Process;
use crate::process::table::{ExitStatus, Life};
use crate::sched::thread::Thread;
use crate::sched::wait::ThreadId;
use crate::time::clock::Clock;
use crate::time::real_clock::RealClock;
use ndwasm_model::{Oracle, Requester};
use std::sync::Arc;

pub struct System {
    pub kernel: Kernel,
    pub(crate) processes: Vec<Process>,
    /// By [`ThreadId`]. A thread that has ended keeps its place.
    threads: Vec<Thread>,
}

/// What differs between two runs on one [`Config`].
pub struct Boot {
    pub oracle: Oracle,
    pub args: Vec<String>,
    /// Whether the real clock and the mounted directories answer, as they do for `record`.
    pub is_real: bool,
    pub live_output: Option<LiveOutput>,
}

impl System {
    pub const MAIN_THREAD: ThreadId = 0;

    /// A machine with one process, which has one thread.
    pub fn boot(config: Arc<Config>, Boot { oracle, args, is_real, live_output }: Boot) -> System {
        let clock = Clock::new(config.now, is_real.then(|| RealClock::new(config.limits.timeout)), &oracle);
        let console = Console::new(Arc::clone(&config.stdin), config.limits.output, live_output);
        let mut process = Process::new(&config, args);
        let preopens = config.preopens.len();
        let name = process.args.first().map_or("", |path| name::last(path)).to_owned();
        let mut kernel = Kernel::new(config, oracle, clock, console, name);
        let mut inherit = |object: Box<dyn Object>, mode| {
            let description = Description::new(object, mode, StatusFlags::empty());
            process.descriptors.inherit(kernel.descriptions.add(description));
        };
        inherit(Box::new(Input), Mode::READ);
        inherit(Box::new(Output(Stream::Stdout)), Mode::WRITE);
        inherit(Box::new(Output(Stream::Stderr)), Mode::WRITE);
        (0..preopens).for_each(|index| inherit(Box::new(Directory::preopened(index)), Mode::READ));
        let main = Thread::new(System::MAIN_THREAD, process.index, Requester::TEST);
        System { kernel, processes: vec![process], threads: vec![main] }
    }

    /// The context for calls that `thread` makes.
    #[inline]
    pub fn context(&mut self, thread: ThreadId) -> Context<'_> {
        if self.kernel.newborn.is_some() {
            self.adopt_newborn();
        }
        let thread = &mut self.threads[thread];
        self.kernel.oracle.requester = thread.requester;
        Context { kernel: &mut self.kernel, process: &mut self.processes[thread.process], thread }
    }

    #[cold]
    fn adopt_newborn(&mut self) {
        if let Some(newborn) = self.kernel.newborn.take() {
            self.processes.push(newborn.0);
            self.threads.push(newborn.1);
        }
    }

    /// Adds a thread to the process of `parent`. It is ready, and the caller runs it when the scheduler picks it.
    pub fn spawn_thread(&mut self, parent: ThreadId, start_argument: u64) -> Result<ThreadId, Limit> {
        let mut os = self.context(parent);
        let mut thread = os.new_thread(os.process.index)?;
        (thread.start_argument, thread.skips_points) = (start_argument, os.process.new_threads_skip_points);
        os.process.has_threads = true;
        os.kernel.processes.add_thread(os.process.index, thread.id);
        self.threads.push(thread);
        Ok(self.threads.len() - 1)
    }

    /// Ends all other threads in the process of the running `thread`, as its exit or its next program does.
    pub fn end_other_threads(&mut self, thread: ThreadId) {
        let process = self.kernel.processes.process_of(thread);
        let threads = std::mem::replace(&mut self.kernel.processes[process].threads, vec![thread]);
        threads
            .iter()
            .filter(|other| **other != thread)
            .for_each(|other| self.kernel.scheduler.remove(*other));
        for stopped in threads {
            let mut os = self.context(stopped);
            os.end_call();
            os.abandon_spawn();
        }
    }

    /// The program of a child process has ended in the running `thread`. That thread has one more turn, for which the
    /// caller is to call [`Context::finish_exit`].
    pub fn begin_exit(&mut self, thread: ThreadId, status: ExitStatus) {
        let process = self.kernel.processes.process_of(thread);
        self.kernel.processes[process].life = Life::Exiting(status);
        self.end_other_threads(thread);
        self.context(thread).release_process();
    }
}
