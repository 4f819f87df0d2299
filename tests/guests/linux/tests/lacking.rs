//! Tests of what the sandbox lacks. All pass on Linux. Under ndwasm each is `unsupported` for its own reason, but the last.

use std::process::Command;

#[test]
fn calls_a_missing_function() {
    assert_eq!(unsafe { libc::getloadavg([0.0].as_mut_ptr(), 1) }, 1);
}

#[test]
fn makes_a_missing_system_call() {
    // This argument only asks.
    assert!(unsafe { libc::syscall(libc::SYS_personality, u32::MAX) } >= 0);
}

#[test]
fn starts_a_process() {
    assert!(Command::new("git").status().unwrap().success());
}

#[test]
fn opens_a_netlink_socket() {
    assert!(unsafe { libc::socket(libc::AF_NETLINK, libc::SOCK_RAW, libc::NETLINK_ROUTE) } >= 0);
}

#[test]
fn sets_a_timer_on_processor_time() {
    let mut timer = unsafe { std::mem::zeroed::<libc::itimerval>() };
    assert_eq!(unsafe { libc::syscall(libc::SYS_getitimer, libc::ITIMER_PROF, &raw mut timer) }, 0);
}

#[test]
fn loads_a_library() {
    assert!(!unsafe { libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_NOW) }.is_null());
}

#[test]
fn needs_none_of_that() {
    assert_eq!(unsafe { libc::atoi(c"7".as_ptr()) }, 7);
}
