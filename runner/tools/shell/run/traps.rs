//! Signals and their traps. A handler only notes its signal, and the action runs between two commands.

use super::position::Position;
use crate::host::lacks;
use crate::shell::state::{Flow, Jump, Shell};
use crate::shell::syntax::input::Input;
use libc::{c_int, sighandler_t, sigset_t};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU64, Ordering};

/// The number of the trap for the shell's own end.
pub const EXIT: c_int = 0;
/// The exit code for a signal is its number more than this.
pub const SIGNALLED: i32 = 128;

/// The signals that end a shell and that programs send. bash runs its trap for the exit first.
const FATAL: [c_int; 6] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGUSR1, libc::SIGUSR2, libc::SIGPIPE, libc::SIGTERM];

/// One bit for each signal whose action is due.
static PENDING: AtomicU64 = AtomicU64::new(0);

extern "C" fn note(signal: c_int) {
    PENDING.fetch_or(1 << signal, Ordering::Relaxed);
}

extern "C" fn do_nothing(_: c_int) {}

extern "C" fn refuse(_: c_int) {
    lacks("a trap for the exit when a signal ends the shell");
}

/// It has no `SA_RESTART`, so that a signal ends a `read`.
fn set_action(signal: c_int, handler: sighandler_t) {
    let action = libc::sigaction { sa_sigaction: handler, ..unsafe { std::mem::zeroed() } };
    unsafe { libc::sigaction(signal, &action, null_mut()) };
}

fn handle(signal: c_int, handler: extern "C" fn(c_int)) {
    set_action(signal, handler as sighandler_t);
}

/// Has a signal end [`Blocked::suspend`], and do nothing else.
pub fn wake_for(signal: c_int) {
    handle(signal, do_nothing);
}

fn is_ignored(signal: c_int) -> bool {
    let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
    unsafe { libc::sigaction(signal, null(), &mut action) };
    action.sa_sigaction == libc::SIG_IGN
}

pub fn first_pending() -> Option<c_int> {
    PENDING
        .load(Ordering::Relaxed)
        .try_into()
        .ok()
        .map(|bits: std::num::NonZeroU64| bits.trailing_zeros() as c_int)
}

/// Holds signals back until it is dropped. It has the mask from before.
pub struct Blocked(sigset_t);

impl Blocked {
    pub fn new(signals: &[c_int]) -> Blocked {
        unsafe {
            let [mut set, mut before]: [sigset_t; 2] = std::mem::zeroed();
            signals.iter().for_each(|signal| _ = libc::sigaddset(&mut set, *signal));
            libc::sigprocmask(libc::SIG_BLOCK, &set, &mut before);
            Blocked(before)
        }
    }

    /// Lets them through until a handler has run, even a `SIGCHLD` that the shell's parent had blocked.
    pub fn suspend(&self) {
        let mut mask = self.0;
        unsafe {
            libc::sigdelset(&mut mask, libc::SIGCHLD);
            libc::sigsuspend(&mask);
        }
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        unsafe { libc::sigprocmask(libc::SIG_SETMASK, &self.0, null_mut()) };
    }
}

impl Shell {
    /// Whether it has an action to run, which needs the shell to stay.
    pub fn has_traps(&self) -> bool {
        self.traps.values().any(|action| !action.is_empty())
    }

    /// `None` gives the signal its default action back. One that was ignored when the shell started stays so.
    pub fn set_trap(&mut self, signal: c_int, action: Option<&str>) {
        if signal != EXIT && !self.traps.contains_key(&signal) && is_ignored(signal) {
            return;
        }
        match action {
            Some(action) => self.traps.insert(signal, action.to_owned()),
            None => self.traps.remove(&signal),
        };
        if signal != EXIT {
            self.install_trap(signal);
        } else if !self.dialect.is_dash() {
            FATAL.into_iter().filter(|it| !is_ignored(*it)).for_each(|signal| self.install_trap(signal));
        }
    }

    pub fn install_trap(&self, signal: c_int) {
        match self.traps.get(&signal).map(String::as_str) {
            // A shell that ignored it could not wait for its children.
            Some("") if signal != libc::SIGCHLD => set_action(signal, libc::SIG_IGN),
            Some(action) if !action.is_empty() => handle(signal, note),
            _ if !self.dialect.is_dash() && self.traps.contains_key(&EXIT) && FATAL.contains(&signal) => {
                handle(signal, refuse)
            }
            _ => set_action(signal, libc::SIG_DFL),
        }
    }

    /// Runs the actions that are due.
    pub fn run_traps(&mut self) -> Flow {
        while let Some(signal) = first_pending() {
            PENDING.fetch_and(!(1 << signal), Ordering::Relaxed);
            self.traps.get(&signal).cloned().map(|action| self.run_action(&action)).transpose()?;
        }
        Ok(())
    }

    /// It leaves the exit code as it was, unless it ends the shell.
    fn run_action(&mut self, action: &str) -> Flow {
        let status = self.status;
        let outer = (self.status_before_trap.replace(status), std::mem::take(&mut self.is_tested));
        let flow = self.run_script(Input::of_text(action), Position::Inner);
        (self.status_before_trap, self.is_tested) = outer;
        if !matches!(flow, Err(Jump::Exit | Jump::Error | Jump::Return)) {
            self.status = status;
        }
        flow
    }

    /// dash undoes the redirections that it is in before it runs its trap for the exit, and bash does not.
    pub fn begin_exit(&mut self) -> Jump {
        if self.dialect.is_dash() { Jump::Exit } else { self.exit() }
    }

    /// bash forgets a `SIGINT` that has come while it waited, unless that has killed its child too.
    pub fn forget_interrupt(&self) {
        let mut pending: sigset_t = unsafe { std::mem::zeroed() };
        let is_pending =
            unsafe { libc::sigpending(&mut pending) == 0 && libc::sigismember(&pending, libc::SIGINT) == 1 };
        if is_pending && !self.traps.contains_key(&libc::SIGINT) && !is_ignored(libc::SIGINT) {
            set_action(libc::SIGINT, libc::SIG_IGN);
            self.install_trap(libc::SIGINT);
        }
    }

    pub fn exit(&mut self) -> ! {
        if let Some(action) = self.traps.remove(&EXIT) {
            _ = self.run_action(&action);
        }
        unsafe { libc::_exit(self.status) }
    }
}
