//! The `clock` factor: the date, the clock's resolution, and pauses.

use super::{ENDLESS, ends};
use crate::choice::Counts;
use crate::factor::Rules;
use crate::moment::Moment;
use crate::stream::Rng;
use crate::units::{DAY, SECOND};
use crate::{Deviation, Extent, Factor, Question, SamplerInput, Scale, Span, moment, units};
use serde::{Deserialize, Serialize};

/// What the wall clock says. Samples are the times of the reads, since the start of the run.
pub const DATE: Question = Question::new(Factor::Clock, 0, Extent::Run);
pub const RESOLUTION: Question = Question::new(Factor::Clock, 1, Extent::Run);
pub const FILE_RESOLUTION: Question = Question::new(Factor::Clock, 2, Extent::Run);
/// Whether the guest is held up before a read of the clock, or at the end of a sleep.
pub const PAUSE: Question = Question::new(Factor::Clock, 3, Extent::Event);
pub const STEP_BACK: Question = Question::new(Factor::Clock, 4, Extent::Event);
/// Never deviates. It counts the sleeps, each of which a coarse clock rounds up.
pub const SLEEP: Question = Question::new(Factor::Clock, 5, Extent::Each);
/// What the monotonic clock says at the start.
pub const UPTIME: Question = Question::new(Factor::Clock, 6, Extent::Run);
/// Whether computing takes time. No world is drawn with that: see `engine::subject`.
pub const COMPUTING: Question = Question::new(Factor::Clock, 7, Extent::Run).counting(Counts::Never);

/// 2027-03-10T12:00:00.123456789Z.
pub const BASELINE_START: u64 = 1_804_680_000_123_456_789;
/// What each read adds to the clock, in nanoseconds. It is not round, so that no reading is.
pub const TICK: u64 = 1_013;

/// It is far from zero, so that a guest can subtract from an instant.
pub const BASELINE_UPTIME: u64 = 1_000 * DAY;
/// A runner that was started for this job, a laptop, and a server, simplest first.
const UPTIMES: [u64; 3] = [60 * SECOND, DAY, 100 * DAY];

/// The most that a healthy machine holds one run up.
const HEALTHY_PAUSE: u64 = 2 * SECOND;
const EXTREME_PAUSE: u64 = 3_600 * SECOND;
/// Those of macOS's wall clock, of browsers, of Linux's coarse clocks, and of Windows.
const RESOLUTIONS: [u32; 5] = [1_000, 1_000_000, 4_000_000, 10_000_000, 15_625_000];

/// Another clock. Times are in nanoseconds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Answer {
    Date(Moment),
    /// The wall clock, and so file times, move in steps of this size. The monotonic clock stays fine, but a few
    /// reads of it in a row are equal.
    Resolution(u32),
    /// File times alone move in steps of this size, as they do on Linux.
    FileResolution(u32),
    Pause(u64),
    /// The wall clock is set back by this much.
    StepBack(u64),
    /// The monotonic clock starts at this.
    Uptime(u64),
    /// The clock moves with the guest's counted work.
    Computing,
}

/// How long one run may be held up in all.
pub fn pause_budget(input: SamplerInput) -> u64 {
    let default = if input.scope.extreme { EXTREME_PAUSE } else { HEALTHY_PAUSE };
    input.scope.max_pause.map_or(default, |pause| pause.as_nanos().try_into().unwrap_or(u64::MAX))
}

/// What a clock of this resolution may add to the test's sleeps.
fn oversleep(resolution: u32, input: SamplerInput) -> u64 {
    input.profile.count(SLEEP).saturating_mul(resolution.into())
}

/// The resolutions that stay within the budget for pauses, finest first.
fn resolutions(input: SamplerInput) -> &'static [u32] {
    let budget = pause_budget(input);
    &RESOLUTIONS[..RESOLUTIONS.partition_point(|step| oversleep(*step, input) <= budget)]
}

/// Pauses lie on a ladder of whole microseconds with three significant digits, so that a margin
/// comes out as the round figure that the test's author wrote.
pub fn rung_of(nanos: u64) -> u64 {
    let micros = nanos / 1_000;
    let decade = micros.max(1).ilog10().saturating_sub(2);
    900 * u64::from(decade) + micros / 10_u64.pow(decade)
}

pub fn pause_at(rung: u64) -> Option<u64> {
    let decade = rung.saturating_sub(100) / 900;
    let scale = 10_u64.checked_pow(u32::try_from(decade).ok()? + 3)?;
    (rung - 900 * decade).checked_mul(scale)
}

fn pause(nanos: u64, span: Span) -> Option<Deviation> {
    let nanos = pause_at(rung_of(nanos)).filter(|nanos| *nanos > 0)?;
    Some(Deviation::new(Answer::Pause(nanos), span))
}

/// A pause ten times as long is taken to be ten times as rare, from one in ten for 100 µs.
pub fn rarity_of_pause(nanos: u64) -> u32 {
    nanos.max(1).ilog10().saturating_sub(4).max(1)
}

fn date(moment: Moment) -> Deviation {
    Deviation::throughout(Answer::Date(moment))
}

impl Rules for Answer {
    fn question(&self) -> Question {
        match self {
            Answer::Date(_) => DATE,
            Answer::Resolution(_) => RESOLUTION,
            Answer::FileResolution(_) => FILE_RESOLUTION,
            Answer::Pause(_) => PAUSE,
            Answer::StepBack(_) => STEP_BACK,
            Answer::Uptime(_) => UPTIME,
            Answer::Computing => COMPUTING,
        }
    }

    fn worth(SamplerInput { profile, .. }: SamplerInput) -> u64 {
        let reads = profile.count(RESOLUTION).saturating_sub(profile.count(SLEEP));
        match (profile.count(DATE), reads) {
            (1.., _) => ENDLESS,
            (0, 0) => 0,
            (0, _) => profile.count(PAUSE).saturating_mul(128),
        }
    }

    fn aimed(_: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        let (budget, stops) = (pause_budget(input), input.profile.count(PAUSE));
        let dates = moment::aimed(input).into_iter().map(date);
        // A pause before the first read would only change the date.
        let later: Vec<_> = (1..stops.min(9)).chain(stops.saturating_sub(8).max(9)..stops).collect();
        let mut pauses: Vec<_> = ends(&later).map(|stop| pause(budget, Span::at(*stop))).collect();
        if stops > 2 {
            pauses.insert(1, pause(budget / (stops - 1), Span::of(1..stops)));
        }
        let mut others: Vec<_> =
            resolutions(input).last().map(|step| Answer::Resolution(*step)).into_iter().collect();
        if input.profile.count(FILE_RESOLUTION) > 0 {
            others.push(Answer::FileResolution(RESOLUTIONS[3]));
        }
        if input.profile.count(UPTIME) > 0 {
            others.push(Answer::Uptime(UPTIMES[0]));
        }
        let mut others: Vec<_> = others.into_iter().map(Deviation::throughout).collect();
        if input.scope.extreme {
            let reads = ends(input.profile.samples(DATE)).filter(|read| read.occurrence > 0);
            let step = |at| Deviation::new(Answer::StepBack(3_600 * SECOND), Span::at(at));
            others.extend(reads.map(|read| step(read.occurrence)));
        }
        // The kinds take turns, so that a test with few worlds meets each.
        let kinds = [dates.collect(), pauses.into_iter().flatten().collect(), others];
        let turns = 0..kinds.iter().map(Vec::len).max().unwrap_or(0);
        let in_turn = turns.flat_map(|turn| kinds.iter().filter_map(move |kind| kind.get(turn)));
        in_turn.map(|deviation| vec![deviation.clone()]).collect()
    }

    fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        let moment = moment::draw(rng, input);
        world.push(date(moment));
        let mut budget = pause_budget(input);
        match (rng.below(8), rng.pick(resolutions(input))) {
            (0, Some(&step)) => {
                budget -= oversleep(step, input);
                world.push(Deviation::throughout(Answer::Resolution(step)));
            }
            (1, Some(&step)) => world.push(Deviation::throughout(Answer::FileResolution(step))),
            _ => {}
        }
        // A pause would move the reads away from the boundary that the date aims at.
        let stops = input.profile.count(PAUSE).max(2);
        if !moment.is_between_reads() && rng.one_in(2) {
            let count = 1 + rng.below(3);
            for _ in 0..count {
                let most = (budget / count) >> (rng.below(4) * rng.below(5));
                let stop = 1 + rng.below(stops - 1);
                world.extend(pause(most - rng.below(most / 2), Span::at(stop)));
            }
        }
        if input.scope.extreme && rng.one_in(4) {
            let read = 1 + rng.below(input.profile.count(DATE).saturating_sub(1));
            let step = Answer::StepBack(10_u64.pow(6 + rng.below(7) as u32));
            world.push(Deviation::new(step, Span::at(read)));
        }
        if let Some(least) = rng.pick(&UPTIMES) {
            world.push(Deviation::throughout(Answer::Uptime(least + rng.below(9 * least))));
        }
    }

    fn simpler(&self, span: Span, input: SamplerInput) -> Vec<Deviation> {
        let finer = |step: u32| RESOLUTIONS.into_iter().take_while(move |finer| *finer < step);
        match *self {
            Answer::Date(moment) => moment.simpler(input).into_iter().map(date).collect(),
            Answer::Resolution(step) => {
                finer(step).map(|step| Deviation::new(Answer::Resolution(step), span)).collect()
            }
            Answer::FileResolution(step) => {
                finer(step).map(|step| Deviation::new(Answer::FileResolution(step), span)).collect()
            }
            // A pause that only carries a read over the end of a second need not happen at all.
            Answer::Pause(_) => moment::seconds_ending(input).into_iter().map(date).collect(),
            Answer::Uptime(nanos) => {
                let rounder = UPTIMES.into_iter().take_while(|round| *round != nanos);
                rounder.map(|nanos| Deviation::new(Answer::Uptime(nanos), span)).collect()
            }
            Answer::StepBack(_) | Answer::Computing => Vec::new(),
        }
    }

    fn scale(&self, input: SamplerInput) -> Option<Scale> {
        match *self {
            Answer::Date(moment) => moment.scale(input),
            Answer::Pause(nanos) | Answer::StepBack(nanos) => {
                let position = rung_of(nanos);
                Some(Scale { position, end: rung_of(pause_budget(input)).max(position) })
            }
            Answer::Resolution(_) | Answer::FileResolution(_) | Answer::Uptime(_) | Answer::Computing => None,
        }
    }

    fn scaled(&self, position: u64, input: SamplerInput) -> Option<Self> {
        match self {
            Answer::Date(moment) => moment.scaled(position, input).map(Answer::Date),
            Answer::Pause(_) => pause_at(position).map(Answer::Pause),
            Answer::StepBack(_) => pause_at(position).map(Answer::StepBack),
            Answer::Resolution(_) | Answer::FileResolution(_) | Answer::Uptime(_) | Answer::Computing => None,
        }
    }

    fn margin(&self) -> Option<String> {
        match *self {
            Answer::Date(moment) => moment.margin(),
            Answer::Pause(nanos) => Some(format!("paused for {}", units::time(nanos))),
            Answer::StepBack(nanos) => Some(format!("the clock steps back by {}", units::time(nanos))),
            Answer::Resolution(_) | Answer::FileResolution(_) | Answer::Uptime(_) | Answer::Computing => None,
        }
    }

    fn describe(&self, span: Span) -> String {
        match *self {
            Answer::Date(moment) => moment.describe("between two reads of the clock"),
            Answer::Resolution(step) => {
                format!("the clock moves in steps of {}", units::time(step.into()))
            }
            Answer::FileResolution(step) => {
                format!("file times move in steps of {}", units::time(step.into()))
            }
            Answer::Pause(nanos) => {
                let when = if span.is_single() { "a read" } else { "each of several reads" };
                format!("the test is paused for {} before {when} of the clock", units::time(nanos))
            }
            Answer::StepBack(nanos) => format!("the wall clock steps back by {}", units::time(nanos)),
            Answer::Uptime(nanos) => format!("the machine has been up for {}", units::time(nanos)),
            Answer::Computing => "time passes while the test computes".to_owned(),
        }
    }

    fn point_out(&self, span: Span) -> String {
        match *self {
            Answer::Date(moment) => moment.describe("just before this read"),
            Answer::Pause(nanos) if span.is_single() => {
                format!("the test is paused for {} just before this", units::time(nanos))
            }
            _ => self.describe(span),
        }
    }

    fn rarity(&self) -> u32 {
        match *self {
            Answer::Date(moment) => moment.rarity(),
            Answer::Resolution(_) | Answer::FileResolution(_) => 2,
            Answer::Pause(nanos) => rarity_of_pause(nanos),
            Answer::StepBack(_) => 7,
            Answer::Uptime(_) | Answer::Computing => 1,
        }
    }

    fn advice(&self) -> &'static str {
        match self {
            Answer::Date(moment) if moment.is_between_reads() => "read the clock once, and pass the value on",
            Answer::Date(_) => "pass the date in as an argument, and give the test a fixed one",
            Answer::Resolution(_) => "two reads can be equal: break ties with a counter",
            Answer::FileResolution(_) => "file times lag the clock and can be equal: set them in the test",
            Answer::Pause(_) => {
                "a busy machine can stall at any line: pass the instants in, or drop the upper bound"
            }
            Answer::StepBack(_) => "measure intervals with `Instant`, which never goes back",
            Answer::Uptime(_) => {
                "an `Instant` counts from any start: only compare two, and use `checked_sub` to go back"
            }
            Answer::Computing => "pass the instants in",
        }
    }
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
