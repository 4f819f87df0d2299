//! How much ndwasm says, for the whole process.

use std::sync::atomic::{AtomicU8, Ordering};

static CHOSEN: AtomicU8 = AtomicU8::new(Verbosity::Normal as u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verbosity {
    /// Findings, errors and the counts.
    Quiet,
    Normal,
    /// Also each test, and each finding in full.
    Verbose,
}

impl Verbosity {
    pub fn choose(self) {
        CHOSEN.store(self as u8, Ordering::Relaxed);
    }

    pub fn is_chosen(self) -> bool {
        CHOSEN.load(Ordering::Relaxed) == self as u8
    }
}
