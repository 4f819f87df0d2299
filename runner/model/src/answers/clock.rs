//! The questions of the `clock` factor, and its deviating answers.

use super::describe::Describe;
use super::moment::Moment;
use crate::choice::CountsAsChoice;
use crate::units::{self, DAY};
use crate::{Extent, Factor, Question, Span};
use serde::{Deserialize, Serialize};

/// What the wall clock says. Samples are the times of the reads, since the start of the run.
pub const DATE: Question = Question::new(Factor::Clock, 0, Extent::Run);
/// The resolution of the wall clock.
pub const RESOLUTION: Question = Question::new(Factor::Clock, 1, Extent::Run);
/// The resolution of the times that files are stamped with.
pub const FILE_RESOLUTION: Question = Question::new(Factor::Clock, 2, Extent::Run);
/// Whether the guest is held up before a read of the clock, or at the end of a sleep.
pub const PAUSE: Question = Question::new(Factor::Clock, 3, Extent::Event);
/// Whether the wall clock is set back before a read.
pub const STEP_BACK: Question = Question::new(Factor::Clock, 4, Extent::Event);
/// Never deviates. It counts the sleeps, each of which a coarse clock rounds up.
pub const SLEEP: Question = Question::new(Factor::Clock, 5, Extent::Each);
/// What the monotonic clock says at the start.
pub const UPTIME: Question = Question::new(Factor::Clock, 6, Extent::Run);
/// Whether computing takes time. The sampler never draws this. The engine adds it to all worlds of a test
/// that fails without it.
pub const COMPUTING: Question = Question::new(Factor::Clock, 7, Extent::Run).counting(CountsAsChoice::Never);
/// What the monotonic clock says at the start of the baseline. It is far from zero, so that a guest can
/// subtract from an `Instant` without overflow.
pub const BASELINE_UPTIME: u64 = 1_000 * DAY;
/// When the baseline starts: 2027-03-10T12:00:00.123456789Z, an ordinary day, far from any boundary.
pub const BASELINE_START: u64 = 1_804_680_000_123_456_789;

/// How the clock differs from the baseline's. Times are in nanoseconds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Answer {
    Date(Moment),
    /// The wall clock, and so file times, have this resolution. The monotonic clock stays fine, but a few
    /// reads of it in a row are equal.
    Resolution(u32),
    /// Only file times have this resolution, as on Linux.
    FileResolution(u32),
    /// The guest is held up for this long.
    Pause(u64),
    /// The wall clock is set back by this much.
    StepBack(u64),
    /// The monotonic clock starts at this.
    Uptime(u64),
    /// The clock moves with the guest's counted work.
    Computing,
}

/// A pause ten times as long is taken to be ten times as rare, from one in ten for 100 µs.
pub fn rarity_of_pause(nanos: u64) -> u32 {
    nanos.max(1).ilog10().saturating_sub(4).max(1)
}

impl Describe for Answer {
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

    fn delay(&self) -> Option<u64> {
        if let Answer::Pause(nanos) = *self { Some(nanos) } else { None }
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
            Answer::Resolution(_) => {
                "a measured time can be zero, or a step too long: allow for both, and order events by a counter"
            }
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
