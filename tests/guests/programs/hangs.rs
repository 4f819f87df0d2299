//! Tests that never end in some worlds, and tests that only take long. A name starts with its verdict.

use std::env;
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

fn is_in_ci() -> bool {
    env::var_os("CI").is_some()
}

/// It counts, so the state of the program never comes back.
fn start_heartbeat() {
    static BEATS: AtomicU64 = AtomicU64::new(0);
    thread::spawn(|| loop {
        thread::sleep(Duration::from_millis(50));
        BEATS.fetch_add(1, SeqCst);
    });
}

#[test]
fn flaky_with_two_locks_beside_a_heartbeat() {
    start_heartbeat();
    let take_both = |first: &Mutex<()>, second: &Mutex<()>| {
        let _first = first.lock();
        let _second = second.lock(); // site: second
    };
    let (left, right) = (Mutex::new(()), Mutex::new(()));
    thread::scope(|scope| {
        scope.spawn(|| take_both(&left, &right));
        scope.spawn(|| take_both(&right, &left));
    });
}

#[test]
fn flaky_with_a_spin_that_nothing_ends() {
    let is_busy = AtomicBool::new(is_in_ci());
    while is_busy.load(SeqCst) {
        std::hint::spin_loop();
    }
}

#[test]
fn flaky_with_a_baseline_that_polls_for_ever() {
    let is_ready = is_in_ci();
    while !black_box(is_ready) {
        thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn steady_with_a_long_wait_in_some_worlds() {
    start_heartbeat();
    thread::sleep(Duration::from_secs(if is_in_ci() { 24 * 3_600 } else { 1 }));
}

#[test]
fn steady_with_much_to_compute_in_some_worlds() {
    let count = if is_in_ci() { 60_000_000_u64 } else { 10 };
    assert!((0..count).map(black_box).max() < Some(count));
}

#[test]
fn steady_with_an_hour_of_polling_in_some_worlds() {
    let end = std::time::Instant::now() + Duration::from_secs(if is_in_ci() { 3_600 } else { 0 });
    while std::time::Instant::now() < end {
        thread::sleep(Duration::from_millis(1));
    }
}

/// Time that leapt during the first loop would end the stall that makes it hang.
#[test]
fn flaky_with_a_spin_on_what_was_read_too_early() {
    static IS_READY: AtomicBool = AtomicBool::new(false);
    thread::spawn(|| {
        thread::sleep(Duration::from_secs(if is_in_ci() { 5 } else { 0 }));
        IS_READY.store(true, SeqCst);
    });
    (0..200_000).for_each(|turn| _ = black_box(turn));
    thread::sleep(Duration::from_secs(3));
    let was_ready = IS_READY.load(SeqCst);
    while !black_box(was_ready) {}
}

fn in_ci_or_one(count: u64) -> u64 {
    if is_in_ci() {
        count
    } else {
        1
    }
}

#[test]
fn steady_with_an_hour_of_counted_sleeps_in_some_worlds() {
    let count = in_ci_or_one(3_600_000);
    let mut slept = 0;
    for _ in 0..count {
        thread::sleep(Duration::from_millis(1));
        slept += 1;
    }
    assert_eq!(slept, count);
}

#[test]
fn steady_with_a_day_of_counted_seconds_beside_a_heartbeat() {
    start_heartbeat();
    let mut left = in_ci_or_one(24 * 3_600);
    while left != 0 {
        thread::sleep(Duration::from_secs(1));
        left -= 1;
    }
}

#[test]
fn steady_with_a_long_count_within_a_deadline() {
    let start = std::time::Instant::now();
    for _ in 0..in_ci_or_one(1_200_000) {
        thread::sleep(Duration::from_millis(1));
        assert!(start.elapsed() < Duration::from_secs(3_600));
    }
}

/// Its count ends nothing.
#[test]
fn flaky_with_a_poll_that_counts_its_turns_for_ever() {
    let mut turns = 0_u32;
    while is_in_ci() {
        thread::sleep(Duration::from_millis(10));
        turns += 1;
    }
    black_box(turns);
}

#[test]
fn steady_with_a_count_that_ends_at_one_value() {
    let mut turns = 0_u64;
    while is_in_ci() && turns != 1_000_003 {
        thread::sleep(Duration::from_millis(1));
        turns += 1;
    }
}

#[test]
fn steady_with_a_pause_for_each_of_many_items() {
    for item in &vec![0_u16; in_ci_or_one(1_000_000) as usize] {
        thread::sleep(Duration::from_millis(1));
        black_box(item);
    }
}

#[test]
fn flaky_with_a_wait_for_silence_beside_a_heartbeat() {
    let (sender, receiver) = std::sync::mpsc::channel();
    let is_beating = is_in_ci();
    thread::spawn(move || {
        while is_beating && sender.send(()).is_ok() {
            thread::sleep(Duration::from_secs(1));
        }
    });
    while receiver.recv_timeout(Duration::from_secs(2)).is_ok() {}
}

#[test]
fn steady_with_a_deadline_just_past_the_patience() {
    let end = std::time::Instant::now() + Duration::from_secs(if is_in_ci() { 500 } else { 0 });
    while std::time::Instant::now() < end {
        thread::sleep(Duration::from_millis(1));
    }
}
