//! When a thread has run long enough, and how much virtual time its running has taken.
//!
//! A real scheduler preempts by a timer. Here that has to follow from the run alone, so slices are measured in
//! scheduling points and in turns of loops. Running takes virtual time only while another thread waits for a deadline.
//!
//! These figures decide where threads switch, so changing one changes the runs that stored tokens stand for.

use super::wait::ThreadId;

/// How many scheduling points a thread passes before it goes to the back of the queue. Most tests block long before
/// that, so their baseline has no preemption and a reduced schedule has only the switches that matter.
const SLICE: u32 = 4_096;
/// The slice of a thread that has used one up since it last blocked, while another is ready. It may be polling a lock
/// with writes, and a full slice for each try would make every hand-over thousands of points long.
const SHORT_SLICE: u32 = 64;
/// After this many points without a write, a thread is taken to be spinning on what another has to change.
const READS_IN_A_SPIN: u32 = 64;

/// About what a scheduling point, a turn of a loop and a yield take natively, in unoptimised code. So work beside a
/// sleeping thread takes about as long as it really would.
const NANOS_A_POINT: u64 = 20;
const NANOS_A_LOOP_TURN: u64 = 8;
pub const NANOS_A_YIELD: u64 = 1_000;

/// Spinning for a second at its true speed would take a second of real time in each world. So each spin also skips one
/// part in this many of the time spun so far, and the deadline comes after a few hundred of them.
const SPIN_SPEED_UP: u64 = 32;

/// A run that has passed this many points is a stress test, and each point costs a call of the host.
const POINTS_BEFORE_STRIDE: u64 = 200_000;
/// From then on only one point in this many counts. A prime comes to fall on every point of a loop.
const STRIDE: u32 = 61;

/// A loop that has spun fewer times than this in one report's worth of turns is computing, whatever flag it looks at.
const SPINS_A_LOOP_REPORT: u32 = 8;

/// While a deviation holds a thread up, each slice of the others takes at least one part in this many of the stall. So
/// a long stall costs no more slices than a short one.
const SLICES_A_STALL: u64 = 64;

/// What the earliest deadline is for. It decides how long threads may spin before time is sped up, since a loop that
/// will end by itself can look just like a spin.
#[derive(Clone, Copy)]
pub enum Deadline {
    /// The spinners most likely wait for the sleeper.
    Sleep,
    /// A wait with a timeout is often a watchdog, which fails the test if it is hurried.
    Timeout,
    /// The test failed when it was hurried, and now runs with a clock that follows its work.
    Unhurried,
}

impl Deadline {
    fn patience(self) -> u64 {
        match self {
            Deadline::Sleep => 2_000_000,
            Deadline::Timeout => 50_000_000,
            Deadline::Unhurried => 10_000_000_000,
        }
    }
}

/// Why a thread is to give way at a point, with the nanoseconds that it has run.
#[derive(Debug, PartialEq, Eq)]
pub enum SliceEnd {
    Spinning(u64),
    UsedUp(u64),
}

#[derive(Default)]
pub struct TimeSlices {
    points_in_run: u64,
    points_in_slice: u32,
    points_since_write: u32,
    /// The nanoseconds for which the threads have done nothing but spin.
    spun: u64,
    spins_since_loop_report: u32,
    stall_end: u64,
    stall_length: u64,
    /// By thread: whether it has used up a slice since it last blocked.
    is_busy: Vec<bool>,
}

impl TimeSlices {
    /// How many of the guest's points the next one that counts stands for.
    pub fn stride(&self) -> u32 {
        if self.points_in_run < POINTS_BEFORE_STRIDE { 1 } else { STRIDE }
    }

    /// A point has reached the kernel, whether or not a thread could be switched out there.
    pub fn count_point(&mut self) {
        self.points_in_run += 1;
    }

    pub fn begin(&mut self) {
        (self.points_in_slice, self.points_since_write) = (0, 0);
    }

    /// The current thread is at a point at which it could be switched out.
    pub fn note_point(&mut self, writes: bool) {
        self.points_in_slice += 1;
        self.points_since_write = if writes { 0 } else { self.points_since_write + 1 };
        if writes {
            self.note_progress();
        }
    }

    /// Something has happened that a spinning thread may have been waiting for.
    pub fn note_progress(&mut self) {
        self.spun = 0;
    }

    pub fn note_stall(&mut self, end: u64, length: u64) {
        (self.stall_end, self.stall_length) = (end, length);
    }

    pub fn set_busy(&mut self, thread: ThreadId, is_busy: bool) {
        self.is_busy.resize(self.is_busy.len().max(thread + 1), false);
        self.is_busy[thread] = is_busy;
    }

    /// Whether the slice of `thread` ends at the point that was last noted.
    pub fn end_at_point(&mut self, thread: ThreadId, is_another_ready: bool) -> Option<SliceEnd> {
        let nanos = |points: u32| u64::from(points * self.stride()) * NANOS_A_POINT;
        if self.points_since_write >= READS_IN_A_SPIN {
            return Some(SliceEnd::Spinning(nanos(READS_IN_A_SPIN)));
        }
        let is_short = is_another_ready && self.is_busy.get(thread) == Some(&true);
        if self.points_in_slice < if is_short { SHORT_SLICE } else { SLICE } {
            return None;
        }
        let end = SliceEnd::UsedUp(nanos(self.points_in_slice));
        self.set_busy(thread, true);
        Some(end)
    }

    /// `thread` has been round its loops `turns` times more, which ends its slice. Gives the nanoseconds that took.
    pub fn end_after_loops(&mut self, thread: ThreadId, turns: u64) -> u64 {
        if std::mem::take(&mut self.spins_since_loop_report) < SPINS_A_LOOP_REPORT {
            self.note_progress();
        }
        self.set_busy(thread, true);
        turns * NANOS_A_LOOP_TURN
    }

    /// A thread has spun for `nanos`. Gives the time that is to pass for it.
    pub fn spin(&mut self, nanos: u64, deadline: Option<Deadline>) -> u64 {
        self.spins_since_loop_report += self.stride();
        let Some(deadline) = deadline else {
            self.note_progress();
            return nanos;
        };
        let nanos = nanos + self.spun.saturating_sub(deadline.patience()) / SPIN_SPEED_UP;
        self.spun = self.spun.saturating_add(nanos);
        nanos
    }

    /// The time that is to pass for a slice that ends at `now`, and ran for `nanos`.
    pub fn duration(&self, now: u64, nanos: u64) -> u64 {
        if now < self.stall_end { nanos.max(self.stall_length / SLICES_A_STALL) } else { nanos }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points_until_end(slices: &mut TimeSlices, writes: bool, is_another_ready: bool) -> u32 {
        slices.begin();
        let ends = |_: &u32| {
            slices.note_point(writes);
            slices.end_at_point(0, is_another_ready).is_some()
        };
        (1..).find(ends).unwrap()
    }

    #[test]
    fn a_busy_thread_gets_short_slices_only_while_another_is_ready() {
        let mut slices = TimeSlices::default();
        let lengths = [true, true, false].map(|is_ready| points_until_end(&mut slices, true, is_ready));
        assert_eq!(lengths, [SLICE, SHORT_SLICE, SLICE]);
        assert_eq!(points_until_end(&mut slices, false, false), READS_IN_A_SPIN);
    }

    #[test]
    fn spinning_through_a_long_sleep_takes_few_spins() {
        let (mut slices, mut passed) = (TimeSlices::default(), 0);
        let reaches_an_hour = |_: &u32| {
            passed += slices.spin(NANOS_A_YIELD, Some(Deadline::Sleep));
            passed >= 3_600_000_000_000
        };
        assert!((1..).find(reaches_an_hour).unwrap() < 3_000);
    }
}
