//! Clocks and sleeps.

use crate::common::{after, c, BAD};
use libc::{timespec, CLOCK_MONOTONIC};
use std::mem::zeroed;
use std::ptr::null_mut;
use std::sync::mpsc::channel;
use std::thread;
use std::time::{Duration, Instant};

#[test]
fn each_clock_can_be_read() {
    unsafe {
        for clock in [0, 1, 2, 3, 4, 5, 6, 7, 11, 99] {
            show!((
                clock,
                c(libc::clock_gettime(clock, &mut zeroed())),
                c(libc::clock_getres(clock, &mut zeroed()))
            ));
        }
        show!(
            c(libc::syscall(libc::SYS_clock_gettime, CLOCK_MONOTONIC, BAD)),
            c(libc::clock_getres(CLOCK_MONOTONIC, null_mut()))
        );
        let mut day: libc::timeval = zeroed();
        libc::gettimeofday(&mut day, null_mut());
        assert!(day.tv_usec < 1_000_000 && (libc::time(null_mut()) - day.tv_sec).abs() < 3_600);
    }
}

#[test]
fn sleeps_are_never_short() {
    let (start, length) = (Instant::now(), Duration::from_millis(3));
    thread::sleep(length);
    let (_sender, receiver) = channel::<()>();
    show!(receiver.recv_timeout(length));
    unsafe {
        show!(libc::clock_nanosleep(
            CLOCK_MONOTONIC,
            libc::TIMER_ABSTIME,
            &after(CLOCK_MONOTONIC, 3),
            null_mut()
        ));
        show!(
            c(libc::nanosleep(&timespec { tv_sec: 0, tv_nsec: 3_000_000 }, null_mut())),
            c(libc::usleep(3_000))
        );
        assert!(start.elapsed() >= 5 * length);
        for (tv_sec, tv_nsec) in [(0, 0), (-1, 0), (0, 1_000_000_000)] {
            show!(c(libc::nanosleep(&timespec { tv_sec, tv_nsec }, null_mut())));
        }
        show!(
            libc::clock_nanosleep(99, 0, &zeroed(), null_mut()),
            c(libc::nanosleep(BAD.cast(), null_mut()))
        );
    }
}

#[test]
fn a_sleep_takes_no_processor_time() {
    let used = || after(libc::CLOCK_THREAD_CPUTIME_ID, 0);
    let before = used();
    thread::sleep(Duration::from_millis(300));
    let later = used();
    assert!((later.tv_sec - before.tv_sec) * 1_000_000_000 + later.tv_nsec - before.tv_nsec < 200_000_000);
}
