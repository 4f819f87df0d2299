//! The whole state of one run, in its three levels: one kernel, its processes, and their threads.

use crate::config::Config;
use crate::console::{Console, LiveOutput, Stream};
use crate::context::Context;
use crate::fd::description::{Description, Mode, StatusFlags};
use crate::fd::directory::Directory;
use crate::fd::object::Object;
use crate::fd::stdio::{Input, Output};
use crate::kernel::Kernel;
use crate::limits::Limit;
use crate::process::state::Process;
use crate::sched::thread::Thread;
use crate::sched::wait::ThreadId;
use crate::time::clock::Clock;
use crate::time::real_clock::RealClock;
use ndwasm_model::{Oracle, Requester};
use std::sync::Arc;

pub struct System {
    pub kernel: Kernel,
    processes: Vec<Process>,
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
        let mut kernel = Kernel::new(config, oracle, clock, console);
        let mut inherit = |object: Box<dyn Object>, mode| {
            let description = Description::new(object, mode, StatusFlags::empty());
            process.descriptors.inherit(kernel.descriptions.add(description));
        };
        inherit(Box::new(Input), Mode::READ);
        inherit(Box::new(Output(Stream::Stdout)), Mode::WRITE);
        inherit(Box::new(Output(Stream::Stderr)), Mode::WRITE);
        (0..preopens).for_each(|index| inherit(Box::new(Directory::preopened(index)), Mode::READ));
        let main = Thread::new(System::MAIN_THREAD, 0, Requester::TEST);
        System { kernel, processes: vec![process], threads: vec![main] }
    }

    /// The context for calls that `thread` makes.
    #[inline]
    pub fn context(&mut self, thread: ThreadId) -> Context<'_> {
        let thread = &mut self.threads[thread];
        self.kernel.oracle.requester = thread.requester;
        Context { kernel: &mut self.kernel, process: &mut self.processes[thread.process], thread }
    }

    /// Adds a thread to the process of `parent`. It is ready, and the caller runs it when the scheduler picks it.
    pub fn spawn_thread(&mut self, parent: ThreadId, start_argument: u64) -> Result<ThreadId, Limit> {
        let Context { kernel, process, thread: parent } = self.context(parent);
        let limit = kernel.config.limits.threads;
        if kernel.scheduler.other_threads().count() as u64 + 1 >= limit {
            return Err(Limit::Threads(limit));
        }
        kernel.clock.note_block();
        kernel.work.threads += 1;
        parent.children += 1;
        let requester = parent.requester.child(parent.children);
        let id = kernel.scheduler.spawn(&mut kernel.oracle, requester.thread);
        let mut thread = Thread::new(id, parent.process, requester);
        (thread.start_argument, thread.skips_points) = (start_argument, process.new_threads_skip_points);
        self.threads.push(thread);
        Ok(id)
    }
}
