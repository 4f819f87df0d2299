//! Turns the way in which a guest stopped into the result of its run.

use super::host::abort::Abort;
use super::host::guest_info::GuestInfo;
use super::instance::MAIN_STACK_BOTTOM;
use super::state::{RunState, StartedThread};
use crate::wasm::instrument::abi::UNMAPPED;
use crate::wasm::module::features::SystemInterface;
use crate::wasm::module::missing::miscalled_function;
use crate::wasm::run::outcome::{Failure, Outcome};
use crate::wasm::run::refusal::Refusal;
use crate::wasm::run::result::Run;
use crate::wasm::runtime::{Ending, Halt};
use crate::wasm::test::Test;
use ndwasm_kernel::process::program::ProgramId;
use ndwasm_kernel::sched::hurry::Hurry;
use ndwasm_kernel::trace::access_log::AccessLog;
use ndwasm_kernel::trace::choice_log::ChoiceLog;
use ndwasm_kernel::trace::event::CodeAddress;
use ndwasm_kernel::trace::interleaving::Interleaving;
use ndwasm_kernel::trace::races::RaceDetector;
use ndwasm_kernel::{Capability, HostError, Limit, Stop, System, ThreadId};
use ndwasm_model::factors::layout;
use std::time::Duration;
use wasmtime::{ThrownException, Trap, WasmBacktrace};

/// A stack pointer this near the end of the stack is taken to mean that the next frame did not fit. Few frames are larger.
const LAST_FRAME: u64 = 1 << 16;

/// How many missing variables a refusal names.
const MOST_NAMED: usize = 3;

/// How one thread stopped.
pub struct ThreadEnd {
    pub thread: ThreadId,
    pub result: wasmtime::Result<()>,
    /// Where it was, unless it has returned.
    pub stack: Option<Vec<CodeAddress>>,
    /// The limit that stopped it, if its stack in linear memory has overflowed.
    pub overflow: Option<Limit>,
}

/// How a guest stopped.
pub struct End {
    pub state: Box<RunState>,
    /// The thread that ended the run.
    pub last: ThreadEnd,
    /// The first spawned thread that panicked and could not unwind.
    pub lost: Option<ThreadEnd>,
    /// In a deadlock or a hang, the other threads.
    pub blocked: Vec<ThreadEnd>,
}

impl End {
    pub fn of_main_thread(
        mut state: Box<RunState>,
        result: wasmtime::Result<()>,
        stack_pointer: Option<u64>,
    ) -> End {
        let last = ThreadEnd::new(&mut state, System::MAIN_THREAD, result, stack_pointer);
        End { state, last, lost: None, blocked: Vec::new() }
    }
}

impl ThreadEnd {
    /// The process of `thread` must be the one that is running.
    pub fn new(
        state: &mut RunState,
        thread: ThreadId,
        result: wasmtime::Result<()>,
        stack_pointer: Option<u64>,
    ) -> ThreadEnd {
        let backtrace = result.as_ref().err().and_then(|error| error.downcast_ref::<WasmBacktrace>());
        let stack = backtrace.map(|backtrace| state.stack_of(backtrace));
        let end = ThreadEnd { thread, result, stack, overflow: None };
        let overflow = stack_pointer.and_then(|pointer| end.overflow_at(state, pointer));
        match end.obstacle(&state.guest) {
            Some(refusal) => ThreadEnd { result: Err(Abort::Unsupported(refusal).into()), overflow, ..end },
            None => ThreadEnd { overflow, ..end },
        }
    }

    /// The refusal, if it has stopped at native code that works on the host. That says nothing about the test, so such a
    /// run is no failure to set against one that passes.
    fn obstacle(&self, GuestInfo { missing, features, symbols, .. }: &GuestInfo) -> Option<Refusal> {
        // C often casts a callback.
        if features.system == SystemInterface::Linux && self.error() == Some(&Trap::BadSignature) {
            return Some(Refusal::PointerSignature);
        }
        if self.error() == Some(&Trap::UnreachableCodeReached) {
            let innermost = symbols.symbol_at(*self.stack.as_ref()?.first()?)?;
            return miscalled_function(innermost).map(|name| Refusal::Signature(name.to_owned()));
        }
        if let Some(Abort::UnknownImport(Refusal::Function(name))) = self.error() {
            return Some(match missing.functions.get(name) {
                Some(reason) => Refusal::LostFunction { name: name.clone(), reason: reason.clone() },
                None => Refusal::Function(name.clone()),
            });
        }
        let reason =
            missing.data.values().next().filter(|_| self.error() == Some(&Trap::MemoryOutOfBounds))?;
        let names = Vec::from_iter(missing.data.keys().take(MOST_NAMED).map(|name| format!("`{name}`")));
        let others = if missing.data.len() > MOST_NAMED { " or another" } else { "" };
        Some(Refusal::LostData { names: names.join(" or ") + others, reason: reason.clone() })
    }

    pub fn error<E: std::error::Error + Send + Sync + 'static>(&self) -> Option<&E> {
        self.result.as_ref().err()?.downcast_ref()
    }

    /// Whether the run is ended while threads still run, and it matters where each of them is. What keeps a child running
    /// past its time is most likely a hang, in any process.
    pub fn is_hang(&self) -> bool {
        matches!(self.error(), Some(Stop::Hang | Stop::Limit(Limit::ChildTime(_))))
    }

    fn overflow_at(&self, state: &mut RunState, pointer: u64) -> Option<Limit> {
        let trap = *self.error::<Trap>()?;
        // Only on the Linux target are a spawned thread's bounds known, and only there does the rewriter check them.
        if let Some(&StartedThread { stack_top: top, stack_bottom: bottom, .. }) =
            state.started.get(&self.thread)
        {
            let has_overflowed = trap == Trap::UnreachableCodeReached && (pointer as i64) < bottom as i64;
            return has_overflowed.then_some(Limit::ThreadStack(top.saturating_sub(bottom)));
        }
        let top =
            u64::from(state.guest.stack_top.filter(|_| state.system.context(self.thread).is_main_thread())?);
        match state.guest.features.system {
            SystemInterface::Linux => (trap == Trap::UnreachableCodeReached
                && (pointer as i64) < MAIN_STACK_BOTTOM as i64)
                .then_some(Limit::MainStack(top.saturating_sub(UNMAPPED))),
            // The stack lies below the data and grows down, so an overflow wraps round and is out of bounds.
            SystemInterface::Wasi => {
                let is_at_end = pointer > top || (pointer < LAST_FRAME && top > 4 * LAST_FRAME);
                let limit = Limit::LinkedStack { linked: top, limit: state.setup.config.limits.stack };
                (trap == Trap::MemoryOutOfBounds && is_at_end).then_some(limit)
            }
        }
    }

    fn halt(&self) -> Halt {
        match (&self.result, self.error(), self.error()) {
            (Ok(()), ..) => Halt::Exit(0),
            (_, Some(&Stop::Exit(code)), _) => Halt::Exit(code),
            (_, Some(Stop::Deadlock | Stop::Hang), _) => Halt::Deadlock,
            (_, _, Some(Trap::UnreachableCodeReached)) => Halt::Unreachable,
            (Err(error), ..) if error.is::<ThrownException>() => Halt::Exception,
            _ => Halt::Other,
        }
    }
}

pub fn conclude(End { mut state, last, lost, mut blocked }: End, test: &Test) -> Result<Run, HostError> {
    // Natively a panic ends its own thread alone, so if the test passes without that thread, it passes. If not, the
    // panic is to blame. What came after it says nothing, since nothing unwound.
    let passes = last.halt() == Halt::Exit(0)
        && !state.guest.runtimes.iter().any(|it| it.has_test_failed(&state.locals));
    let (end, ran_on) = match lost.filter(|_| !passes) {
        Some(lost) => {
            blocked.clear();
            (lost, Some(last.thread))
        }
        None => (last, None),
    };
    let os = state.system.context(end.thread);
    let (is_test, is_out_of_memory) = (os.thread.is_test(), os.process.memory.was_refused);
    os.kernel.work.traps += u64::from(end.result.is_err());
    os.kernel.work.memory = os.process.memory.used();
    let (outcome, halt) = match end.overflow {
        Some(limit) => (Outcome::Limit(limit), Halt::Other),
        None => (outcome(&state, &end, is_out_of_memory)?, end.halt()),
    };
    let stack = end.stack.clone().unwrap_or_default();
    let mut blocked = Vec::from_iter(blocked.into_iter().filter_map(|end| Some((end.thread, end.stack?))));

    let access_log = state.system.kernel.events.take::<AccessLog>().into_accesses(outcome != Outcome::Pass);
    let is_plain =
        outcome == Outcome::Pass && access_log.is_empty() && !state.system.kernel.events.wants_calls();
    let threads = if is_plain { Vec::new() } else { state.system.roster() };
    let RunState {
        system,
        guest,
        setup,
        mut locals,
        allocations,
        memory_digests,
        kept_stacks,
        loops_since_lost_thread,
        timer,
        tasks,
        ..
    } = *state;
    let mut kernel = system.kernel;
    let (refused, changes) = (kernel.take_refusal(), kernel.take_file_changes());
    let explicit_switches = kernel.scheduler.finish(&mut kernel.oracle);
    let (mut profile, consumed) = kernel.oracle.finish();
    profile.count_at_least(layout::PLACE, allocations);
    let mut ending = Ending {
        test,
        halt,
        thread: end.thread,
        is_test,
        ran_on,
        consumed: &consumed,
        symbols: &guest.symbols,
        locals: &mut locals,
        console: &mut kernel.console,
        events: &mut kernel.events,
        kept_stacks,
        outcome,
        exit_code: if let Halt::Exit(code) = end.halt() { Some(code) } else { None },
        stack,
        refusal: match end.error() {
            Some(Abort::UnknownImport(refusal)) => Some(refusal.clone()),
            _ => refused.map(Refusal::Capability),
        },
        own_failure: None,
        observed: Vec::new(),
        played: Default::default(),
        sequence: Default::default(),
    };
    guest.runtimes.iter().for_each(|runtime| runtime.explain(&mut ending));
    if (ending.outcome == Outcome::Fail(Failure::Deadlock) || end.is_hang()) && !ending.stack.is_empty() {
        let mut stack = ending.stack.clone();
        if end.is_hang() && stack[0].program == ProgramId::OWN {
            stack[0] = guest.symbols.start_of_loop(stack[0]);
        }
        blocked.push((end.thread, stack));
    }
    blocked.sort_by_key(|(thread, _)| *thread);
    if is_out_of_memory && matches!(ending.outcome, Outcome::Fail(_)) {
        ending.outcome = Outcome::Limit(Limit::Memory(setup.config.limits.memory));
    }
    guest.runtimes.iter().for_each(|runtime| runtime.judge(&mut ending));

    let Ending { outcome, exit_code, stack, refusal, own_failure, observed, played, sequence, .. } = ending;
    Ok(Run {
        exit_code: if outcome == Outcome::Pass { Some(0) } else { exit_code.filter(|code| *code != 0) },
        outcome,
        refusal,
        own_failure,
        stack,
        blocked,
        awaits: tasks.into_awaits(),
        threads,
        spawned_threads: kernel.work.threads,
        most_threads: kernel.work.most_threads,
        lost_thread: loops_since_lost_thread.is_some(),
        work: kernel.work.in_all(guest.initial_memory),
        own_work: kernel.work.own(),
        skipped_work: kernel.hurry.as_ref().map(Hurry::skipped).unwrap_or_default(),
        elapsed: Duration::from_nanos(kernel.clock.elapsed()),
        consumed,
        profile,
        explicit_switches,
        observed,
        played,
        sequence,
        stdout: kernel.console.stdout,
        stderr: kernel.console.stderr,
        changes,
        coverage: kernel.events.take(),
        access_set: kernel.events.take(),
        access_log,
        races: kernel.events.take::<RaceDetector>().found,
        interleaving: kernel.events.take::<Interleaving>().digest(),
        calls: kernel.events.take(),
        traced: kernel.events.take::<ChoiceLog>().choices,
        memory_digests: memory_digests.map(|memory| memory.digests).unwrap_or_default(),
        unmasked_digest: None,
        loading: timer.left_out,
    })
}

/// What can be said without knowing the guest's language.
fn outcome(state: &RunState, end: &ThreadEnd, is_out_of_memory: bool) -> Result<Outcome, HostError> {
    let Err(error) = &end.result else { return Ok(Outcome::Pass) };
    let limits = &state.setup.config.limits;
    if let Some(stop) = end.error::<Stop>() {
        return Ok(match stop {
            Stop::Exit(0) => Outcome::Pass,
            Stop::Exit(code) => Outcome::Fail(Failure::Exit(*code)),
            Stop::Killed(_) | Stop::Replaced => Outcome::Fail(Failure::Trap(stop.to_string())),
            Stop::Deadlock => Outcome::Fail(Failure::Deadlock),
            Stop::Hang => Outcome::Fail(Failure::Hang),
            Stop::Limit(limit) => Outcome::Limit(*limit),
            Stop::Unrecorded(_) => Outcome::Unsupported(Refusal::Unrecorded(stop.to_string())),
            Stop::Lacking(capability) => Outcome::Unsupported(Refusal::Capability(capability.clone())),
            Stop::Host(fault) => return Err(fault.clone()),
        });
    }
    if let Some(abort) = end.error::<Abort>() {
        return Ok(match abort {
            Abort::Unsupported(refusal) => Outcome::Unsupported(refusal.clone()),
            Abort::NeedsThreads => Outcome::Unsupported(Refusal::Capability(Capability::Thread)),
            Abort::UnknownImport(_) | Abort::Trap(_) => Outcome::Fail(Failure::Trap(abort.to_string())),
        });
    }
    if matches!(end.halt(), Halt::Unreachable | Halt::Exception) {
        let stderr = state.system.kernel.console.stderr_end();
        return Ok(Outcome::Fail(Failure::Abort(stderr.lines().last().unwrap_or_default().to_owned())));
    }
    let is_linux = state.guest.features.system == SystemInterface::Linux;
    Ok(match end.error::<Trap>() {
        Some(Trap::StackOverflow) => Outcome::Limit(Limit::Stack(limits.stack)),
        Some(Trap::IntegerDivisionByZero) if is_linux => {
            Outcome::Fail(Failure::Trap("arithmetic exception: it divides by zero".to_owned()))
        }
        Some(Trap::MemoryOutOfBounds) if is_linux => Outcome::Fail(Failure::Trap(
            "segmentation fault: it uses a null or invalid pointer, or writes to a constant".to_owned(),
        )),
        Some(trap) => Outcome::Fail(Failure::Trap(trap.to_string())),
        None if is_out_of_memory => Outcome::Limit(Limit::Memory(limits.memory)),
        None => return Err(HostError(error.root_cause().to_string())),
    })
}
