//! Chooses the dates and times at which runs happen, with a preference for those that break date
//! arithmetic.

use crate::answers::clock::DATE;
use crate::answers::moment::{EPOCH, JUST_PAST, Moment, TICK, civil};
use crate::oracle::profile::Sample;
use crate::sampling::rules::from_both_ends;
use crate::stream::Rng;
use crate::units::{DAY, SECOND};
use crate::{SamplerInput, Scale};
use jiff::civil::Date;

const DAY_SECONDS: u32 = 86_400;
/// How far past the baseline a default world may be. Fifteen years reach past the end of 32-bit time in
/// 2038, and are few enough that the code may still be in use.
const HORIZON_DAYS: u32 = 15 * 365;
const LAST_NANO: u32 = 999_999_999;

fn today(input: SamplerInput) -> u32 {
    (input.scope.now / DAY) as u32
}

fn second_now(input: SamplerInput) -> u32 {
    (input.scope.now % DAY / SECOND) as u32
}

fn day_number(year: i16, month: i8, day: i8) -> Option<u32> {
    let since = Date::new(year, month, day).ok()?.duration_since(EPOCH);
    u32::try_from(since.as_hours() / 24).ok()
}

/// Each date with this month and day, from tomorrow to the horizon, in days since 1970.
fn yearly(input: SamplerInput, month: i8, day: i8) -> impl DoubleEndedIterator<Item = u32> + use<> {
    let today = today(input);
    let year = civil(today).map_or(1970, Date::year);
    (year..=year + 15)
        .filter_map(move |year| day_number(year, month, day))
        .filter(move |day| (today + 1..today + HORIZON_DAYS).contains(day))
}

/// Days on which date arithmetic tends to break, as month and day.
const SPECIAL_DAYS: [(i8, i8); 9] =
    [(2, 29), (12, 31), (1, 1), (1, 31), (3, 1), (2, 28), (3, 31), (10, 31), (12, 30)];

/// The test's reads of the date, except the first.
fn later_reads(input: SamplerInput<'_>) -> &[Sample] {
    input.profile.samples(DATE).get(1..).unwrap_or_default()
}

impl Moment {
    /// The baseline's moment, taken at the test's first read of the clock.
    fn at_first_read(input: SamplerInput) -> Moment {
        let lead = input.profile.samples(DATE).first().map_or(TICK, |read| read.detail);
        Moment { lead, ..Moment::default() }
    }

    /// A second begins just before `read`.
    fn turning_before(read: &Sample) -> Moment {
        Moment { nanos: Some(JUST_PAST), lead: read.detail, after_a_read: true, ..Moment::default() }
    }

    fn on(self, day: Option<u32>) -> Moment {
        Moment { day, ..self }
    }

    fn at(self, second: u32) -> Moment {
        Moment { second: Some(second % DAY_SECONDS), ..self }
    }

    fn with_nanos(self, nanos: u32) -> Moment {
        Moment { nanos: Some(nanos), ..self }
    }

    /// Moments nearer to the baseline, simplest first.
    pub fn simpler(self, input: SamplerInput) -> Vec<Moment> {
        let first = Moment::at_first_read(input);
        let unpinned = Moment { lead: first.lead, after_a_read: false, ..self };
        let mut moments = vec![
            Moment { nanos: None, ..unpinned },
            Moment { day: None, second: None, ..self },
            self.on(None),
            Moment { second: None, ..self },
            unpinned,
        ];
        if self.after_a_read && self.nanos == Some(0) {
            moments.push(self.with_nanos(JUST_PAST));
        }
        if let Some(second) = self.second {
            let now = second_now(input);
            let ahead = |second: u32| (second + DAY_SECONDS - now) % DAY_SECONDS;
            let next = [60, 3_600, DAY_SECONDS].map(|unit| (now / unit + 1) * unit % DAY_SECONDS);
            let sooner = next.into_iter().filter(|next| ahead(*next) < ahead(second % DAY_SECONDS));
            moments.extend(sooner.map(|next| self.at(next)));
        }
        if let Some(day) = self.day {
            let week = (1..=7).map(|ahead| today(input) + ahead);
            let firsts = (1..=12).map(|month| (month, 1));
            let special = firsts.chain(SPECIAL_DAYS).filter_map(|(m, d)| yearly(input, m, d).next());
            let mut days: Vec<_> = week.chain(special).filter(|sooner| *sooner < day).collect();
            days.sort_unstable();
            moments.extend(days.into_iter().map(|day| self.on(Some(day))));
        }
        moments.retain(|moment| *moment != self);
        moments
    }

    /// The distance from the baseline: in days or, for a moment without a date, in seconds.
    pub fn scale(self, input: SamplerInput) -> Option<Scale> {
        let today = today(input);
        let (position, end) = match (self.day, self.second) {
            (Some(day), _) if day < today => (today - day, today),
            (Some(day), _) => (day - today, HORIZON_DAYS - 1),
            (None, Some(second)) if !self.after_a_read => {
                let ahead = (second % DAY_SECONDS + DAY_SECONDS - second_now(input)) % DAY_SECONDS;
                (ahead, DAY_SECONDS - 1)
            }
            _ => return None,
        };
        Some(Scale { position: position.into(), end: end.into() })
    }

    pub fn scaled(self, position: u64, input: SamplerInput) -> Option<Moment> {
        let (position, today) = (u32::try_from(position).ok()?, today(input));
        Some(match self.day {
            Some(day) if day < today => self.on(Some(today.checked_sub(position)?)),
            Some(_) => self.on(Some(today.checked_add(position)?)),
            None => self.at(second_now(input).checked_add(position)?),
        })
    }
}

/// For some of the test's reads, the moment at which a second ends just before it.
pub fn seconds_ending(input: SamplerInput) -> Vec<Moment> {
    from_both_ends(later_reads(input)).map(Moment::turning_before).collect()
}

/// The moments to try first, those likeliest to find a bug at the front.
pub fn aimed(input: SamplerInput) -> Vec<Moment> {
    if input.profile.count(DATE) == 0 {
        return Vec::new();
    }
    let first = Moment::at_first_read(input);
    let last = |month, day| yearly(input, month, day).next_back();
    // At New Year every unit of time ends at once.
    let mut moments: Vec<_> =
        seconds_ending(input).into_iter().map(|moment| moment.on(last(1, 1)).at(0)).collect();
    let edges = [
        first.on(last(2, 29)).with_nanos(0),
        first.on(last(12, 31)).at(DAY_SECONDS - 1).with_nanos(LAST_NANO),
        first.on(last(1, 1)).at(0).with_nanos(0),
        // Every field has a leading zero here, which shows formatting that forgets to pad.
        first.on(last(3, 31)).at(9 * 3_600 + 5 * 60 + 7).with_nanos(7_000_000),
    ];
    let second_place = moments.len().min(1);
    moments.splice(second_place..second_place, edges);
    if input.scope.extreme {
        moments.insert(1, first.on(Some(0)));
    }
    for (month, day) in SPECIAL_DAYS {
        moments.push(first.on(yearly(input, month, day).next()));
    }
    moments
}

/// A random moment. Special days and the edges of seconds, minutes, hours and days come up far more often
/// than they do in the calendar.
pub fn draw(rng: &mut Rng, input: SamplerInput) -> Moment {
    let today = today(input);
    let special = rng
        .pick(&SPECIAL_DAYS)
        .filter(|_| rng.one_in(3))
        .and_then(|&(month, day)| rng.pick(&yearly(input, month, day).collect::<Vec<_>>()).copied());
    let day = match special {
        _ if input.scope.extreme && rng.one_in(4) => rng.below(today.into()) as u32,
        Some(day) => day,
        None => today + 2 + rng.below((HORIZON_DAYS - 2).into()) as u32,
    };
    let second = rng.below(DAY_SECONDS.into()) as u32;
    let unit = rng.pick(&[1, 60, 3_600, DAY_SECONDS]).copied().unwrap_or(1);
    let (round_second, last_second) = (second / unit * unit, second / unit * unit + unit - 1);
    let nanos = rng.below(SECOND) as u32;
    let first = Moment::at_first_read(input).on(Some(day));
    match (rng.below(8), rng.pick(later_reads(input))) {
        (0 | 1, Some(read)) => Moment::turning_before(read).on(Some(day)).at(round_second),
        (2, Some(read)) => Moment::turning_before(read).on(Some(day)).at(second).with_nanos(0),
        (3, _) => {
            let unit = 10_u32.pow(1 + rng.below(9) as u32);
            first.at(round_second).with_nanos(nanos / unit * unit)
        }
        (4, _) => first.at(last_second).with_nanos(LAST_NANO),
        _ => first.at(second).with_nanos(nanos),
    }
}
