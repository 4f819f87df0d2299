//! Tests with threads. A name starts with its verdict, and `blame:` comments mark a race's two sides.

use std::collections::HashSet;
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{mpsc, Arc, Condvar, Mutex};
use std::time::{Duration, Instant};
use std::{fs, panic, thread};

#[test]
fn flaky_by_a_lost_update() {
    let total = AtomicU32::new(0);
    let add = || {
        let before = total.load(SeqCst);
        total.store(before + 1, SeqCst); // blame: schedule
    };
    thread::scope(|scope| {
        scope.spawn(add);
        scope.spawn(add);
    });
    assert_eq!(total.into_inner(), 2);
}

#[test]
fn flaky_by_a_sleep_that_waits_for_a_thread() {
    static DONE: AtomicBool = AtomicBool::new(false);
    thread::spawn(|| DONE.store(true, SeqCst)); // blame: schedule
    thread::sleep(Duration::from_millis(150)); // blame: schedule
    assert!(DONE.load(SeqCst)); // blame: schedule
}

#[test]
fn flaky_by_an_assertion_in_a_worker() {
    static READY: AtomicBool = AtomicBool::new(false);
    let worker = thread::spawn(|| assert!(READY.load(SeqCst))); // blame: schedule
    READY.store(true, SeqCst); // blame: schedule
    worker.join().unwrap();
}

#[test]
fn flaky_by_hash_order_in_a_worker() {
    let first = || {
        black_box(HashSet::<u8>::new());
        let set: HashSet<u8> = (0..3).collect(); // blame: hash
        set.into_iter().next()
    };
    let other = thread::spawn(|| black_box(HashSet::<u8>::new()));
    assert_ne!(thread::spawn(first).join().unwrap(), Some(1));
    other.join().unwrap();
}

#[test]
fn flaky_by_a_wait_without_a_loop() {
    let (ready, changed) = (Mutex::new(false), Condvar::new());
    thread::scope(|scope| {
        let guard = ready.lock().unwrap();
        scope.spawn(|| {
            *ready.lock().unwrap() = true;
            changed.notify_one();
        });
        assert!(*changed.wait(guard).unwrap()); // blame: schedule
    });
}

#[test]
fn racy_on_a_file() {
    let claim = || !fs::exists("/tmp/claim").unwrap() && fs::write("/tmp/claim", "").is_ok();
    let other = thread::spawn(claim);
    assert_ne!(claim(), other.join().unwrap());
}

#[test]
fn steady_with_a_loop_that_has_no_atomic() {
    static mut STOP: bool = false;
    // SAFETY: a race on plain memory, on purpose. Only one thread runs at a time here.
    let worker = thread::spawn(|| while !unsafe { (&raw const STOP).read_volatile() } {});
    thread::sleep(Duration::from_micros(200));
    // SAFETY: as above.
    unsafe { (&raw mut STOP).write_volatile(true) };
    worker.join().unwrap();
}

#[test]
fn steady_with_a_spin_through_a_long_sleep() {
    static WOKE: AtomicBool = AtomicBool::new(false);
    let start = Instant::now();
    thread::spawn(|| {
        thread::sleep(Duration::from_secs(600));
        WOKE.store(true, SeqCst);
    });
    while !WOKE.load(SeqCst) {
        thread::yield_now();
    }
    assert!(start.elapsed() >= Duration::from_secs(600));
}

#[test]
fn steady_with_work_under_a_generous_timeout() {
    let (result, received) = mpsc::channel();
    thread::spawn(move || result.send((0..100_000_u64).map(black_box).sum::<u64>()));
    assert!(received.recv_timeout(Duration::from_millis(2_200)).is_ok());
}

#[test]
fn steady_with_loops_that_look_like_spins_under_a_watchdog() {
    static CANCEL: AtomicBool = AtomicBool::new(false);
    let (result, received) = mpsc::channel();
    thread::spawn(move || {
        (0..1_000).for_each(|_| thread::yield_now());
        result.send((0..30_000).take_while(|_| !CANCEL.load(SeqCst)).count())
    });
    assert_eq!(received.recv_timeout(Duration::from_secs(30)), Ok(30_000));
}

#[test]
fn steady_with_a_detached_worker_that_may_get_to_panic() {
    let count = Arc::new(AtomicU32::new(0));
    let shared = Arc::clone(&count);
    thread::spawn(move || panic!("on purpose, at {}", shared.load(SeqCst)));
    count.store(1, SeqCst);
}

#[test]
fn unsupported_with_a_joined_worker_that_panics_on_purpose() {
    assert!(thread::spawn(|| panic::panic_any(7)).join().is_err());
}

#[test]
fn limit_with_a_worker_that_allocates_without_end() {
    thread::spawn(|| (0..u64::MAX).for_each(|_| _ = black_box(vec![1_u8; 1 << 20]).leak())).join().unwrap();
}

#[test]
fn polled_flag_is_set_before_its_value() {
    static DONE: AtomicBool = AtomicBool::new(false);
    static VALUE: AtomicBool = AtomicBool::new(false);
    thread::spawn(|| {
        DONE.store(true, SeqCst);
        VALUE.store(true, SeqCst);
    });
    while !DONE.load(SeqCst) {
        thread::sleep(Duration::from_millis(1));
    }
    assert!(VALUE.load(SeqCst));
}
