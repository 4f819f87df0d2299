//! Futexes, through the bare system call.

use crate::common::{after, c, BAD};
use libc::{
    c_int, timespec, FUTEX_CMP_REQUEUE, FUTEX_WAIT, FUTEX_WAIT_BITSET, FUTEX_WAKE, FUTEX_WAKE_BITSET,
};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{ptr, thread};

fn futex(
    word: *const u32,
    operation: c_int,
    value: u32,
    time: Option<timespec>,
    mask: u32,
) -> Result<i64, String> {
    let time = time.as_ref().map_or(ptr::null(), ptr::from_ref);
    c(unsafe {
        libc::syscall(libc::SYS_futex, word, operation | libc::FUTEX_PRIVATE_FLAG, value, time, word, mask)
    })
}

#[test]
fn errors() {
    let word: *const u32 = &1;
    assert_eq!(futex(word, FUTEX_WAKE, 1, None, 0), Ok(0));
    show!(
        futex(word, FUTEX_WAIT, 0, None, 0),
        futex(word, FUTEX_WAIT_BITSET, 1, None, 0),
        futex(word, FUTEX_CMP_REQUEUE, 1, None, 0)
    );
    show!(
        futex(word.wrapping_byte_add(1), FUTEX_WAKE, 1, None, 0),
        futex(BAD.cast(), FUTEX_WAIT, 0, None, 0)
    );
    show!(futex(word, FUTEX_WAIT, 1, Some(timespec { tv_sec: 0, tv_nsec: -1 }), 0));
}

#[test]
fn timeouts_and_deadlines() {
    let (word, start): (*const u32, _) = (&1, Instant::now());
    show!(futex(word, FUTEX_WAIT, 1, Some(timespec { tv_sec: 0, tv_nsec: 5_000_000 }), 0));
    show!(futex(word, FUTEX_WAIT_BITSET, 1, Some(after(libc::CLOCK_MONOTONIC, 5)), 1));
    assert!(start.elapsed() >= Duration::from_millis(10));
    show!(futex(
        word,
        FUTEX_WAIT_BITSET | libc::FUTEX_CLOCK_REALTIME,
        1,
        Some(after(libc::CLOCK_REALTIME, 5)),
        1
    ));
    show!(futex(word, FUTEX_WAIT_BITSET, 1, Some(timespec { tv_sec: 0, tv_nsec: 0 }), 1));
}

#[test]
fn a_mask_wakes_the_waiter_that_has_it() {
    let (word, is_done) = (AtomicU32::new(0), [const { AtomicU32::new(0) }; 2]);
    let (word, is_done) = (&word, &is_done);
    thread::scope(|scope| {
        let waiters = [0, 1].map(|index| {
            scope.spawn(move || loop {
                let seen = word.load(SeqCst);
                if is_done[index].load(SeqCst) == 1 {
                    return;
                }
                _ = futex(word.as_ptr(), FUTEX_WAIT_BITSET, seen, None, 1 << index);
            })
        });
        for (index, waiter) in waiters.into_iter().enumerate().rev() {
            thread::sleep(Duration::from_millis(1));
            is_done[index].store(1, SeqCst);
            word.fetch_add(1, SeqCst);
            assert!(futex(word.as_ptr(), FUTEX_WAKE_BITSET, 1, None, 1 << index).unwrap() <= 1);
            waiter.join().unwrap();
        }
    });
}
