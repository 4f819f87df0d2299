//! Which thread takes a signal, and what that does to its wait. `tests/guests/linux` compares the rest with Linux.

use super::deliver::Interruption;
use super::masks::MaskChange;
use crate::error::{Errno, Error, Stop};
use crate::personality::Personality;
use crate::sched::wait::{ThreadId, Timeout, Wait, WaitReason};
use crate::signal::action::{Action, ActionFlags, Handler};
use crate::signal::number::{Signal, SignalSet};
use crate::signal::pending::Details;
use crate::system::System;
use crate::testing::boot_as;

const CALL: [u64; 7] = [1; 7];
const FOREVER: Wait = Wait { reason: WaitReason::Signal, timeout: Timeout::Never };

fn signal(number: i32) -> Signal {
    Signal::new(number).unwrap()
}

fn with_handler(signal: Signal, flags: ActionFlags) -> System {
    let mut system = boot_as(Personality::Linux);
    let action = Action { handler: Handler::Function(7), flags, ..Action::default() };
    system.context(0).set_signal_action(signal, action).unwrap();
    system
}

fn block(system: &mut System, thread: ThreadId, signal: Signal) {
    system.context(thread).change_signal_mask(MaskChange::Block(SignalSet::of(signal))).unwrap();
}

#[test]
fn a_signal_for_the_process_prefers_the_main_thread_and_moves_on_when_that_blocks_it() {
    let mut system = with_handler(signal(10), ActionFlags::empty());
    let other = system.spawn_thread(0, 0).unwrap();
    system.context(other).kill(0, Some(signal(10))).unwrap();
    let due = |system: &mut System| [0, other].map(|thread| system.context(thread).is_handler_due());
    assert_eq!(due(&mut system), [true, false]);
    block(&mut system, 0, signal(10));
    assert_eq!(due(&mut system), [false, true]);
}

#[test]
fn a_fatal_signal_ends_the_process_only_once_a_thread_does_not_block_it() {
    let mut system = boot_as(Personality::Linux);
    block(&mut system, 0, signal(15));
    let mut os = system.context(0);
    os.kill(0, Some(signal(15))).unwrap();
    assert!(os.check_killed().is_ok());
    os.change_signal_mask(MaskChange::Set(SignalSet::default())).unwrap();
    assert!(!os.is_handler_due());
    assert_eq!(os.check_killed().unwrap_err().to_string(), "it was killed by SIGTERM");
}

#[test]
fn a_handler_restarts_only_a_wait_without_a_timeout_that_has_moved_nothing() {
    let mut system = with_handler(signal(10), ActionFlags::RESTART);
    let mut os = system.context(0);
    os.kill(0, Some(signal(10))).unwrap();
    let timed = Wait { timeout: Timeout::After(5), ..FOREVER };
    let mut ends = |wait, can_restart, moved| {
        os.thread.transferred = moved;
        os.block_interruptibly(wait, CALL, can_restart).unwrap().unwrap()
    };
    assert_eq!(ends(FOREVER, true, 0), Interruption::Restarts);
    assert_eq!(ends(FOREVER, false, 0), Interruption::Fails { left: None });
    assert_eq!(ends(timed, true, 0), Interruption::Fails { left: Some(5) });
    assert_eq!(ends(FOREVER, true, 3), Interruption::Moved(3));
}

#[test]
fn a_handler_of_the_outer_thread_leaves_the_inline_ones_deadline_alone() {
    let mut system = with_handler(Signal::ALARM, ActionFlags::empty());
    let mut os = system.context(0);
    os.begin_inline_thread().unwrap();
    os.set_alarm(1_000_000, 0);
    let sleep = |timeout| Wait { reason: WaitReason::Sleep, timeout };
    assert_eq!(os.block_interruptibly(sleep(Timeout::After(5_000_000)), CALL, true).unwrap(), None);
    let deadline = os.wakeup().unwrap().timeout;
    assert_eq!(os.block_interruptibly(sleep(deadline), CALL, true).unwrap(), Some(Interruption::Restarts));
    os.end_call();

    let delivery = os.begin_handler().unwrap();
    assert!(delivery.after.is_for_outer && os.kernel.clock.elapsed() < 2_000_000);
    os.resume_call(CALL);
    assert!(os.wakeup().is_none(), "the handler's own calls are not the suspended one");
    os.end_handler(delivery.after);
    os.resume_call(CALL);
    assert_eq!(os.wakeup().unwrap().timeout, deadline);
}

#[test]
fn a_repeating_alarm_that_nobody_takes_does_not_hide_a_deadlock() {
    let mut system = boot_as(Personality::Linux);
    block(&mut system, 0, Signal::ALARM);
    let mut os = system.context(0);
    os.set_alarm(1_000, 1_000);
    assert!(matches!(os.block_interruptibly(FOREVER, CALL, false), Err(Stop::Deadlock)));
}

#[test]
fn a_repeating_alarm_that_a_thread_ignores_does_not_hide_a_deadlock() {
    let mut system = boot_as(Personality::Linux);
    system.context(0).begin_inline_thread().unwrap();
    let mut os = system.context(0);
    os.kernel.signals.threads[0].outer.mask = SignalSet::of(Signal::ALARM);
    os.set_signal_action(Signal::ALARM, Action { handler: Handler::Ignore, ..Action::default() }).unwrap();
    os.set_alarm(1_000, 1_000);
    let end = (0..10).find_map(|_| os.block_interruptibly(FOREVER, CALL, false).err());
    assert!(matches!(end, Some(Stop::Deadlock)));
}

#[test]
fn the_queue_of_real_time_signals_has_an_end() {
    let mut system = boot_as(Personality::Linux);
    block(&mut system, 0, signal(40));
    let mut os = system.context(0);
    let (id, details) = (os.process_id() as i32, Details { code: -1, ..Details::default() });
    let refused = (0..10_000).find_map(|_| os.queue_signal(id, Some(signal(40)), details).err());
    assert!(matches!(refused, Some(Error::Errno(Errno::Again))));
}
