//! The actions for signals, and each thread's mask. `delivery.rs` sends them.

use crate::common::{alone, c};
use libc::{SIGKILL, SIGUSR1, SIGUSR2, SIG_DFL, SIG_IGN};
use std::mem::zeroed;
use std::ptr::{null, null_mut};
use std::thread;

#[test]
fn actions_are_kept() {
    let _alone = alone();
    unsafe {
        let handler = |signal| {
            let mut action: libc::sigaction = zeroed();
            c(libc::sigaction(signal, null(), &mut action)).map(|_| action.sa_sigaction.min(SIG_IGN + 1))
        };
        // std has set the first two.
        show!([libc::SIGPIPE, libc::SIGSEGV, SIGUSR1, SIGKILL, 0, 65].map(handler));
        assert_eq!([libc::signal(SIGUSR1, SIG_IGN), libc::signal(SIGUSR1, SIG_DFL)], [SIG_DFL, SIG_IGN]);
        show!(libc::signal(SIGKILL, SIG_IGN) == libc::SIG_ERR, libc::SIGRTMIN(), libc::SIGRTMAX());
    }
}

fn blocked() -> [i32; 3] {
    unsafe {
        let mut set = zeroed();
        libc::pthread_sigmask(0, null(), &mut set);
        [SIGUSR1, SIGUSR2, SIGKILL].map(|signal| libc::sigismember(&set, signal))
    }
}

#[test]
fn a_new_thread_inherits_the_mask() {
    unsafe {
        let mut set = zeroed();
        show!(
            c(libc::sigemptyset(&mut set)),
            [SIGUSR2, SIGKILL, 0].map(|signal| c(libc::sigaddset(&mut set, signal)))
        );
        show!(
            libc::pthread_sigmask(9, &set, null_mut()),
            libc::pthread_sigmask(libc::SIG_SETMASK, &set, null_mut()),
            blocked()
        );
        assert_eq!(thread::spawn(blocked).join().unwrap(), [0, 1, 0]);
        show!(c(libc::sigprocmask(libc::SIG_UNBLOCK, &set, null_mut())), blocked());
    }
}
