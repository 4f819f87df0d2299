//! Hurries a run that seems to hang, to see whether it would ever end.
//!
//! A wait ends either at some time or after some number of turns. So first the clock leaps ahead, as it could on a machine
//! that is suspended. Then the counters of loops do. No machine does that, so what follows only says that the wait has an end.

use super::counters::Counters;
use crate::process::table::ProcessIndex;
use crate::time::clock::Clock;
use std::collections::BTreeMap;
use std::time::Duration;

/// Whether a leap fires an idle timeout depends on where it finds the threads. So these short ones come first, of so many
/// nanoseconds, and a wait that a leap only cuts off most likely ends soon, where an unhurried run can show that up.
const SHORT_LEAPS: u32 = 12;
const SHORT_LEAP: u64 = 32_000_000_000;
/// After those, each leap is this many times as long as the one before.
const GROWTH: u32 = 4;
/// The clock then leaps by a second, and by 16 days in all.
const FIRST_LEAP: u64 = 1_000_000_000;
const CLOCK_LEAPS: u32 = 11;
/// After a leap, each sleep lasts at least the leap divided by this, so that a thread with long sleeps wakes as often as a
/// heartbeat. It is the most loop turns between two steps, so these sleeps add no more time than the leap did.
const SLEEPS_A_LEAP: u64 = 32_768;
/// Counters are looked for during the last leaps of the clock. A time then moves ever faster, and so is not taken for one.
const LOOKS: u32 = 3;
/// The counters skip no more than this counted work in all.
pub const MOST_SKIPPED: Duration = Duration::from_secs(30);
/// A counter needs a leap or two for each bound on its way. This many are enough for some twenty bounds.
const MOST_COUNTER_LEAPS: u32 = 48;

/// It takes a step each time that a process has been round its loops many times.
#[derive(Default)]
pub struct Hurry {
    steps: u32,
    work_at_last_step: Duration,
    /// The counted work between two steps, when the counters were found.
    pace: Duration,
    counters: BTreeMap<ProcessIndex, Counters>,
    skipped: Duration,
}

/// The process that is running.
pub struct Running<'a> {
    pub index: ProcessIndex,
    pub memory: &'a mut [u8],
    /// Those that its code tests for equality.
    pub constants: &'a [u32],
}

impl Hurry {
    /// The counted work that the turns which were skipped would have taken.
    pub fn skipped(&self) -> Duration {
        self.skipped
    }

    /// Gives false if there is nothing more to try, and so the run hangs.
    pub fn step(&mut self, clock: &mut Clock, work: Duration, process: Running) -> bool {
        let step = self.steps.checked_sub(SHORT_LEAPS);
        self.steps += 1;
        let since = work - std::mem::replace(&mut self.work_at_last_step, work);
        let Some(step) = step else {
            clock.pass_until(clock.elapsed().saturating_add(SHORT_LEAP));
            return true;
        };
        if (CLOCK_LEAPS - LOOKS..=CLOCK_LEAPS).contains(&step) {
            self.pace = since.max(Duration::from_micros(1));
            let counters = self.counters.entry(process.index);
            counters
                .and_modify(|it| it.look(process.memory))
                .or_insert_with(|| Counters::new(process.memory));
        }
        match step.checked_sub(CLOCK_LEAPS) {
            None => {
                let leap = FIRST_LEAP * u64::from(GROWTH.pow(step));
                clock.pass_until(clock.elapsed().saturating_add(leap));
                clock.shortest_sleep = leap / SLEEPS_A_LEAP;
                true
            }
            Some(leap) => {
                clock.shortest_sleep = 0;
                self.move_counters(leap, process)
            }
        }
    }

    fn move_counters(&mut self, leap: u32, process: Running) -> bool {
        let steps = GROWTH.saturating_pow(leap).min(MOST_SKIPPED.div_duration_f64(self.pace) as u32);
        if leap == MOST_COUNTER_LEAPS || !self.counters.values().any(|it| it.are_behind(steps)) {
            return false;
        }
        if let Some(counters) = self.counters.get_mut(&process.index) {
            counters.skip(steps, process.constants, process.memory);
        }
        self.skipped = self.pace * steps;
        true
    }
}
