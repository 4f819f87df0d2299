//! The ids of the process, its threads and its user.

use crate::common::{as_ordinary_user, c};
use std::{process, ptr, thread};

#[test]
fn each_thread_has_an_id_that_is_not_that_of_the_process() {
    let id = || unsafe {
        assert_eq!(libc::syscall(libc::SYS_gettid), libc::gettid().into());
        libc::gettid() as u32
    };
    let (own, other) = (id(), thread::spawn(id).join().unwrap());
    assert!(own != other && ![own, other, std::os::unix::process::parent_id()].contains(&process::id()));
}

#[test]
fn the_process_exists_and_has_no_children() {
    unsafe {
        assert_eq!(c(libc::kill(libc::getpid(), 0)), Ok(0));
        show!(
            c(libc::kill(i32::MAX, 0)),
            c(libc::getpgid(i32::MAX)),
            c(libc::waitpid(-1, ptr::null_mut(), libc::WNOHANG))
        );
    }
}

#[test]
fn an_ordinary_user_stays_one() {
    as_ordinary_user();
    unsafe {
        let (mut real, mut effective, mut saved) = (0, 0, 0);
        assert_eq!(libc::getresuid(&mut real, &mut effective, &mut saved), 0);
        assert!(real != 0 && [effective, saved, libc::getuid(), libc::geteuid()] == [real; 4]);
        // glibc's own functions would try this on every thread, and the others may still be root.
        show!(
            c(libc::syscall(libc::SYS_setuid, 0)),
            c(libc::syscall(libc::SYS_setgid, 0)),
            c(libc::syscall(libc::SYS_setuid, real))
        );
    }
}
