//! Estimates how long the tests that are left will take.

use std::time::Duration;

/// All times are those of one core.
#[derive(Default)]
pub struct Forecast {
    /// How many tests have not had their first turn, and how many have.
    waiting: u32,
    begun: u32,
    /// What those first turns took, with what was then expected of the second ones.
    of_begun: Duration,
    /// What is expected of the second turns that are still to come.
    of_paused: Duration,
}

impl Forecast {
    pub fn add_test(&mut self) {
        self.waiting += 1;
    }

    pub fn note_first_turn(&mut self, took: Duration, expected_rest: Duration) {
        (self.waiting, self.begun) = (self.waiting.saturating_sub(1), self.begun + 1);
        self.of_begun = self.of_begun.saturating_add(took).saturating_add(expected_rest);
        self.of_paused = self.of_paused.saturating_add(expected_rest);
    }

    pub fn note_second_turn(&mut self, expected: Duration) {
        self.of_paused = self.of_paused.saturating_sub(expected);
    }

    /// A test that has not begun is taken to be like the average one that has.
    pub fn time_left(&self, workers: u32) -> Option<Duration> {
        let of_waiting = self.of_begun.checked_div(self.begun)?.saturating_mul(self.waiting);
        of_waiting.saturating_add(self.of_paused).checked_div(workers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_is_the_paused_tests_and_an_average_one_for_each_that_waits() {
        let (mut forecast, seconds) = (Forecast::default(), Duration::from_secs);
        (0..4).for_each(|_| forecast.add_test());
        assert_eq!(forecast.time_left(2), None);
        forecast.note_first_turn(seconds(1), seconds(0));
        forecast.note_first_turn(seconds(1), seconds(6));
        assert_eq!(forecast.time_left(2), Some(seconds(7)));
        forecast.note_second_turn(seconds(6));
        assert_eq!(forecast.time_left(2), Some(seconds(4)));
    }
}
