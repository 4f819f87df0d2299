//! The `layout` factor: heap and stack addresses, and what fresh memory holds.
//!
//! The guest's own allocator serves every allocation, so its pointers stay valid for any code.
//! To move a block, the guest holds some decoy blocks while it allocates, and then frees them.
//! The block lands past the decoys, and later blocks fill the hole below it.

use super::simpler_seeds;
use crate::choice::Counts;
use crate::factor::Rules;
use crate::stream::{Rng, scramble};
use crate::{Deviation, Extent, Factor, Oracle, Question, SamplerInput, Span};
use serde::{Deserialize, Serialize};

const fn unasked(slot: u8, extent: Extent) -> Question {
    Question::new(Factor::Layout, slot, extent).counting(Counts::Never)
}

/// Where a block goes.
pub const PLACE: Question = unasked(0, Extent::Each);
/// What a block holds before it is written.
pub const CONTENT: Question = unasked(1, Extent::Each);
/// Whether a block is more aligned than was asked.
pub const ALIGNMENT: Question = unasked(2, Extent::Each);
/// Where the stack starts.
pub const STACK: Question = unasked(3, Extent::Run);

/// What `malloc` aligns to on 64-bit systems, and what the stack is aligned to.
pub const MALLOC_ALIGNMENT: u32 = 16;
/// Decoys for a larger block are cut to this, so that moving it cannot exhaust memory.
const LARGEST_DECOY: u32 = 1 << 18;
const HEAP_WORLDS: u64 = 16;
const STACK_WORLDS: u64 = 3;

/// Another layout.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Answer {
    /// The blocks that `which` selects go past decoys that the seed sizes.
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

/// What the guest does around one allocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// How many decoys of the block's own size take the holes that would fit it.
    pub twins: u32,
    /// The size of one more decoy, which becomes the hole for later blocks. Zero for none.
    pub gap: u32,
    /// The byte to fill the block with.
    pub fill: Option<u8>,
}

/// How to place a block of `size` bytes.
pub fn place(oracle: &mut Oracle, size: u32) -> Placement {
    let mut placement = Placement::default();
    if let (occurrence, Some(&Answer::Place { seed, which })) = oracle.ask_about(PLACE, "", None) {
        let roll = scramble(scramble(seed.into()) ^ occurrence);
        let moves = match which {
            Which::All => true,
            Which::Bit { bit, value } => (occurrence >> (bit % 64) & 1 == 1) == value,
            Which::Half => roll >> 63 == 1,
        };
        if moves {
            placement.twins = if size < LARGEST_DECOY / 8 { 1 + (roll & 3) as u32 } else { 0 };
            let spare = MALLOC_ALIGNMENT * (1 + (roll >> 8 & 0x7f) as u32);
            placement.gap = size.saturating_mul(2).min(LARGEST_DECOY) + spare;
        }
    }
    if let Some(&Answer::Content(byte)) = oracle.ask(CONTENT) {
        placement.fill = Some(byte);
    }
    placement
}

/// Whether the next block should have no more than the alignment asked for.
pub fn unaligned(oracle: &mut Oracle) -> bool {
    oracle.ask::<Answer>(ALIGNMENT).is_some()
}

/// How many bytes lower the stack starts. The baseline does not ask, since every program has a stack.
pub fn stack_offset(oracle: &mut Oracle) -> u32 {
    match oracle.cares_about(STACK).then(|| oracle.ask(STACK)) {
        Some(Some(&Answer::Stack(bytes))) => u32::from(bytes) / MALLOC_ALIGNMENT * MALLOC_ALIGNMENT,
        _ => 0,
    }
}

fn share(rng: &mut Rng, input: SamplerInput, which: Which, low: u16, unaligned: bool) -> Vec<Deviation> {
    let mut answers = vec![
        Answer::Stack(MALLOC_ALIGNMENT as u16 * (8 * rng.below(31) as u16 + low)),
        Answer::Place { seed: rng.seed(), which },
        Answer::Content(1 + rng.below(255) as u8),
    ];
    if unaligned && input.scope.extreme {
        answers.push(Answer::Unaligned);
    }
    answers.into_iter().map(Deviation::throughout).collect()
}

impl Rules for Answer {
    fn question(&self) -> Question {
        match self {
            Answer::Place { .. } => PLACE,
            Answer::Content(_) => CONTENT,
            Answer::Unaligned => ALIGNMENT,
            Answer::Stack(_) => STACK,
        }
    }

    fn worth(input: SamplerInput) -> u64 {
        if input.profile.count(PLACE) > 0 { HEAP_WORLDS } else { STACK_WORLDS }
    }

    // Any two blocks fewer than eight apart differ in one of these bits, so one of these worlds
    // moves the first and not the second.
    fn aimed(rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        let bits = (0..3).flat_map(|bit| [false, true].map(|value| Which::Bit { bit, value }));
        // The stack's low bits count up, so that the few worlds of a small test cover them.
        bits.zip(1..).map(|(which, low)| share(rng, input, which, low, low % 2 == 1)).collect()
    }

    fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        let (low, unaligned) = (1 + rng.below(8) as u16, rng.one_in(2));
        world.extend(share(rng, input, Which::Half, low, unaligned));
    }

    fn simpler(&self, span: Span, _: SamplerInput) -> Vec<Deviation> {
        let answers: Vec<_> = match *self {
            Answer::Place { seed, which } if span.is_single() => {
                let own = (which != Which::All).then_some(seed);
                let seeds = simpler_seeds(seed).chain(own);
                seeds.map(|seed| Answer::Place { seed, which: Which::All }).collect()
            }
            Answer::Content(..=0xfe) => vec![Answer::Content(0xff)],
            Answer::Stack(17..) => vec![Answer::Stack(16)],
            _ => Vec::new(),
        };
        answers.into_iter().map(|answer| Deviation::new(answer, span)).collect()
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
