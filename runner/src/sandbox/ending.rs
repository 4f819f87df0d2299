//! Turns the way in which a guest stopped into the outcome of its run.

use super::machine::{Machine, Stop};
use super::run::Traced;
use super::{Entry, Failure, HostError, Limit, Outcome, Run, Test, go};
use crate::guest::Guest;
use crate::guest::libtest::ShouldPanic;
use crate::world::factors::layout;
use wasmtime::{ThrownException, Trap, WasmBacktrace};

/// A stack pointer this near the end of the stack means that the next frame did not fit.
const LAST_FRAME: u32 = 1 << 16;

/// Without unwinding a panic ends all threads, where natively it ends one.
pub const WORKER_PANICS: &str =
    "a thread that it spawns panics, maybe on purpose, which needs unwinding; pass `--unwind`";

const PANIC_EXIT_CODE: i32 = 101;

/// What a standard library says where WASI lacks something, for the calls that have no hook.
const LACKS: &[(&str, &str)] = &[
    ("no filesystem on wasm", "it calls `temp_dir`, which needs function names and no LTO"),
    ("condvar wait not supported", "it waits for another thread"),
    ("not supported on this platform", "it asks for something that WASI lacks"),
    (
        "number of hardware threads is not known",
        "it asks for the CPU count, which optimised code cannot be given",
    ),
    ("kind: Unsupported", "it asks for something that WASI lacks"),
    ("not supported on wasm", "it asks for something that WASI lacks"),
    ("Not implemented on wasip1", "it asks for something that WASI lacks"),
    ("not implemented on wasip1", "it asks for something that WASI lacks"),
];

/// How a guest stopped.
pub struct End {
    pub machine: Box<Machine>,
    pub result: wasmtime::Result<()>,
    /// The main thread's, if it is the one that stopped.
    pub stack_pointer: Option<u32>,
    pub thread: usize,
    /// In a deadlock, the other threads, each with an error that has its backtrace.
    pub blocked: Vec<(usize, wasmtime::Error)>,
}

impl End {
    pub fn new(machine: Box<Machine>, result: wasmtime::Result<()>, stack_pointer: Option<u32>) -> End {
        End { machine, result, stack_pointer, thread: 0, blocked: Vec::new() }
    }
}

pub fn conclude(end: End, guest: &Guest, test: &Test) -> Result<Run, HostError> {
    let entry = &test.entry;
    let End { mut machine, result, stack_pointer, thread, blocked } = end;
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
    let company = &machine.company;
    let is_others = if is_deadlock {
        !company.has_begun
    } else {
        !machine.oracle.voice.is_heard && company.returned_ok.is_none()
    };
    let is_void = company.has_other && is_others;
    let outcome = match outcome {
        _ if is_void => Outcome::Unsupported("the other test of this world did not get through".to_owned()),
        // Natively the test would see the panic when it joins, and might panic in turn as it should.
        Outcome::Fail(Failure::Panic { .. })
            if thread > 0
                && matches!(entry, Entry::Direct { should_panic, .. } if *should_panic != ShouldPanic::No) =>
        {
            Outcome::Unsupported(WORKER_PANICS.to_owned())
        }
        Outcome::Fail(Failure::Panic { .. }) if !guest.hooked.unwinds && guest.would_catch(&stack) => {
            Outcome::Unsupported("it catches a panic, which needs unwinding; pass `--unwind`".to_owned())
        }
        outcome => judge(&mut machine, entry, outcome),
    };
    if matches!(outcome, Outcome::Limit(_)) {
        machine.streams.keep_ends();
    }
    let changes = machine.fs.changes();
    let unfinished: Vec<_> =
        machine.scheduler.others().map(|index| machine.scheduler.threads[index].voice.thread).collect();
    let Machine { scheduler, oracle, .. } = &mut *machine;
    if scheduler.has_spawned() {
        std::mem::take(&mut scheduler.sharing).report(oracle, unfinished.into_iter());
    }
    let (mut profile, consumed) = machine.oracle.finish();
    profile.count_at_least(layout::PLACE, machine.allocations);
    let traced = machine.traced.into_iter();
    let (observed, played) = machine.observer.finish();
    Ok(Run {
        observed,
        played,
        trail: machine.trail,
        exit_code: if outcome == Outcome::Pass { Some(0) } else { exit_code.filter(|code| *code != 0) },
        outcome,
        consumed,
        profile,
        stdout: machine.streams.stdout,
        stderr: machine.streams.stderr,
        changes,
        stack,
        lost_thread: machine.scheduler.work_since_panic.is_some(),
        blocked,
        spelled: machine.scheduler.spelled,
        footprint: machine.footprint,
        journal: machine.journal.finish(guest),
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

fn exited(machine: &Machine, code: i32) -> Outcome {
    match (code, machine.company.returned_ok) {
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
        (Some(stop @ Stop::Spawns), ..) => Outcome::Unsupported(stop.to_string()),
        (Some(Stop::Deadlock), ..) => Outcome::Fail(Failure::Deadlock),
        (Some(Stop::Trap(what)), ..) => Outcome::Fail(Failure::Trap(what.clone())),
        (_, Some(Trap::StackOverflow), _) => Outcome::Limit(Limit::Stack(limits.stack)),
        (_, Some(Trap::MemoryOutOfBounds), Some(top)) => {
            Outcome::Limit(Limit::LinkedStack { linked: top.into(), limit: limits.stack })
        }
        (_, Some(Trap::UnreachableCodeReached), _) if machine.setting.hooked.unwinds => {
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
        _ if !machine.setting.hooked.panics => printed_panic(&stderr),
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

/// Applies what the test expects, and takes back the blame where the sandbox is at fault.
fn judge(machine: &mut Machine, entry: &Entry, outcome: Outcome) -> Outcome {
    if let Outcome::Fail(failure) = &outcome {
        if machine.memory_meter.refused {
            return Outcome::Limit(Limit::Memory(machine.setting.limits.memory));
        }
        if let Some(lack) = lack(machine, failure) {
            return Outcome::Unsupported(lack);
        }
    }
    match (entry, outcome) {
        (Entry::Direct { should_panic: ShouldPanic::No, .. }, outcome) => outcome,
        (Entry::Direct { .. }, Outcome::Fail(Failure::Abort(_))) if !machine.setting.hooked.panics => {
            Outcome::Unsupported(
                "it should panic, and in this build a silent panic cannot be told from an abort".to_owned(),
            )
        }
        (Entry::Direct { .. }, Outcome::Pass) => Outcome::Fail(Failure::NoPanic),
        (Entry::Direct { should_panic, .. }, Outcome::Fail(Failure::Panic { location, message })) => {
            let is_text = machine
                .panic
                .as_ref()
                .is_none_or(|it| it.message.is_some() || !machine.setting.hooked.panics);
            match should_panic {
                ShouldPanic::With(expected) if !(is_text && message.contains(expected)) => {
                    Outcome::Fail(Failure::OtherPanic { location, message, expected: expected.clone() })
                }
                _ => Outcome::Pass,
            }
        }
        (Entry::Libtest, Outcome::Pass) => libtest_verdict(&mut machine.streams.stdout),
        (_, outcome) => outcome,
    }
}

fn lack(machine: &Machine, failure: &Failure) -> Option<String> {
    if let Some(capability) = machine.needs {
        return Some(capability.to_string());
    }
    let text = failure.to_string();
    if text == "unsupported" && failure.location().is_some_and(|it| it.contains("library/std/")) {
        return Some("it calls a function that std does not have on WASI".to_owned());
    }
    LACKS.iter().find(|(said, _)| text.contains(said)).map(|(_, lack)| (*lack).to_owned())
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
        Outcome::Unsupported("libtest skips it on WASI, and its descriptor is not recognised".to_owned())
    }
}
