//! `kill`, and the names of signals.

use crate::console::{Console, Flavor};
use crate::host::lacks;
use crate::{system, text};

/// In the order of their numbers. `trap` calls zero `EXIT`.
const SIGNALS: &str = "EXIT HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP \
                       TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

/// The signal with this name or number. dash knows no names that begin with `SIG`.
pub fn signal(word: &str, flavor: Flavor) -> Option<i32> {
    let word = word.to_ascii_uppercase();
    let name = word.strip_prefix("SIG").filter(|_| flavor != Flavor::Dash).unwrap_or(&word);
    if text::is_digits(&word) || name.starts_with("RT") {
        let number = word.parse().ok().filter(|it| *it <= libc::SIGSYS);
        return Some(number.unwrap_or_else(|| lacks(format!("the signal {word}"))));
    }
    SIGNALS.split(' ').position(|it| it == name).map(|number| number as i32)
}

pub fn kill(console: &mut Console, args: &[String]) {
    let (flavor, words) = (console.flavor, Vec::from_iter(args.iter().map(String::as_str)));
    let refuse = || -> ! { lacks(format!("`kill {}`", args.join(" "))) };
    let (name, targets) = match words[..] {
        ["--", ref targets @ ..] => ("TERM", targets),
        ["-s", name, "--", ref targets @ ..] | ["-s", name, ref targets @ ..] => (name, targets),
        [first, ref rest @ ..] => match (first.strip_prefix('-'), rest) {
            (Some(name), ["--", targets @ ..]) if flavor != Flavor::Dash => (name, targets),
            (Some(name), targets) => (name, targets),
            (None, _) => ("TERM", &words[..]),
        },
        [] => refuse(),
    };
    let ids: Option<Vec<i32>> = targets.iter().map(|it| it.parse().ok()).collect();
    let (Some(signal), Some(ids)) = (signal(name, flavor), ids.filter(|it| !it.is_empty())) else { refuse() };
    for id in ids {
        let Err(error) = system::checked(unsafe { libc::kill(id, signal) }) else { continue };
        let reason = system::reason(&error);
        let message = match flavor {
            Flavor::Gnu => format!("({id}): {reason}"),
            Flavor::Dash => format!("{reason}\n"),
            Flavor::Bash => format!("({id}) - {reason}"),
        };
        console.report(1, &message);
    }
}
