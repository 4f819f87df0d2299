//! The questions of the `layout` factor, and its deviating answers.

use super::describe::Describe;
use crate::choice::CountsAsChoice;
use crate::{Extent, Factor, Question, Span};
use serde::{Deserialize, Serialize};

/// Every program has addresses, so no question of this factor counts as a choice.
const fn implicit_question(slot: u8, extent: Extent) -> Question {
    Question::new(Factor::Layout, slot, extent).counting(CountsAsChoice::Never)
}

/// Where a block goes.
pub const PLACE: Question = implicit_question(0, Extent::Each);
/// What a block holds before it is written.
pub const CONTENT: Question = implicit_question(1, Extent::Each);
/// Whether a block is more aligned than was asked.
pub const ALIGNMENT: Question = implicit_question(2, Extent::Each);
/// Where the stack starts.
pub const STACK: Question = implicit_question(3, Extent::Run);

/// How the memory layout differs from the baseline's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Answer {
    /// The blocks that `which` selects are moved, by decoy allocations whose sizes come from the seed.
    Place { seed: u32, which: Which },
    /// Fresh blocks are full of this byte.
    Content(u8),
    /// Blocks have the alignment asked for, and no more.
    Unaligned,
    /// The stack starts this many bytes lower.
    Stack(u16),
}

/// Which of a span's blocks move. Two blocks swap places when only the first of them moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Which {
    All,
    /// Those whose occurrence has `value` at this bit.
    Bit {
        bit: u8,
        value: bool,
    },
    /// Half of them, by the seed.
    Half,
}

impl Describe for Answer {
    fn question(&self) -> Question {
        match self {
            Answer::Place { .. } => PLACE,
            Answer::Content(_) => CONTENT,
            Answer::Unaligned => ALIGNMENT,
            Answer::Stack(_) => STACK,
        }
    }

    fn reseeded(&self, seed: u32) -> Option<Self> {
        let Answer::Place { which, .. } = *self else { return None };
        Some(Answer::Place { seed, which })
    }

    fn describe(&self, span: Span) -> String {
        let (blocks, s) = if span.is_single() { ("an allocation", "s") } else { ("allocations", "") };
        match self {
            Answer::Place { .. } => format!("{blocks} land{s} elsewhere on the heap"),
            Answer::Content(byte) => format!("{blocks} start{s} out full of {byte:#04x} bytes"),
            Answer::Unaligned => format!("{blocks} get{s} no more than the alignment asked for"),
            Answer::Stack(bytes) => format!("the stack starts {bytes} bytes lower"),
        }
    }

    fn rarity(&self) -> u32 {
        if *self == Answer::Unaligned { 7 } else { 1 }
    }

    fn advice(&self) -> &'static str {
        match self {
            Answer::Place { .. } | Answer::Stack(_) => {
                "order, hash and print by a name or an index, not by an address"
            }
            Answer::Content(_) => "write the memory before reading it",
            Answer::Unaligned => "allocate a type with the alignment that you need, or copy the bytes",
        }
    }
}
