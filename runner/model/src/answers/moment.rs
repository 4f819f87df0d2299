//! A moment at which a run may happen: what the wall clock says at one of its reads.

use crate::units::{DAY, SECOND};
use jiff::civil::{Date, date};
use serde::{Deserialize, Serialize};

/// What each read adds to the clock, in nanoseconds. It is about a microsecond, and not a round number,
/// so that readings do not look as if the clock were coarse.
pub const TICK: u64 = 1_013;
pub(crate) const EPOCH: Date = date(1970, 1, 1);
/// Nanoseconds past a second. A read at this time has the read before it in the previous second.
pub(crate) const JUST_PAST: u32 = (TICK / 2) as u32;

/// What the wall clock says at one read. A part that is `None` is as in the baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Moment {
    /// Days since 1970.
    pub(crate) day: Option<u32>,
    /// Seconds since midnight, UTC.
    pub(crate) second: Option<u32>,
    pub(crate) nanos: Option<u32>,
    /// How many nanoseconds the run has lasted at that read.
    pub(crate) lead: u64,
    /// Whether another read comes before that one.
    pub(crate) after_a_read: bool,
}

/// The date that is `day` days after 1 January 1970.
pub(crate) fn civil(day: u32) -> Option<Date> {
    EPOCH.checked_add(jiff::SignedDuration::from_hours(i64::from(day) * 24)).ok()
}

impl Moment {
    /// The wall clock says `time` when the run has lasted for `lead`.
    pub fn exactly(time: u64, lead: u64) -> Moment {
        let [day, second, nanos] =
            [time / DAY, time % DAY / SECOND, time % SECOND].map(|part| Some(part as u32));
        Moment { day, second, nanos, lead, after_a_read: false }
    }

    /// Whether a second ends between this read and the one before it.
    pub fn is_between_reads(self) -> bool {
        self.after_a_read && self.nanos == Some(JUST_PAST)
    }

    /// What the wall clock says when the run starts, given that in the baseline it says `now`.
    pub fn start(self, now: u64) -> u64 {
        let day = self.day.map_or(now / DAY, u64::from);
        let second = self.second.map_or(now % DAY / SECOND, u64::from);
        let nanos = self.nanos.map_or(now % SECOND, u64::from);
        let read = day.saturating_mul(DAY).saturating_add(second * SECOND + nanos);
        let start = read.saturating_sub(self.lead);
        // A moment without a date is its next occurrence after `now`, so that the run is never in the
        // past.
        let period = if self.second.is_some() { DAY } else { SECOND };
        let periods = if self.day.is_some() { 0 } else { now.saturating_sub(start).div_ceil(period) };
        start.saturating_add(periods.saturating_mul(period))
    }

    pub fn rarity(self) -> u32 {
        match (self.is_between_reads(), self.second, self.day, self.nanos) {
            (true, None, ..) => 5,
            (true, Some(_), None, _) => 7,
            (true, ..) => 8,
            (_, None, None, None) => 0,
            (.., None) => 3,
            _ => 4,
        }
    }

    pub fn margin(self) -> Option<String> {
        Some(format!("the date reaches {}", civil(self.day?)?))
    }

    /// If a unit of time ends between two reads, `when` completes the clause that says so.
    pub fn describe(self, when: &str) -> String {
        let date = self.day.and_then(civil);
        let day = date.map(|date| match (date.month(), date.day()) {
            (2, 29) => format!("29 February {}, a leap day", date.year()),
            _ => date.strftime("%A %-d %B %Y").to_string(),
        });
        if self.is_between_reads() {
            let (event, day) = match (self.second, date.map(|date| (date.month(), date.day()))) {
                (Some(0), Some((1, 1))) => ("a year ends", None),
                (Some(0), Some((_, 1))) => ("a month ends", day),
                (Some(0), _) => ("midnight passes", day),
                (Some(second), _) if second % 3_600 == 0 => ("an hour ends", day),
                (Some(second), _) if second % 60 == 0 => ("a minute ends", day),
                _ => ("a second ends", day),
            };
            let day = day.map(|day| format!(", and it is then {day}")).unwrap_or_default();
            return format!("{event} {when}{day}");
        }
        let time = |s: u32| format!("the time is {:02}:{:02}:{:02} UTC", s / 3_600, s / 60 % 60, s % 60);
        let fraction = |nanos: u32| match nanos {
            0 => "the clock is read exactly on a second".to_owned(),
            _ => format!("the clock is read 0.{nanos:09} s past a second"),
        };
        let parts =
            [day.map(|day| format!("the date is {day}")), self.second.map(time), self.nanos.map(fraction)];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        if parts.is_empty() { "the run starts a moment later".to_owned() } else { parts.join(" and ") }
    }
}
