//! What real machines do, and what none does. A name starts with its verdict.

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

thread_local!(static START: (Instant, thread::Thread) = (Instant::now(), thread::current()));

#[test]
fn stable_since_a_sleep_overshoots() {
    for length in [Duration::from_micros(1), Duration::from_millis(4), Duration::from_secs(1)] {
        let start = Instant::now();
        thread::sleep(length);
        assert!(start.elapsed() > length);
    }
}

#[test]
fn stable_since_a_join_takes_time() {
    let start = Instant::now();
    thread::spawn(|| ()).join().unwrap();
    assert!(Instant::now() > start);
}

#[test]
fn stable_since_a_file_takes_time() {
    let start = Instant::now();
    std::fs::write("/tmp/file", "text").unwrap();
    assert!(Instant::now() > start);
}

#[test]
fn stable_since_work_takes_time() {
    let start = Instant::now();
    (0..20_000).for_each(|turn| _ = black_box(turn));
    assert!(Instant::now() > start);
}

#[test]
fn stable_since_an_instant_is_fine_grained() {
    let start = Instant::now();
    assert!((0..20).any(|_| Instant::now() > start));
}

#[test]
fn stable_with_a_clock_in_a_thread_local() {
    let start = START.with(|start| start.0);
    thread::sleep(Duration::from_millis(5));
    assert!((5..3_600_000).contains(&start.elapsed().as_millis()));
}

#[test]
fn stable_since_a_finite_spin_meets_its_timeout() {
    let (done, waited) = std::sync::mpsc::channel();
    thread::spawn(move || {
        (0..55_000).for_each(|_| thread::yield_now());
        done.send(())
    });
    waited.recv_timeout(Duration::from_secs(30)).unwrap();
}

#[test]
fn stable_on_a_small_stack() {
    let kept = vec![7_u8; 4_096];
    let small = thread::Builder::new().stack_size(1_024);
    small.spawn(|| _ = black_box([1_u8; 6_000])).unwrap().join().unwrap();
    assert!(kept.iter().all(|byte| *byte == 7));
}

#[test]
fn flaky_since_two_instants_can_be_equal() {
    assert_ne!(Instant::now(), Instant::now());
}

#[test]
fn flaky_since_the_wall_clock_is_coarse() {
    let start = SystemTime::now();
    std::fs::write("/tmp/file", "text").unwrap();
    assert!(SystemTime::now() > start);
}

#[test]
fn flaky_since_an_instant_counts_from_any_start() {
    assert!(format!("{:?}", Instant::now()).contains("86400000"));
}
