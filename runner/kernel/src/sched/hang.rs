//! Decides that a test will never end, although not all threads are blocked.
//!
//! Much work alone is no sign of that, since a world may give a test more to compute. So a hang also needs one of two
//! things: far too much time on the test's clock, or a state that keeps coming back while that clock stands still.

use ndwasm_model::Patience;
use std::time::Duration;

/// So many states in a row must have been seen before.
const REPEATS: u32 = 6;
/// The state is looked at each time the work has grown by one part in this many, since a look reads all memory.
const LOOK_EVERY: u32 = 8;
/// A thread may be in a long, honest wait, whose end is then awaited. A housekeeping thread is in one all the time, so
/// that is done only this often.
const LONG_WAITS: u32 = 3;
/// A timeout that is further off than 30 days stands for none.
const NEVER: u64 = 30 * ndwasm_model::units::DAY;

/// It watches one test, from the first time that it is reported to loop.
pub struct HangWatch {
    patience: Patience,
    first_work: Duration,
    /// From this time on the test's clock, the test is overdue.
    due: u64,
    waits_left: u32,
    next_look: Duration,
    seen: Vec<(u64, blake3::Hash)>,
    repeats: u32,
}

fn nanos(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}

/// How far a run has come.
pub struct Progress<'a> {
    pub work: Duration,
    /// Nanoseconds on the test's clock.
    pub now: u64,
    /// When the waits of the blocked threads time out.
    pub deadlines: &'a mut dyn Iterator<Item = u64>,
    /// That of the process which is running.
    pub memory: &'a [u8],
}

impl HangWatch {
    pub fn new(patience: Patience, start: &Progress) -> HangWatch {
        HangWatch {
            patience,
            first_work: start.work,
            due: start.now.saturating_add(nanos(patience.time)),
            waits_left: LONG_WAITS,
            next_look: patience.work / 4,
            seen: Vec::new(),
            repeats: 0,
        }
    }

    pub fn hangs(&mut self, Progress { work, now, deadlines, memory }: Progress) -> bool {
        let work = work - self.first_work;
        let is_stuck = self.is_repeating(work, now, memory) | self.is_overdue(now, deadlines);
        is_stuck && work >= self.patience.work
    }

    fn is_overdue(&mut self, now: u64, deadlines: impl Iterator<Item = u64>) -> bool {
        if now < self.due {
            return false;
        }
        let latest = deadlines.filter(|it| it.saturating_sub(now) < NEVER).max();
        let (Some(latest), 1..) = (latest, self.waits_left) else { return true };
        // Beside nothing but a heartbeat, one such delay is enough.
        let is_long = latest.saturating_sub(now) > nanos(self.patience.time) / 100;
        self.waits_left = if is_long { self.waits_left - 1 } else { 0 };
        self.due = latest.saturating_add(nanos(self.patience.time));
        false
    }

    fn is_repeating(&mut self, work: Duration, now: u64, memory: &[u8]) -> bool {
        if work >= self.next_look {
            self.next_look = work + work / LOOK_EVERY;
            self.seen.retain(|(time, _)| *time == now);
            let state = (now, blake3::hash(memory));
            self.repeats = if self.seen.contains(&state) { self.repeats + 1 } else { 0 };
            self.seen.push(state);
        }
        self.repeats >= REPEATS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: u64 = 1_000_000_000;

    /// The first of 100,000 looks that finds a hang. Each comes after a millisecond of work and `tick` on the clock.
    fn first_hang(
        tick: u64,
        deadline: impl Fn(u64) -> Option<u64>,
        memory: impl Fn(u64) -> u64,
    ) -> Option<u64> {
        let mut watch = None;
        (0..100_000).find(|look| {
            let (now, memory) = (look * tick, &memory(*look).to_le_bytes());
            let deadlines = &mut deadline(now).into_iter();
            let progress = Progress { work: Duration::from_millis(*look), now, deadlines, memory };
            watch.get_or_insert_with(|| HangWatch::new(Patience::LEAST, &progress)).hangs(progress)
        })
    }

    #[test]
    fn work_alone_is_a_hang_only_if_the_state_comes_back() {
        assert_eq!(first_hang(0, |_| None, |look| look % 3), Some(250));
        assert_eq!(first_hang(0, |_| None, |look| look), None);
        assert_eq!(first_hang(1, |_| None, |_| 0), None);
    }

    #[test]
    fn a_long_wait_may_end_but_endless_ones_hide_no_hang() {
        let hour = 3_600 * SECOND;
        let with = |deadline: &dyn Fn(u64) -> Option<u64>| first_hang(SECOND, deadline, |look| look);
        assert_eq!(with(&|_| None), Some(300));
        assert_eq!(with(&|_| Some(u64::MAX)), Some(300));
        assert_eq!(with(&|now| Some(now + SECOND)), Some(601));
        assert_eq!(with(&|now| (now < hour).then_some(hour)), Some(3_900));
        assert_eq!(with(&|now| Some((now / hour + 1) * hour)), Some(11_100));
    }
}
