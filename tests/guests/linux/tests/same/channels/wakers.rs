//! eventfd and timerfd.

use super::{add, control, count, counter, link, own, put, state, take, unread, wait};
use crate::common::{after, c, done};
use libc::{
    itimerspec, timespec, CLOCK_MONOTONIC, CLOCK_REALTIME, EFD_NONBLOCK, EFD_SEMAPHORE, TFD_NONBLOCK,
};
use std::fs::File;
use std::io::Seek;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::thread;
use std::time::{Duration, Instant};

#[test]
fn an_eventfd_counts() {
    let mut sum = counter(2, EFD_NONBLOCK);
    show!(add(&sum, 3), state(&sum), take(&sum, 7), count(&sum), count(&sum), state(&sum), put(&sum, 7));
    show!(
        add(&sum, u64::MAX),
        add(&sum, u64::MAX - 1),
        state(&sum),
        add(&sum, 1),
        add(&sum, 0),
        take(&sum, 99)
    );
    show!(link(&sum), sum.metadata().unwrap().mode(), control(&sum, libc::F_GETFL, 0), unread(&sum));
    show!(done(sum.stream_position()), done(sum.read_at(&mut [0; 8], 0)), c(unsafe { libc::eventfd(0, 2) }));
    let semaphore = counter(2, EFD_NONBLOCK | EFD_SEMAPHORE);
    show!([(); 3].map(|()| count(&semaphore)));
    let (fd, mut value) = (sum.as_raw_fd(), 0);
    unsafe {
        show!(
            c(libc::eventfd_read(fd, &mut value)),
            c(libc::eventfd_write(fd, 4)),
            c(libc::eventfd_read(fd, &mut value)),
            value
        )
    };
}

#[test]
fn an_eventfd_wakes_a_reader_and_a_writer() {
    let sum = counter(0, 0);
    thread::scope(|scope| {
        scope.spawn(|| [u64::MAX - 1, 5].map(|value| add(&sum, value).unwrap()));
        show!(count(&sum), count(&sum));
    });
}

fn millis(millis: i64) -> timespec {
    timespec { tv_sec: millis / 1_000, tv_nsec: millis % 1_000 * 1_000_000 }
}

/// Gives whether the timer was running, and the seconds of its interval.
fn set(timer: &File, flags: i32, it_value: timespec, interval: i64) -> Result<(bool, i64), String> {
    let new = itimerspec { it_interval: millis(interval), it_value };
    let mut old = new;
    c(unsafe { libc::timerfd_settime(timer.as_raw_fd(), flags, &new, &mut old) })?;
    Ok((old.it_value.tv_sec + old.it_value.tv_nsec > 0, old.it_interval.tv_sec))
}

#[test]
fn a_timerfd_expires_no_sooner_than_it_should() {
    let (timer, start) = (own(unsafe { libc::timerfd_create(CLOCK_MONOTONIC, 0) }), Instant::now());
    show!(set(&timer, 0, millis(10), 0), count(&timer), state(&timer), start.elapsed().as_millis() >= 10);
    show!(set(&timer, libc::TFD_TIMER_ABSTIME, after(CLOCK_MONOTONIC, 10), 5));
    thread::sleep(Duration::from_millis(40));
    assert!(count(&timer).unwrap() >= 6 && count(&timer).unwrap() >= 1);
}

#[test]
fn setting_a_timerfd_forgets_its_expiries() {
    let timer = own(unsafe { libc::timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK) });
    show!(
        count(&timer),
        link(&timer),
        set(&timer, libc::TFD_TIMER_ABSTIME, millis(1), 0),
        wait(&timer, libc::POLLIN, -1)
    );
    show!(take(&timer, 7), put(&timer, 8), set(&timer, 0, millis(900_000), 7_000), count(&timer));
    let mut now = itimerspec { it_interval: millis(0), it_value: millis(0) };
    show!(
        c(unsafe { libc::timerfd_gettime(timer.as_raw_fd(), &mut now) }),
        (800..=900).contains(&now.it_value.tv_sec)
    );
    show!(set(&timer, 0, millis(0), 0), set(&timer, 0, millis(0), 0), wait(&timer, libc::POLLIN, 1));
    show!(set(&timer, 4, millis(1), 0), set(&timer, 0, millis(-1), 0), set(&counter(0, 0), 0, millis(1), 0));
    show!(c(unsafe { libc::timerfd_create(libc::CLOCK_PROCESS_CPUTIME_ID, 0) }));
}
