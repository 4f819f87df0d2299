//! Hurries a run that seems to hang, to see whether it would ever end.
//!
//! A wait ends either at some time or after some number of turns. So first the clock leaps ahead, as it could on a machine
//! that is suspended. Then the counters of loops do. No machine does that, so what follows only says that the wait has an end.

use super::counters::Counters;
use crate::process::table::ProcessIndex;
use crate::time::clock::Clock;
use std::collections::BTreeMap;
use std::time::Duration;

/// Each leap is this many times as long as the one before.
const GROWTH: u32 = 4;
/// The clock first leaps by a second, and by 16 days in all.
const FIRST_LEAP: u64 = 1_000_000_000;
const CLOCK_LEAPS: u32 = 11;
/// Until the next leap, each sleep lasts at least this part of the last one. A thread with long sleeps then keeps up with a
/// heartbeat. There are no more sleeps than this between two leaps, so they add no more time than the leap did.
const SLEEPS_A_LEAP: u64 = 32_768;
/// Counters are looked for during the last leaps of the clock. A time then moves ever faster, and so is not taken for one.
const LOOKS: u32 = 3;
/// The counters skip no more than this counted work in all.
pub const MOST_SKIPPED: Duration = Duration::from_secs(30);

/// It takes a step each time that a process has been round its loops many times.
#[derive(Default)]
pub struct Hurry {
    steps: u32,
    work_at_last_step: Duration,
    counters: BTreeMap<ProcessIndex, Counters>,
    skipped: Duration,
}

impl Hurry {
    /// The counted work that the turns which were skipped would have taken.
    pub fn skipped(&self) -> Duration {
        self.skipped
    }

    /// Gives false if there is nothing more to try, and so the run hangs.
    pub fn step(
        &mut self,
        clock: &mut Clock,
        work: Duration,
        process: ProcessIndex,
        memory: &mut [u8],
    ) -> bool {
        let step = self.steps;
        self.steps += 1;
        let since = work - std::mem::replace(&mut self.work_at_last_step, work);
        if (CLOCK_LEAPS - LOOKS..=CLOCK_LEAPS).contains(&step) {
            let counters = self.counters.entry(process);
            counters.and_modify(|it| it.look(memory)).or_insert_with(|| Counters::new(memory));
        }
        if step < CLOCK_LEAPS {
            let leap = FIRST_LEAP * u64::from(GROWTH.pow(step));
            clock.pass_until(clock.elapsed().saturating_add(leap));
            clock.shortest_sleep = leap / SLEEPS_A_LEAP;
            return true;
        }
        clock.shortest_sleep = 0;
        if self.counters.values().all(Counters::is_empty) {
            return false;
        }
        let since = since.max(Duration::from_micros(1));
        let left = MOST_SKIPPED.saturating_sub(self.skipped).div_duration_f64(since) as u32;
        let looks = GROWTH.saturating_pow(step - CLOCK_LEAPS).min(left);
        self.counters.get(&process).into_iter().for_each(|it| it.skip(looks, memory));
        self.skipped += since * looks;
        looks > 0
    }
}
