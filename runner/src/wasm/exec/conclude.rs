//! Turns the way in which a guest stopped into the outcome of its run.

use super::state::{Machine, Panic, Stop};
use crate::wasm::guest::Guest;
use crate::wasm::kernel::limits::Limit;
use crate::wasm::run::refusal::Refusal;
use crate::wasm::run::result::{Failure, HostError, Outcome, Run, Traced};
use crate::wasm::runtimes::go::results as go;
use crate::wasm::runtimes::rust::descriptors::ShouldPanic;
use crate::wasm::runtimes::rust::refusals::of_panic as refusal_of_panic;
use crate::wasm::test::{Entry, Test};
use ndwasm_model::factors::layout;
use ndwasm_model::{Factor, FactorSet, World};
use wasmtime::{ThrownException, Trap, WasmBacktrace};

/// A stack pointer this near the end of the stack means that the next frame did not fit.
const LAST_FRAME: u32 = 1 << 16;

const PANIC_EXIT_CODE: i32 = 101;

/// How a guest stopped.
pub struct End {
    pub machine: Box<Machine>,
    pub result: wasmtime::Result<()>,
    /// The main thread's, if it is the one that stopped.
    pub stack_pointer: Option<u32>,
    pub thread: usize,
    /// How the test's own thread panicked, after the spawned one whose panic `result` is.
    pub own_panic: Option<Panic>,
    /// In a deadlock, the other threads, each with an error that has its backtrace.
    pub blocked: Vec<(usize, wasmtime::Error)>,
}

impl End {
    pub fn new(machine: Box<Machine>, result: wasmtime::Result<()>, stack_pointer: Option<u32>) -> End {
        End { machine, result, stack_pointer, thread: 0, own_panic: None, blocked: Vec::new() }
    }
}

pub fn conclude(end: End, guest: &Guest, test: &Test) -> Result<Run, HostError> {
    let entry = &test.entry;
    let End { mut machine, result, stack_pointer, thread, own_panic, blocked } = end;
    machine.work.traps += u64::from(result.is_err());
    machine.work.memory = machine.memory_meter.used;
    let import = match result.as_ref().err().and_then(|error| error.downcast_ref()) {
        Some(Stop::UnknownImport(name)) => Some(Refusal::Import(name.clone())),
        _ => None,
    };
    let stack_of =
        |error: &wasmtime::Error| error.downcast_ref::<WasmBacktrace>().map(|it| guest.addresses(it));
    let stack = result.as_ref().err().and_then(stack_of).unwrap_or_default();
    let overflowed = guest
        .stack_top
        .zip(stack_pointer)
        .filter(|(top, pointer)| pointer > top || (*pointer < LAST_FRAME && *top > 4 * LAST_FRAME));
    let outcome = match result {
        Ok(()) => exited(&machine, 0),
        Err(error) => stopped(&machine, &error, overflowed.map(|(top, _)| top))?,
    };
    let exit_code = match outcome {
        Outcome::Pass => Some(0),
        Outcome::Fail(Failure::Exit(code)) => Some(code),
        _ => None,
    };
    let (outcome, stack) = match machine.go.take() {
        Some(runtime) => {
            let name = matches!(entry, Entry::Go(_)).then_some(test.name.as_str());
            let (outcome, own) = go::refine(runtime, guest, name, &mut machine.streams, outcome);
            (outcome, own.unwrap_or(stack))
        }
        None => (outcome, stack),
    };
    let is_deadlock = outcome == Outcome::Fail(Failure::Deadlock);
    let own = (is_deadlock && !stack.is_empty()).then(|| (thread, stack.clone()));
    let mut blocked = Vec::from_iter(
        blocked.iter().filter_map(|(thread, error)| Some((*thread, stack_of(error)?))).chain(own),
    );
    blocked.sort_by_key(|(thread, _)| *thread);
    let driver = &machine.driver;
    let is_others = if is_deadlock {
        !driver.has_begun
    } else {
        !machine.oracle.requester.is_test && driver.returned_ok.is_none()
    };
    let is_others = driver.has_other && is_others;
    let was_beside = driver.has_begun;
    let refusal = import.or_else(|| refusal(&machine, guest, &outcome, &stack));
    let outcome = judge(&mut machine, entry, outcome, refusal.as_ref(), thread);
    let changes = machine.fs.changes();
    let unfinished: Vec<_> =
        machine.scheduler.others().map(|index| machine.scheduler.threads[index].requester.thread).collect();
    let Machine { scheduler, oracle, .. } = &mut *machine;
    if scheduler.has_spawned() {
        std::mem::take(&mut scheduler.shared_addresses).report(oracle, unfinished.into_iter());
    }
    let (mut profile, consumed) = machine.oracle.finish();
    profile.count_at_least(layout::PLACE, machine.allocations);
    let outcome = match outcome {
        Outcome::Limit(_) if was_beside && only_meets(&consumed) => outcome,
        _ if is_others => Outcome::Unsupported(Refusal::OtherTest),
        _ => outcome,
    };
    let own_failure = own_panic.map(|Panic { location, message, .. }| Failure::Panic {
        location,
        message: message.unwrap_or_default(),
    });
    let traced = machine.traced.into_iter();
    let (observed, played) = machine.observer.finish();
    Ok(Run {
        observed,
        played,
        coverage: machine.coverage,
        exit_code: if outcome == Outcome::Pass { Some(0) } else { exit_code.filter(|code| *code != 0) },
        outcome,
        refusal,
        work: machine.work.in_all(guest),
        own_failure,
        unmasked_digest: None,
        consumed,
        profile,
        stdout: machine.streams.stdout,
        stderr: machine.streams.stderr,
        changes,
        stack,
        lost_thread: machine.scheduler.work_since_panic.is_some(),
        blocked,
        explicit_switches: machine.scheduler.explicit_switches,
        access_set: machine.access_set,
        access_log: machine.access_log.finish(guest),
        traced: traced
            .map(|(asked, at, begun)| Traced {
                asked,
                stack: at.addresses(guest),
                step: begun.checked_sub(1),
            })
            .collect(),
        memory_digests: machine.memory_digests,
        loading: Default::default(),
    })
}

/// Whether all that a world does is to have two tests meet. Then a limit is not the other test's own doing.
fn only_meets(world: &World) -> bool {
    world.factors().without(FactorSet::from_iter([Factor::Order, Factor::Schedule])).is_empty()
}

/// The first thing that the sandbox could not give the guest.
fn refusal(
    machine: &Machine,
    guest: &Guest,
    outcome: &Outcome,
    stack: &[crate::wasm::module::symbols::CodeAddress],
) -> Option<Refusal> {
    let capability = machine.needs.or_else(|| refusal_of_panic(outcome.location()?));
    let is_caught = || {
        matches!(outcome, Outcome::Fail(Failure::Panic { .. }))
            && !guest.features.unwinds
            && guest.would_catch(stack)
    };
    capability.map(Refusal::Capability).or_else(|| is_caught().then_some(Refusal::CaughtPanic))
}

fn exited(machine: &Machine, code: i32) -> Outcome {
    match (code, machine.driver.returned_ok) {
        (0, Some(false)) => {
            let stderr = machine.streams.stderr_end();
            let error = stderr.rfind("Error: ").map_or("", |start| &stderr[start..]);
            Outcome::Fail(Failure::Returned(error.trim_end().to_owned()))
        }
        (0, _) => Outcome::Pass,
        // std's runtime caught a panic that unwound all the way.
        (PANIC_EXIT_CODE, None) if machine.panic.as_ref().is_some_and(|it| it.thrown) => {
            Outcome::Fail(panicked(machine))
        }
        _ => Outcome::Fail(Failure::Exit(code)),
    }
}

fn stopped(
    machine: &Machine,
    error: &wasmtime::Error,
    overflowed: Option<u32>,
) -> Result<Outcome, HostError> {
    let limits = &machine.setting.limits;
    if let Some(limit) = error.downcast_ref::<Limit>() {
        return Ok(Outcome::Limit(*limit));
    }
    Ok(match (error.downcast_ref::<Stop>(), error.downcast_ref::<Trap>(), overflowed) {
        (Some(Stop::Exit(code)), ..) => exited(machine, *code),
        (Some(Stop::Unsupported(what)), ..) => Outcome::Unsupported(what.clone()),
        (Some(stop @ Stop::UnknownImport(_)), ..) => Outcome::Fail(Failure::Trap(stop.to_string())),
        (Some(Stop::Spawns), ..) => {
            Outcome::Unsupported(Refusal::Capability(crate::wasm::instrument::hook::Capability::Thread))
        }
        (Some(Stop::Deadlock), ..) => Outcome::Fail(Failure::Deadlock),
        (Some(Stop::Trap(what)), ..) => Outcome::Fail(Failure::Trap(what.clone())),
        (_, Some(Trap::StackOverflow), _) => Outcome::Limit(Limit::Stack(limits.stack)),
        (_, Some(Trap::MemoryOutOfBounds), Some(top)) => {
            Outcome::Limit(Limit::LinkedStack { linked: top.into(), limit: limits.stack })
        }
        (_, Some(Trap::UnreachableCodeReached), _) if machine.setting.features.unwinds => {
            Outcome::Fail(aborted(machine))
        }
        (_, Some(Trap::UnreachableCodeReached), _) => Outcome::Fail(panicked(machine)),
        _ if error.is::<ThrownException>() => Outcome::Fail(panicked(machine)),
        (_, Some(trap), _) => Outcome::Fail(Failure::Trap(trap.to_string())),
        (None, None, _) => match (error.downcast_ref::<HostError>(), machine.memory_meter.refused) {
            (Some(fault), _) => return Err(fault.clone()),
            (None, true) => Outcome::Limit(Limit::Memory(limits.memory)),
            (None, false) => return Err(HostError(error.root_cause().to_string())),
        },
    })
}

/// A panic that does not unwind ends in the same trap as an abort.
fn panicked(machine: &Machine) -> Failure {
    let stderr = machine.streams.stderr_end();
    let panic = match &machine.panic {
        _ if !machine.setting.features.panics => printed_panic(&stderr),
        Some(panic) if panic.thrown => {
            let message = panic.message.as_deref().unwrap_or("a panic whose payload is no string");
            Some((panic.location.as_str(), message))
        }
        _ => None,
    };
    match panic {
        Some((location, message)) => {
            Failure::Panic { location: location.to_owned(), message: message.to_owned() }
        }
        None => aborted(machine),
    }
}

fn aborted(machine: &Machine) -> Failure {
    let stderr = machine.streams.stderr_end();
    let message = printed_panic(&stderr).map(|(_, message)| message);
    Failure::Abort(message.or(stderr.lines().last()).unwrap_or_default().to_owned())
}

/// The location and message of the last panic that std printed.
fn printed_panic(stderr: &str) -> Option<(&str, &str)> {
    let (location, rest) = stderr.rsplit_once(" panicked at ")?.1.split_once(":\n")?;
    let trailers = ["\nnote: run with `RUST_BACKTRACE", "\nstack backtrace:"];
    let end = trailers.iter().filter_map(|trailer| rest.find(trailer)).min();
    Some((location, rest[..end.unwrap_or(rest.len())].trim_end_matches('\n')))
}

/// Applies what the test expects. `thread` is the one that ended the run.
fn judge(
    machine: &mut Machine,
    entry: &Entry,
    outcome: Outcome,
    refusal: Option<&Refusal>,
    thread: usize,
) -> Outcome {
    let sees_panics = machine.setting.features.panics;
    match (entry, outcome) {
        (_, Outcome::Fail(_)) if machine.memory_meter.refused => {
            Outcome::Limit(Limit::Memory(machine.setting.limits.memory))
        }
        (Entry::Direct { should_panic: ShouldPanic::No, .. }, outcome) => outcome,
        (Entry::Direct { .. }, Outcome::Fail(Failure::Abort(_))) if !sees_panics => {
            Outcome::Unsupported(Refusal::SilentPanic)
        }
        (Entry::Direct { .. }, Outcome::Pass) => Outcome::Fail(Failure::NoPanic),
        // Natively the test would see the panic when it joins, and might panic in turn as it should.
        (Entry::Direct { .. }, Outcome::Fail(Failure::Panic { .. })) if thread > 0 => {
            Outcome::Unsupported(Refusal::ThreadPanic)
        }
        (Entry::Direct { should_panic, .. }, Outcome::Fail(Failure::Panic { location, message })) => {
            let is_text = machine.panic.as_ref().is_none_or(|it| it.message.is_some() || !sees_panics);
            match (should_panic, refusal) {
                (ShouldPanic::With(expected), _) if !(is_text && message.contains(expected)) => {
                    Outcome::Fail(Failure::OtherPanic { location, message, expected: expected.clone() })
                }
                // The panic may be the refusal's, or one that the test would catch.
                (ShouldPanic::Yes, Some(refusal)) | (_, Some(refusal @ Refusal::CaughtPanic)) => {
                    Outcome::Unsupported(refusal.clone())
                }
                _ => Outcome::Pass,
            }
        }
        (Entry::Libtest, Outcome::Pass) => libtest_verdict(&mut machine.streams.stdout),
        (_, outcome) => outcome,
    }
}

/// Cuts output off at the last `mark`, and gives what followed that.
fn cut_at(output: &mut Vec<u8>, mark: &[u8]) -> Option<Vec<u8>> {
    let start = output.windows(mark.len()).rposition(|window| window == mark)?;
    Some(output.split_off(start).split_off(mark.len()))
}

/// libtest exits 0 for a test that it skipped. Its closing line is cut off, since it holds a time.
fn libtest_verdict(stdout: &mut Vec<u8>) -> Outcome {
    if cut_at(stdout, b"test result: ok. ").is_none_or(|counts| counts.starts_with(b"1 passed")) {
        Outcome::Pass
    } else {
        Outcome::Unsupported(Refusal::SkippedByLibtest)
    }
}
