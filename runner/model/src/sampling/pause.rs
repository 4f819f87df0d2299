//! How long a run may be held up. The `clock`, `schedule` and `net` factors share these rules.

use crate::SamplerInput;
use crate::units::SECOND;

/// The longest that a busy but healthy machine is taken to hold up one run. A longer default would report
/// tests whose timeouts are reasonable.
const HEALTHY_PAUSE: u64 = 2 * SECOND;
/// The same under `--extreme`. It stands for a machine that was suspended.
const EXTREME_PAUSE: u64 = 3_600 * SECOND;

/// How many nanoseconds one run may be held up, all pauses together.
pub fn pause_budget(input: SamplerInput) -> u64 {
    let default = if input.scope.extreme { EXTREME_PAUSE } else { HEALTHY_PAUSE };
    input.scope.max_pause.map_or(default, |pause| pause.as_nanos().try_into().unwrap_or(u64::MAX))
}

/// The highest rung that is no longer than `nanos`.
///
/// Pauses are taken from a ladder of whole microseconds with three significant digits. A search for the
/// shortest pause that fails a test then ends on the round figure that the test's author wrote.
pub fn rung_of(nanos: u64) -> u64 {
    let micros = nanos / 1_000;
    let decade = micros.max(1).ilog10().saturating_sub(2);
    900 * u64::from(decade) + micros / 10_u64.pow(decade)
}

/// The pause at a rung of that ladder, in nanoseconds. `None` if it overflows.
pub fn pause_at(rung: u64) -> Option<u64> {
    let decade = rung.saturating_sub(100) / 900;
    let scale = 10_u64.checked_pow(u32::try_from(decade).ok()? + 3)?;
    (rung - 900 * decade).checked_mul(scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ladder_of_pauses_rises_and_holds_every_round_figure() {
        let pauses: Vec<_> = (0..8_000).map(|rung| pause_at(rung).unwrap()).collect();
        assert!(pauses.is_sorted_by(|low, high| low < high));
        assert!(pauses.iter().zip(0..).all(|(nanos, rung)| rung_of(*nanos) == rung));
        for millis in [1, 50, 100, 999, 1_500, 2_000] {
            assert!(pauses.contains(&(millis * 1_000_000)), "{millis} ms");
        }
    }
}
