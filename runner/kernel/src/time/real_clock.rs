//! Keeps the clock of a recorded run in step with the real one.

use crate::interrupt;
use ndwasm_model::factors::clock;
use ndwasm_model::{Moment, Oracle};
use std::time::{Duration, Instant, SystemTime};

/// Each lag behind the real clock is recorded as a pause. After each this many pauses, a lag must be twice as long to be
/// worth another, which keeps the recording of a guest that reads the clock without end small.
const PAUSES_A_DOUBLING: u64 = 1_024;
/// The guest's clock may run ahead of the real one by this much, since the host cannot sleep for less with any precision.
const SLACK: Duration = Duration::from_millis(1);
/// A long wait is cut into naps, so that an interrupt is noticed.
const NAP: Duration = Duration::from_millis(100);

/// In nanoseconds.
pub(crate) fn since_1970(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

/// The moment at which the guest first looked at a clock, on each of the three.
#[derive(Clone, Copy)]
struct FirstRead {
    instant: Instant,
    wall: u64,
    elapsed: u64,
}

/// All times that its methods take are nanoseconds since the start of the run, on the guest's clock.
pub(crate) struct RealClock {
    first: Option<FirstRead>,
    pauses: u64,
    timeout: Duration,
}

impl RealClock {
    pub fn new(timeout: Duration) -> RealClock {
        RealClock { first: None, pauses: 0, timeout }
    }

    fn first(&mut self, elapsed: u64) -> FirstRead {
        *self.first.get_or_insert_with(|| FirstRead {
            instant: Instant::now(),
            wall: since_1970(SystemTime::now()),
            elapsed,
        })
    }

    /// The guest's clock jumps from one time to another, and this waits for the real one to get there.
    pub fn wait(&mut self, from: u64, until: u64) {
        let first = self.first(from);
        let due = Duration::from_nanos(until - first.elapsed).min(self.timeout);
        while first.instant.elapsed() + SLACK < due && !interrupt::is_asked() {
            std::thread::sleep(due.saturating_sub(first.instant.elapsed()).min(NAP));
        }
    }

    /// Adds what the guest's clock lags by to the world, as a pause before its next read.
    pub fn record_lag(&mut self, oracle: &mut Oracle, elapsed: u64) {
        self.wait(elapsed, elapsed);
        let first = self.first(elapsed);
        let lag = (first.instant.elapsed().as_nanos() as u64).saturating_sub(elapsed - first.elapsed);
        let doublings = (self.pauses / PAUSES_A_DOUBLING).min(u64::from(u64::BITS) - 1);
        if lag >> doublings >= clock::TICK && elapsed > first.elapsed {
            self.pauses += 1;
            oracle.learn(clock::Answer::Pause(lag));
        }
    }

    /// Adds the real date to the world.
    pub fn record_date(&mut self, oracle: &mut Oracle, elapsed: u64, test_began: u64) {
        let first = self.first(elapsed);
        let now = first.wall.saturating_add(elapsed - first.elapsed);
        oracle.learn(clock::Answer::Date(Moment::exactly(now, elapsed - test_began)));
    }
}
