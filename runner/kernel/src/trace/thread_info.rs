//! Who a thread is and what it waits for, as a report shows it.

use std::fmt;

#[derive(Clone, Debug, Default)]
pub struct ThreadInfo {
    /// Its process, unless that is the test's.
    pub child: Option<ChildName>,
    /// Its place in its process's order of spawning. The main thread has zero.
    pub number: usize,
    /// What it has called itself.
    pub name: Option<String>,
    pub is_blocked: bool,
    /// If it is blocked on something of the kernel's: words that complete "waiting for".
    pub waits_for: Option<String>,
}

/// A child process. Its id would differ between worlds, so it is numbered in the order of starting.
#[derive(Clone, Debug)]
pub struct ChildName {
    pub number: usize,
    pub program: String,
}

impl fmt::Display for ChildName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "child {} ({})", self.number, self.program)
    }
}

impl ThreadInfo {
    /// All text in it that the guest may have chosen.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.child.iter_mut().map(|child| &mut child.program).chain(&mut self.name).chain(&mut self.waits_for)
    }
}
