//! Locks on whole files and on ranges.

use crate::common::{c, scratch};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

fn open() -> File {
    File::options().read(true).write(true).create(true).truncate(false).open("file").unwrap()
}

#[test]
fn a_lock_belongs_to_an_open_file() {
    let _scratch = scratch();
    let (first, second) = (open(), open());
    show!(
        first.try_lock_shared(),
        second.try_lock_shared(),
        second.try_lock(),
        first.unlock(),
        second.try_lock()
    );
    let copy = second.try_clone().unwrap();
    drop(second);
    assert!(first.try_lock_shared().is_err());
    drop(copy);
    show!(first.try_lock());
}

#[test]
fn a_thread_waits_for_a_lock() {
    let _scratch = scratch();
    let (first, is_released) = (open(), AtomicBool::new(false));
    first.lock().unwrap();
    thread::scope(|scope| {
        let waiter = scope.spawn(|| open().lock().map(|()| is_released.load(SeqCst)).unwrap());
        thread::yield_now();
        is_released.store(true, SeqCst);
        drop(first);
        assert!(waiter.join().unwrap());
    });
}

#[test]
fn ranges_conflict_between_open_files_but_not_within_a_process() {
    let _scratch = scratch();
    let (first, second) = (open(), open());
    let lock = |file: &File, command, l_start, l_len| {
        let mut range = libc::flock { l_type: libc::F_WRLCK as _, l_whence: 0, l_start, l_len, l_pid: 0 };
        c(unsafe { libc::fcntl(file.as_raw_fd(), command, &mut range) })
            .map(|_| (range.l_type, range.l_start, range.l_len))
    };
    show!(
        lock(&first, libc::F_OFD_SETLK, 0, 10),
        lock(&second, libc::F_OFD_SETLK, 10, 10),
        lock(&second, libc::F_OFD_GETLK, 5, 1)
    );
    assert!(lock(&second, libc::F_OFD_SETLK, 9, 1).is_err());
    show!(
        lock(&first, libc::F_SETLK, 50, 1),
        lock(&second, libc::F_SETLK, 50, 1),
        lock(&second, libc::F_GETLK, 50, 1)
    );
    show!(c(unsafe { libc::lockf(first.as_raw_fd(), libc::F_TLOCK, 1) }));
}
