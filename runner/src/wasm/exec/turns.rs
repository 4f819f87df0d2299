//! Runs a guest that has threads or child processes, by giving each turn to the scheduler's current thread.

use super::conclude::{End, ThreadEnd};
use super::host::abort::{Abort, at_limit};
use super::multi_threaded::{AddressSpace, MultiThreaded};
use super::state::RunState;
use super::store::{SharedKernel, digest_shared};
use ndwasm_kernel::process::program::ProgramId;
use ndwasm_kernel::process::table::{ExitStatus, FIRST_PROCESS, Life, ProcessIndex};
use ndwasm_kernel::signal::number::Signal;
use ndwasm_kernel::{Limit, Stop, System, ThreadId};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use wasmtime::{Result, Trap};

/// A child starts only while the host has this much address space left, since the host aborts if its own heap cannot grow.
const SPARE_ADDRESS_SPACE: usize = 512 << 20;

/// Gives a program's code, and compiles it if no run has needed it before.
pub type Programs<'a> = &'a dyn Fn(ProgramId) -> Result<&'a MultiThreaded>;

type Fiber<'a> = Pin<Box<dyn Future<Output = ThreadEnd> + 'a>>;

struct Turns<'a> {
    shared: SharedKernel,
    programs: Programs<'a>,
    /// By process, while it has a program that has started.
    spaces: Vec<Option<Rc<AddressSpace<'a>>>>,
    /// By thread, from its first turn until it has stopped.
    fibers: Vec<Option<Fiber<'a>>>,
    /// As in [`End`].
    lost: Option<ThreadEnd>,
}

pub fn run(state: Box<RunState>, programs: Programs) -> End {
    let shared = SharedKernel::holding(state);
    let mut turns = Turns { shared, programs, spaces: Vec::new(), fibers: Vec::new(), lost: None };
    let mut thread = System::MAIN_THREAD;
    let last = loop {
        let Some((next, process)) = turns.shared.with(next_turn) else {
            break turns.shared.with(|state| ThreadEnd::new(state, thread, Err(Stop::Deadlock.into()), None));
        };
        thread = next;
        if let Some(end) = turns.resume(thread, process).and_then(|end| turns.after(end, process)) {
            break end;
        }
    };
    turns.finish(last)
}

/// The next thread that has code to run, and its process. `None` is a deadlock.
fn next_turn(state: &mut RunState) -> Option<(ThreadId, ProcessIndex)> {
    loop {
        let thread = state.system.kernel.scheduler.current()?;
        let process = state.enter_process_of(thread);
        if state.system.kernel.processes[process].life == Life::Running {
            return Some((thread, process));
        }
        state.system.context(thread).finish_exit();
    }
}

fn poll(fiber: &mut Fiber) -> Option<ThreadEnd> {
    match fiber.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(end) => Some(end),
        Poll::Pending => None,
    }
}

fn slot<T>(list: &mut Vec<Option<T>>, index: usize) -> &mut Option<T> {
    list.resize_with(list.len().max(index + 1), || None);
    &mut list[index]
}

impl<'a> Turns<'a> {
    /// Runs a thread until it has to give way, or until it stops.
    fn resume(&mut self, thread: ThreadId, process: ProcessIndex) -> Option<ThreadEnd> {
        if slot(&mut self.fibers, thread).is_none() {
            match self.address_space(thread, process) {
                Ok(space) => {
                    self.fibers[thread] = Some(Box::pin(space.run_thread(thread, self.shared.clone())))
                }
                Err(error) => {
                    return Some(self.shared.with(|state| ThreadEnd::new(state, thread, Err(error), None)));
                }
            }
        }
        let end = poll(self.fibers[thread].as_mut()?)?;
        self.fibers[thread] = None;
        Some(end)
    }

    fn address_space(&mut self, thread: ThreadId, process: ProcessIndex) -> Result<Rc<AddressSpace<'a>>> {
        if let Some(space) = slot(&mut self.spaces, process) {
            return Ok(Rc::clone(space));
        }
        let space = self.shared.with(|state| {
            let program = state.system.context(thread).process.program;
            let code = state.timer.aside(|| (self.programs)(program))?;
            if process != FIRST_PROCESS {
                let spare = Vec::<u8>::new().try_reserve_exact(SPARE_ADDRESS_SPACE);
                spare.map_err(|_| at_limit(Limit::AddressSpace))?;
                state.begin_program(thread, &code.guest)?;
            }
            code.new_address_space(state, thread)
        })?;
        Ok(Rc::clone(self.spaces[process].insert(Rc::new(space))))
    }

    /// Goes on after a thread has stopped. Gives its end back if that is the end of the run.
    fn after(&mut self, end: ThreadEnd, process: ProcessIndex) -> Option<ThreadEnd> {
        let (thread, shared) = (end.thread, self.shared.clone());
        let is_main = shared.with(|state| state.system.context(thread).is_main_thread());
        if !is_main && end.result.is_ok() {
            shared.with(|state| state.system.context(thread).exit_thread());
        } else if process == FIRST_PROCESS {
            if is_main || !shared.with(|state| is_lost(state, &end)) {
                return Some(end);
            }
            shared.with(|state| {
                state.loops_since_lost_thread.get_or_insert(0);
                state.system.context(thread).exit_thread();
            });
            self.lost.get_or_insert(end);
        } else if let Some(Stop::Replaced) = end.error() {
            self.drop_program(process);
            shared.with(|state| state.system.end_other_threads(thread));
        } else {
            let Some(status) = shared.with(|state| exit_status(state, &end)) else { return Some(end) };
            self.drop_program(process);
            shared.with(|state| {
                state.system.begin_exit(thread, status);
                state.end_program(thread, end.stack);
            });
        }
        None
    }

    /// Frees a child's memory, and its threads wherever they are.
    fn drop_program(&mut self, process: ProcessIndex) {
        for thread in self.shared.with(|state| state.system.kernel.processes[process].threads.clone()) {
            *slot(&mut self.fibers, thread) = None;
            self.shared.with(|state| state.started.remove(&thread));
        }
        self.spaces[process] = None;
    }

    /// The children end with the test, wherever they are.
    fn finish(mut self, last: ThreadEnd) -> End {
        let waiting = self.shared.with(|state| {
            let scheduler = &mut state.system.kernel.scheduler;
            if last.is_hang() {
                scheduler.halt();
            }
            Vec::from_iter(scheduler.other_threads().filter(|_| scheduler.current().is_none()))
        });
        // With no current thread, one that is polled stops with an error that has its stack.
        let stop = |thread| {
            self.shared.with(|state| state.enter_process_of(thread));
            poll(self.fibers.get_mut(thread)?.as_mut()?)
        };
        let blocked = waiting.into_iter().filter_map(stop).collect();
        drop(self.fibers);

        let mut state = self.shared.take();
        state.enter_process_of(System::MAIN_THREAD);
        if let Some(Some(space)) = self.spaces.first() {
            digest_shared(&mut state, &space.memory);
        }
        End { state, last, lost: self.lost, blocked }
    }
}

/// Whether a spawned thread of the test has stopped for a panic that could not unwind. Natively that would end only the
/// thread, so the run goes on without it.
fn is_lost(state: &mut RunState, end: &ThreadEnd) -> bool {
    end.error() == Some(&Trap::UnreachableCodeReached)
        && !state.guest.features.unwinds
        && state.system.context(end.thread).thread.is_test()
        && state.guest.runtimes.iter().any(|runtime| runtime.has_panicked(&state.locals, end.thread))
}

/// What the parent of a child that has stopped so would be told natively. `None` if the cause is the sandbox, which the
/// parent must not take for the child's own doing.
fn exit_status(state: &mut RunState, end: &ThreadEnd) -> Option<ExitStatus> {
    let status = match (end.error::<Stop>(), end.error::<Trap>(), end.error::<Abort>()) {
        _ if end.result.is_ok() => ExitStatus::Exited(0),
        _ if end.overflow.is_some() => return None,
        (Some(&Stop::Exit(code)), ..) => ExitStatus::Exited(code as u8),
        (Some(&Stop::Killed(signal)), ..) => ExitStatus::Killed(signal),
        (_, Some(Trap::StackOverflow), _) => return None,
        (_, Some(Trap::UnreachableCodeReached), _) => ExitStatus::Killed(Signal::ABORT.number()),
        (_, Some(Trap::IntegerDivisionByZero | Trap::IntegerOverflow), _) => {
            ExitStatus::Killed(Signal::ARITHMETIC.number())
        }
        (_, Some(_), _) | (.., Some(Abort::Trap(_))) => ExitStatus::Killed(Signal::SEGMENTATION.number()),
        _ => return None,
    };
    let is_out_of_memory = state.system.context(end.thread).process.memory.was_refused;
    Some(status).filter(|status| !is_out_of_memory || *status == ExitStatus::Exited(0))
}
