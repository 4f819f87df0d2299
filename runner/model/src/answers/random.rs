//! The questions of the `random` factor, and its deviating answers.

use super::describe::Describe;
use crate::{Extent, Factor, Question, Span, units};
use serde::{Deserialize, Serialize};

/// Which stream a draw comes from.
pub(crate) const STREAM: Question = Question::new(Factor::Random, 0, Extent::Each).per_thread();
/// Whether some bytes of a draw are forced. Its samples are the lengths of the draws.
pub const FORCED: Question = Question::new(Factor::Random, 1, Extent::Each).per_thread();

/// How the random bytes differ from the baseline's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Answer {
    /// Bytes from the stream with this seed. The baseline's stream is number zero.
    Stream(u32),
    /// `len` bytes from `offset` all have one value.
    Forced { offset: u32, len: u32, value: u8 },
    /// The first `len` bytes are those of the draw before.
    Repeat { len: u32 },
    /// Bytes that are expanded from 32 bytes of a real machine's entropy, which is all that a recording
    /// keeps.
    Real([u8; 32]),
}

impl Describe for Answer {
    fn question(&self) -> Question {
        if matches!(self, Answer::Stream(_) | Answer::Real(_)) { STREAM } else { FORCED }
    }

    fn reseeded(&self, seed: u32) -> Option<Self> {
        (self.question() == STREAM).then_some(Answer::Stream(seed))
    }

    fn describe(&self, span: Span) -> String {
        match *self {
            Answer::Stream(_) | Answer::Real(_) if span.is_single() => {
                "a random draw gives other bytes".to_owned()
            }
            Answer::Stream(_) | Answer::Real(_) => "random draws give other bytes".to_owned(),
            Answer::Forced { offset, len, value } => {
                let value = if value == 0 { "zero".to_owned() } else { format!("{value:#04x}") };
                match (offset, len) {
                    (0, 1) => format!("the first byte of a random draw is {value}"),
                    (_, 1) => format!("the byte at offset {offset} of a random draw is {value}"),
                    _ => format!("{len} bytes from offset {offset} of a random draw are {value}"),
                }
            }
            Answer::Repeat { len } => {
                let bytes = units::count(len.into(), "byte");
                format!("a random draw starts with the same {bytes} as the draw before")
            }
        }
    }

    fn rarity(&self) -> u32 {
        match *self {
            Answer::Stream(_) | Answer::Real(_) => 1,
            Answer::Forced { len, .. } | Answer::Repeat { len } => 2 * len.min(8),
        }
    }

    fn advice(&self) -> &'static str {
        "handle the value that this world drew, or give the test a generator with a fixed seed"
    }
}
