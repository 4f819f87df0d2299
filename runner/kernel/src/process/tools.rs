//! The shell and the small tools of the Linux machine.
//!
//! One module has the code of all. Each has a [`ProgramId`] of its own, so it is the same tool under any name that a
//! copy, a link or a first argument gives it.

use super::program::ProgramId;

/// The id of the first. No guest has this many other programs.
const FIRST: u32 = 1 << 20;

/// Those in `/bin` and `/usr/bin`.
pub const INSTALLED: &[&str] = &[
    "[", "basename", "bash", "cat", "chmod", "cp", "cut", "dash", "dirname", "echo", "env", "false", "head",
    "kill", "ls", "mkdir", "mv", "printenv", "printf", "pwd", "rm", "rmdir", "seq", "sh", "sleep", "sort",
    "tail", "tee", "test", "touch", "tr", "true", "uname", "uniq", "wc", "yes",
];

/// These are only where `SHELL` may name them, so that a test which runs `$SHELL -c` does not depend on its world.
const OTHER_SHELLS: &[&str] = &["fish", "zsh"];

fn all() -> impl Iterator<Item = (ProgramId, &'static str)> {
    (FIRST..).map(ProgramId).zip(INSTALLED.iter().chain(OTHER_SHELLS).copied())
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
