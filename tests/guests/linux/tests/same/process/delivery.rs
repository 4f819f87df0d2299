//! Sending signals, and what they do to the thread that takes them.

use crate::common::{alone, c};
use libc::{
    c_int, c_void, siginfo_t, SA_NODEFER, SA_RESETHAND, SA_RESTART, SA_SIGINFO, SIGALRM, SIGUSR1, SIGUSR2,
};
use std::io::{self, Read, Write};
use std::mem::zeroed;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::os::unix::thread::JoinHandleExt;
use std::process::{Command, Stdio};
use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, AtomicUsize};
use std::sync::{Arc, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

/// What handlers have seen, in order.
static LOG: [AtomicI64; 16] = [const { AtomicI64::new(0) }; 16];
static LOGGED: AtomicUsize = AtomicUsize::new(0);

fn log(value: impl Into<i64>) {
    LOG[LOGGED.fetch_add(1, SeqCst) % LOG.len()].store(value.into(), SeqCst);
}

fn logged() -> Vec<i64> {
    LOG.iter().take(LOGGED.swap(0, SeqCst)).map(|value| value.swap(0, SeqCst)).collect()
}

extern "C" fn note(signal: c_int) {
    log(signal);
}

fn set_of(signals: &[c_int]) -> libc::sigset_t {
    let mut set = unsafe { zeroed() };
    signals.iter().for_each(|signal| assert_eq!(unsafe { libc::sigaddset(&mut set, *signal) }, 0));
    set
}

fn mask(how: c_int, signals: &[c_int]) {
    assert_eq!(unsafe { libc::pthread_sigmask(how, &set_of(signals), null_mut()) }, 0);
}

fn is_blocked(signal: c_int) -> bool {
    let mut set = set_of(&[]);
    unsafe { libc::pthread_sigmask(0, null(), &mut set) == 0 && libc::sigismember(&set, signal) == 1 }
}

fn raise(signal: c_int) {
    assert_eq!(unsafe { libc::raise(signal) }, 0);
}

/// Keeps other tests away, and puts the default actions back at its end.
struct Handlers(Vec<c_int>, #[allow(dead_code)] MutexGuard<'static, ()>);

impl Handlers {
    fn new() -> Handlers {
        let handlers = Handlers(Vec::new(), alone());
        logged();
        handlers
    }

    fn set(&mut self, signal: c_int, handler: *const (), flags: c_int) {
        let mut action: libc::sigaction = unsafe { zeroed() };
        (action.sa_sigaction, action.sa_flags) = (handler as usize, flags);
        assert_eq!(unsafe { libc::sigaction(signal, &action, null_mut()) }, 0);
        self.0.push(signal);
    }
}

impl Drop for Handlers {
    fn drop(&mut self) {
        self.0.iter().for_each(|signal| _ = unsafe { libc::signal(*signal, libc::SIG_DFL) });
    }
}

#[test]
fn a_handler_runs_before_raise_returns_and_is_told_who_sent_it() {
    extern "C" fn detailed(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
        let info = unsafe { &*info };
        let is_own = unsafe { info.si_pid() == libc::getpid() };
        _ = [signal, info.si_signo, info.si_code, is_own.into(), context.is_null().into()].map(log);
    }
    extern "C" fn plain() {
        log(1);
    }
    let mut handlers = Handlers::new();
    // No processor minds a handler that takes fewer arguments than it is given.
    for handler in [detailed as *const (), note as _, plain as _] {
        handlers.set(SIGUSR1, handler, SA_SIGINFO);
        raise(SIGUSR1);
        show!(logged());
    }
    raise(libc::SIGURG);
    unsafe { show!(c(libc::raise(65)), c(libc::kill(libc::getpid(), 0)), c(libc::kill(i32::MAX, 0))) };
}

#[test]
fn flags_say_whether_a_handler_nests_and_stays() {
    extern "C" fn again(signal: c_int) {
        log(is_blocked(signal));
        if LOGGED.load(SeqCst) == 1 {
            raise(signal);
        }
        log(9);
    }
    let mut handlers = Handlers::new();
    for flags in [0, SA_NODEFER] {
        handlers.set(SIGUSR1, again as _, flags);
        raise(SIGUSR1);
        show!(logged(), is_blocked(SIGUSR1));
    }
    handlers.set(SIGUSR1, note as _, SA_RESETHAND);
    raise(SIGUSR1);
    show!(logged(), unsafe { libc::signal(SIGUSR1, libc::SIG_DFL) });
}

#[test]
fn blocked_signals_wait_and_only_real_time_ones_queue() {
    let (mut handlers, signals) = (Handlers::new(), [libc::SIGRTMIN(), SIGUSR2, SIGUSR1]);
    signals.iter().for_each(|signal| handlers.set(*signal, note as _, 0));
    mask(libc::SIG_BLOCK, &signals);
    [signals, signals].concat().into_iter().for_each(raise);
    let mut pending = set_of(&[]);
    unsafe {
        show!(c(libc::sigpending(&mut pending)), [SIGUSR1, SIGALRM].map(|it| libc::sigismember(&pending, it)))
    };
    mask(libc::SIG_UNBLOCK, &signals);
    show!(logged());

    mask(libc::SIG_BLOCK, &[SIGUSR1]);
    raise(SIGUSR1);
    handlers.set(SIGUSR1, libc::SIG_IGN as _, 0);
    handlers.set(SIGUSR1, note as _, 0);
    mask(libc::SIG_UNBLOCK, &[SIGUSR1]);
    assert_eq!(logged(), [], "to ignore a signal is to discard it");
}

#[test]
fn a_signal_can_be_taken_without_a_handler() {
    let (set, mut number, mut info) = (set_of(&[SIGUSR1, SIGUSR2]), 0, unsafe { zeroed::<siginfo_t>() });
    let (_handlers, soon) = (Handlers::new(), libc::timespec { tv_sec: 0, tv_nsec: 1_000_000 });
    mask(libc::SIG_BLOCK, &[SIGUSR1, SIGUSR2]);
    unsafe {
        _ = [SIGUSR2, SIGUSR1].map(raise);
        show!(libc::sigwait(&set, &mut number), number, c(libc::sigwaitinfo(&set, &mut info)), info.si_code);
        show!(c(libc::sigtimedwait(&set, &mut info, &soon)));

        let fd = libc::signalfd(-1, &set, libc::SFD_NONBLOCK | libc::SFD_CLOEXEC);
        let mut records = [zeroed::<libc::signalfd_siginfo>(); 3];
        let mut read = |len| c(libc::read(fd, records.as_mut_ptr().cast(), len));
        let is_ready = || libc::poll(&mut libc::pollfd { fd, events: libc::POLLIN, revents: 0 }, 1, 0);
        show!(is_ready(), read(128));
        _ = [SIGUSR2, SIGUSR1].map(raise);
        show!(is_ready(), read(127), read(384), c(libc::signalfd(1, &set, 0)), libc::close(fd));
        show!(records.map(|it| (it.ssi_signo, it.ssi_code, it.ssi_pid == std::process::id())));
    }
    let waiter = thread::spawn(move || unsafe { libc::sigwaitinfo(&set, null_mut()) });
    assert_eq!(unsafe { libc::pthread_kill(waiter.as_pthread_t() as _, SIGUSR2) }, 0);
    assert_eq!(waiter.join().unwrap(), SIGUSR2);
}

#[test]
fn a_call_with_a_mask_of_its_own_lets_a_signal_in() {
    let (mut handlers, none) = (Handlers::new(), set_of(&[]));
    handlers.set(SIGUSR1, note as _, SA_RESTART);
    mask(libc::SIG_BLOCK, &[SIGUSR1]);
    raise(SIGUSR1);
    show!(c(unsafe { libc::sigsuspend(&none) }), logged(), is_blocked(SIGUSR1));
    for tv_sec in [0, 100] {
        raise(SIGUSR1);
        let timeout = libc::timespec { tv_sec, tv_nsec: 0 };
        show!(c(unsafe { libc::ppoll(null_mut(), 0, &timeout, &none) }), logged(), is_blocked(SIGUSR1));
    }
}

/// Makes `call` in a thread, which gets `SIGUSR1` until it returns or has run three handlers. Then `release` must end it.
fn interrupted<T: Send + 'static>(call: impl FnOnce() -> T + Send + 'static, release: impl FnOnce()) -> T {
    let has_begun = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&has_begun);
    let thread = thread::spawn(move || (flag.store(true, SeqCst), call()).1);
    logged();
    while !thread.is_finished() && LOGGED.load(SeqCst) < 3 {
        thread::sleep(Duration::from_millis(5));
        if has_begun.load(SeqCst) {
            unsafe { libc::pthread_kill(thread.as_pthread_t() as _, SIGUSR1) };
        }
    }
    release();
    thread.join().unwrap()
}

#[test]
fn slow_a_handler_cuts_a_wait_short_unless_that_restarts() {
    static WORD: AtomicI32 = AtomicI32::new(0);
    let mut handlers = Handlers::new();
    for flags in [0, SA_RESTART] {
        handlers.set(SIGUSR1, note as _, flags);
        let sleep = || {
            let mut time = libc::timespec { tv_sec: 100, tv_nsec: 0 };
            (c(unsafe { libc::nanosleep(&raw const time, &raw mut time) }), (90..100).contains(&time.tv_sec))
        };
        show!(interrupted(sleep, || ()), interrupted(|| c(unsafe { libc::pause() }), || ()));
        show!(interrupted(|| c(unsafe { libc::poll(null_mut(), 0, -1) }), || ()));

        let futex = |operation: c_int, value: c_int| {
            c(unsafe { libc::syscall(libc::SYS_futex, WORD.as_ptr(), operation, value, 0_usize) })
        };
        show!(interrupted(
            move || futex(libc::FUTEX_WAIT, 0),
            || {
                thread::sleep(Duration::from_millis(50));
                futex(libc::FUTEX_WAKE, 1).unwrap();
            }
        ));
    }
}

#[test]
fn a_handler_reaches_a_thread_that_only_spins() {
    static PLAIN: AtomicBool = AtomicBool::new(false);
    extern "C" fn set(_: c_int) {
        PLAIN.store(true, SeqCst);
    }
    let mut handlers = Handlers::new();
    handlers.set(SIGUSR1, set as _, 0);
    let is_set: [fn() -> bool; 2] = [|| PLAIN.load(SeqCst), || unsafe { PLAIN.as_ptr().read_volatile() }];
    for is_set in is_set {
        PLAIN.store(false, SeqCst);
        let spinner = thread::spawn(move || while !is_set() {});
        thread::yield_now();
        assert_eq!(unsafe { libc::pthread_kill(spinner.as_pthread_t() as _, SIGUSR1) }, 0);
        spinner.join().unwrap();
    }
}

fn set_timer(micros: i64, interval: i64) {
    let time = |tv_usec| libc::timeval { tv_sec: 0, tv_usec };
    let timer = libc::itimerval { it_value: time(micros), it_interval: time(interval) };
    assert_eq!(unsafe { libc::syscall(libc::SYS_setitimer, libc::ITIMER_REAL, &timer, 0_usize) }, 0);
}

extern "C" fn whose(_: c_int) {
    log(unsafe { libc::gettid() == libc::getpid() });
}

#[test]
fn a_signal_for_the_process_leaves_the_tests_read_alone() {
    let mut handlers = Handlers::new();
    handlers.set(SIGUSR1, whose as _, 0);
    let (mut reader, mut writer) = io::pipe().unwrap();
    let sender = thread::spawn(move || {
        thread::sleep(Duration::from_millis(1));
        assert_eq!(unsafe { libc::kill(libc::getpid(), SIGUSR1) }, 0);
        while LOGGED.load(SeqCst) == 0 {
            thread::yield_now();
        }
        writer.write_all(b"x").unwrap();
    });
    assert_eq!(reader.read(&mut [0]).unwrap(), 1);
    sender.join().unwrap();
    // The handler counts before it stores.
    while LOG[0].load(SeqCst) != 1 {
        thread::yield_now();
    }
}

#[test]
fn slow_the_main_thread_takes_an_alarm_and_the_tests_sleep_goes_on() {
    let mut handlers = Handlers::new();
    handlers.set(SIGALRM, whose as _, 0);
    unsafe { show!(libc::alarm(100), libc::alarm(0), libc::alarm(0)) };

    let start = Instant::now();
    set_timer(1_000, 0);
    show!(c(unsafe { libc::usleep(100_000) }), start.elapsed() >= Duration::from_millis(100));
    assert_eq!(logged(), [1]);

    set_timer(1_000, 1_000);
    while LOGGED.load(SeqCst) < 3 {}
    set_timer(0, 0);
    // The last one may still be on its way to the main thread.
    handlers.set(SIGALRM, libc::SIG_IGN as _, 0);
}

fn child(task: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_child"));
    command.arg(task).stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

#[test]
fn a_signal_ends_a_child_whatever_that_is_doing() {
    // Not `SIGINT`, which a shell's background job ignores and passes on so.
    for (task, signal) in [("cat", libc::SIGTERM), ("sleep", libc::SIGALRM), ("spin", libc::SIGKILL)] {
        let mut child = child(task).process_group(0).spawn().unwrap();
        thread::sleep(Duration::from_millis(1));
        show!(c(unsafe { libc::killpg(child.id() as i32, signal) }), child.wait().unwrap().signal());
    }
    let output = child("last words").output().unwrap();
    show!(output.stdout, output.status.signal());
}

#[test]
fn a_child_stops_and_goes_on() {
    let mut child = child("cat").spawn().unwrap();
    let (id, mut status) = (child.id() as i32, 0);
    for (signal, flag) in [
        (libc::SIGSTOP, libc::WUNTRACED),
        (libc::SIGCONT, libc::WCONTINUED),
        (libc::SIGSTOP, libc::WUNTRACED),
    ] {
        unsafe { show!(c(libc::kill(id, signal)), libc::waitpid(id, &mut status, flag) == id, status) };
    }
    // Only `SIGKILL` ends a process that is stopped.
    unsafe { libc::kill(id, libc::SIGTERM) };
    thread::sleep(Duration::from_millis(5));
    assert!(child.try_wait().unwrap().is_none());
    unsafe { libc::kill(id, libc::SIGCONT) };
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
}

#[test]
fn a_write_that_nobody_reads_raises_a_signal() {
    let mut yes = child("yes").spawn().unwrap();
    drop(yes.stdout.take());
    show!(yes.wait().unwrap().signal());

    // Only this thread's signal is wanted, so the action stays as std has set it.
    mask(libc::SIG_BLOCK, &[libc::SIGPIPE]);
    let (reader, mut writer) = io::pipe().unwrap();
    drop(reader);
    // Another test's child may hold the other end for a moment.
    while writer.write(b"x").is_ok() {}
    show!(c(unsafe { libc::sigwaitinfo(&set_of(&[libc::SIGPIPE]), null_mut()) }));
}

#[test]
fn a_child_inherits_what_is_ignored_and_no_handler() {
    let mut handlers = Handlers::new();
    handlers.set(libc::SIGHUP, libc::SIG_DFL as _, 0);
    handlers.set(SIGUSR1, note as _, 0);
    handlers.set(SIGUSR2, libc::SIG_IGN as _, 0);
    mask(libc::SIG_BLOCK, &[SIGUSR1]);
    show!(String::from_utf8(child("signals").output().unwrap().stdout));
}

#[test]
fn slow_a_parent_is_told_of_its_childs_end() {
    extern "C" fn told(_: c_int, info: *mut siginfo_t, _: *mut c_void) {
        unsafe { _ = [(*info).si_code, (*info).si_status()].map(log) };
    }
    let (mut handlers, none) = (Handlers::new(), set_of(&[]));
    handlers.set(libc::SIGCHLD, told as _, SA_SIGINFO | libc::SA_NOCLDWAIT);
    for _ in 0..2 {
        let mut child = child("cat").spawn().unwrap();
        let input = child.stdin.take();
        let closer = thread::spawn(|| (thread::sleep(Duration::from_millis(100)), drop(input)));
        // The thread that has started the child is the one that is interrupted.
        let timeout = libc::timespec { tv_sec: 0, tv_nsec: 500_000_000 };
        show!(c(unsafe { libc::ppoll(null_mut(), 0, &timeout, &none) }), logged(), child.wait().is_err());
        closer.join().unwrap();
        handlers.set(libc::SIGCHLD, libc::SIG_IGN as _, 0);
    }
}
