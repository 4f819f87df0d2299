//! The messages for errors and signals.

use crate::common::text;
use std::io::Error;
use std::thread;

#[test]
fn of_errors() {
    (-1..=135).for_each(|number| println!("{}", Error::from_raw_os_error(number)));
    assert_eq!(unsafe { text(libc::strerror(libc::ENOENT)) }.unwrap(), "No such file or directory");
    let mut short = [1; 5];
    show!(unsafe { libc::strerror_r(libc::ENOENT, short.as_mut_ptr(), short.len()) }, short);
}

#[test]
fn of_signals() {
    (1..32).for_each(|signal| show!(unsafe { text(libc::strsignal(signal)) }));
    assert_eq!(unsafe { text(libc::strsignal(libc::SIGKILL)) }.unwrap(), "Killed");
}

#[test]
fn each_thread_has_an_errno() {
    let own = unsafe { libc::__errno_location() } as usize;
    assert_ne!(thread::spawn(|| unsafe { libc::__errno_location() } as usize).join().unwrap(), own);
}
