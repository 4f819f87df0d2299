//! The shell and the small tools of the Linux machine.
//!
//! One module has the code of all. Each has a [`ProgramId`] of its own, so it is the same tool under any name that a
//! copy, a link or a first argument gives it.

use super::program::ProgramId;

/// The id of the first. No guest has this many other programs.
const FIRST: u32 = 1 << 20;

/// Those in `/bin` and `/usr/bin` that the module has.
const IMPLEMENTED: &[&str] = &[
    "[", "basename", "bash", "cat", "chmod", "cp", "cut", "dash", "dirname", "echo", "env", "false", "head",
    "kill", "ls", "mkdir", "mv", "printenv", "printf", "pwd", "rm", "rmdir", "seq", "sh", "sleep", "sort",
    "tail", "tee", "test", "touch", "tr", "true", "uname", "uniq", "wc", "yes",
];

/// Every Debian has these too, so a run in which one is "not found" would pass or fail as on no real machine. They have
/// files, and starting one ends the run.
const LACKING: &[&str] = &[
    "awk",
    "base64",
    "chgrp",
    "chown",
    "cksum",
    "cmp",
    "comm",
    "csplit",
    "date",
    "dd",
    "df",
    "diff",
    "du",
    "egrep",
    "expand",
    "expr",
    "factor",
    "fgrep",
    "find",
    "flock",
    "fmt",
    "fold",
    "getent",
    "getopt",
    "grep",
    "groups",
    "gunzip",
    "gzip",
    "hostname",
    "id",
    "install",
    "join",
    "link",
    "ln",
    "md5sum",
    "mkfifo",
    "mktemp",
    "nice",
    "nl",
    "nohup",
    "nproc",
    "od",
    "paste",
    "perl",
    "readlink",
    "realpath",
    "rev",
    "sed",
    "setsid",
    "sha1sum",
    "sha256sum",
    "sha512sum",
    "shuf",
    "split",
    "stat",
    "stdbuf",
    "stty",
    "sync",
    "tac",
    "tar",
    "timeout",
    "tput",
    "truncate",
    "tty",
    "unlink",
    "which",
    "whoami",
    "xargs",
    "zcat",
];

/// These are only where `SHELL` may name them, so that a test which runs `$SHELL -c` does not depend on its world.
const OTHER_SHELLS: &[&str] = &["fish", "zsh"];

/// The names in `/bin` and `/usr/bin`.
pub(crate) fn installed() -> impl Iterator<Item = &'static str> {
    IMPLEMENTED.iter().chain(LACKING).copied()
}

pub(crate) fn is_lacking(name: &str) -> bool {
    LACKING.contains(&name)
}

fn all() -> impl Iterator<Item = (ProgramId, &'static str)> {
    (FIRST..).map(ProgramId).zip(installed().chain(OTHER_SHELLS.iter().copied()))
}

impl ProgramId {
    pub(crate) fn of_tool(name: &str) -> Option<ProgramId> {
        all().find(|(_, it)| *it == name).map(|(id, _)| id)
    }

    /// The name of the tool that it is, if it is one.
    pub fn tool(self) -> Option<&'static str> {
        all().find(|(id, _)| *id == self).map(|(_, name)| name)
    }
}
