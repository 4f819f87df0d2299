//! Waits for child processes.

use super::traps::{self, Blocked, SIGNALLED};
use crate::host::lacks;
use crate::shell::state::{PIPEFAIL, Shell};
use crate::system::{self, checked};
use crate::text;
use libc::{c_int, pid_t};
use std::ffi::CStr;

impl Shell {
    /// Notes the end of any one child, and gives whether there was one. So a job that has ended leaves no zombie for
    /// `kill -0` to find.
    pub fn reap(&mut self, flags: c_int) -> bool {
        let mut status = 0;
        let child =
            system::uninterrupted(|| checked(unsafe { libc::waitpid(-1, &mut status, flags) })).unwrap_or(0);
        self.ended.extend((child > 0).then_some((child, status)));
        child > 0
    }

    /// The exit code of a pipeline whose processes have all ended.
    pub fn status_of(&self, processes: &[pid_t]) -> i32 {
        let code = |status: &i32| match libc::WIFSIGNALED(*status) {
            true => SIGNALLED + libc::WTERMSIG(*status),
            false => libc::WEXITSTATUS(*status),
        };
        let mut codes = processes.iter().filter_map(|it| self.ended.get(it)).map(code);
        codes.rfind(|code| *code != 0 || !self.has_option(PIPEFAIL)).unwrap_or(0)
    }

    /// Names the signal that has killed a child, unless it is one of those that a user expects.
    pub fn announce_signal(&self, child: pid_t) {
        let signal =
            self.ended.get(&child).filter(|it| libc::WIFSIGNALED(**it)).map(|it| libc::WTERMSIG(*it));
        if let Some(signal) = signal.filter(|it| ![libc::SIGINT, libc::SIGPIPE].contains(it)) {
            let words = text::decode(unsafe { CStr::from_ptr(libc::strsignal(signal)) }.to_bytes());
            if !self.dialect.is_dash() && signal != libc::SIGTERM {
                lacks(format!("its own form of the message `{words}`"));
            }
            system::write_error(&words);
        }
    }

    /// Gives the exit code. Traps wait until then, and so does the end that `SIGINT` brings.
    pub fn wait_in_foreground(&mut self, processes: &[pid_t]) -> i32 {
        let _until_then = Blocked::new(&[libc::SIGINT]);
        while !processes.iter().all(|it| self.ended.contains_key(it)) && self.reap(0) {}
        processes.iter().for_each(|child| self.announce_signal(*child));
        let status = self.status_of(processes);
        if !self.dialect.is_dash() && status != SIGNALLED + libc::SIGINT {
            self.forget_interrupt();
        }
        self.ended.retain(|child, _| !processes.contains(child));
        status
    }

    /// For `wait`, which a signal with a trap ends early. It then gives that signal.
    pub fn wait_for_jobs(&mut self, processes: &[pid_t]) -> Result<(), c_int> {
        // No signal may slip in between the look at what has happened and the wait for more.
        let signals = Vec::from_iter(self.traps.keys().copied().filter(|it| *it > 0).chain([libc::SIGCHLD]));
        let blocked = Blocked::new(&signals);
        if self.traps.get(&libc::SIGCHLD).is_none_or(String::is_empty) {
            traps::wake_for(libc::SIGCHLD);
        }
        let waited = loop {
            while self.reap(libc::WNOHANG) {}
            match traps::first_pending() {
                _ if processes.iter().all(|it| self.ended.contains_key(it)) => break Ok(()),
                Some(signal) => break Err(signal),
                None => blocked.suspend(),
            }
        };
        self.install_trap(libc::SIGCHLD);
        waited
    }
}
