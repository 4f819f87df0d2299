//! The times at which open objects want to be called, such as when delayed data arrives.

use crate::fd::readiness::DescriptionId;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Timer {
    pub description: DescriptionId,
    /// Whatever the object wants to be told.
    pub tag: u64,
}

/// Timers for the same time fire in the order in which they were set.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Due {
    at: u64,
    serial: u64,
}

/// Times are in nanoseconds from the start of the run.
#[derive(Default)]
pub(crate) struct Timers {
    by_time: BTreeMap<Due, Timer>,
    by_description: BTreeSet<(DescriptionId, Due)>,
    set_so_far: u64,
}

impl Timers {
    pub fn set(&mut self, at: u64, timer: Timer) {
        let due = Due { at, serial: self.set_so_far };
        self.set_so_far += 1;
        self.by_time.insert(due, timer);
        self.by_description.insert((timer.description, due));
    }

    /// Drops all timers of a description.
    pub fn cancel(&mut self, description: DescriptionId) {
        while let Some(&(owner, due)) = self.by_description.range((description, Due::default())..).next()
            && owner == description
        {
            self.by_description.remove(&(owner, due));
            self.by_time.remove(&due);
        }
    }

    #[inline]
    pub fn next(&self) -> Option<u64> {
        self.by_time.first_key_value().map(|(due, _)| due.at)
    }

    /// Takes the earliest timer, if its time has come.
    pub fn take_due(&mut self, now: u64) -> Option<Timer> {
        let (due, timer) = self.by_time.first_entry().filter(|first| first.key().at <= now)?.remove_entry();
        self.by_description.remove(&(timer.description, due));
        Some(timer)
    }
}
