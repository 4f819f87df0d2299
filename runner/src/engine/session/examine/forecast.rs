//! Estimates how long the tests that are left will take.

use crate::engine::LEAST_WORLDS;
use crate::engine::session::loading::pace::{Pace, SLOW};
use std::time::Duration;

/// All times are those of one core.
#[derive(Default)]
pub struct Forecast {
    /// How many tests have not had their first turn, and what their first worlds are known to take.
    waiting: u32,
    of_waiting: Duration,
    /// How many have had it, and the time that they take beyond their first worlds, measured or expected.
    begun: u32,
    of_begun: Duration,
    /// What is expected of the second turns that are still to come.
    of_paused: Duration,
}

/// The time of a test's first worlds, as far as its baseline tells. Real time is about twice the counted work.
fn first_worlds(pace: Pace) -> Duration {
    let work = match pace {
        Pace::Unknown => Duration::ZERO,
        Pace::Takes(work) => work,
        Pace::Slow => 2 * SLOW,
    };
    work.saturating_mul(2 * LEAST_WORLDS as u32)
}

impl Forecast {
    pub fn add_test(&mut self, pace: Pace) {
        (self.waiting, self.of_waiting) = (self.waiting + 1, self.of_waiting + first_worlds(pace));
    }

    pub fn remove_test(&mut self, pace: Pace) {
        (self.waiting, self.of_waiting) =
            (self.waiting.saturating_sub(1), self.of_waiting.saturating_sub(first_worlds(pace)));
    }

    pub fn note_first_turn(&mut self, pace: Pace, took: Duration, expected_rest: Duration) {
        self.remove_test(pace);
        self.begun += 1;
        self.of_begun = self
            .of_begun
            .saturating_add(took.saturating_sub(first_worlds(pace)))
            .saturating_add(expected_rest);
        self.of_paused = self.of_paused.saturating_add(expected_rest);
    }

    pub fn note_second_turn(&mut self, expected: Duration) {
        self.of_paused = self.of_paused.saturating_sub(expected);
    }

    /// Past its first worlds, a test that has not begun is taken to be like the average one that has.
    pub fn time_left(&self, workers: u32) -> Option<Duration> {
        let rest_of_waiting = self.of_begun.checked_div(self.begun)?.saturating_mul(self.waiting);
        rest_of_waiting.saturating_add(self.of_waiting).saturating_add(self.of_paused).checked_div(workers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_is_the_paused_tests_and_an_average_one_for_each_that_waits() {
        let (mut forecast, seconds) = (Forecast::default(), Duration::from_secs);
        (0..4).for_each(|_| forecast.add_test(Pace::Unknown));
        assert_eq!(forecast.time_left(2), None);
        forecast.note_first_turn(Pace::Unknown, seconds(1), seconds(0));
        forecast.note_first_turn(Pace::Unknown, seconds(1), seconds(6));
        assert_eq!(forecast.time_left(2), Some(seconds(7)));
        forecast.note_second_turn(seconds(6));
        assert_eq!(forecast.time_left(2), Some(seconds(4)));
        forecast.add_test(Pace::Takes(seconds(1)));
        assert_eq!(forecast.time_left(2), Some(seconds(14)));
    }
}
