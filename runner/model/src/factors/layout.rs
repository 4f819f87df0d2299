//! The `layout` factor: heap and stack addresses, and what fresh memory holds.
//!
//! The guest's own allocator serves every allocation, so its pointers stay valid for any code.
//! To move a block, the guest holds some decoy blocks while it allocates, and then frees them.
//! The block lands past the decoys, and later blocks fill the hole below it.

pub use crate::answers::layout::*;

use crate::sampling::rules::{Rules, simpler_seeds};
use crate::stream::{Rng, scramble};
use crate::{Deviation, Oracle, SamplerInput, Span};

/// What `malloc` aligns to on 64-bit systems, and what the stack is aligned to.
pub const MALLOC_ALIGNMENT: u32 = 16;
/// No decoy is larger than about this, so that moving a large block cannot exhaust the guest's memory.
const LARGEST_DECOY: u32 = 1 << 18;
/// Every test that allocates pays for these worlds, so they are few: the six aimed ones, and some random
/// ones for blocks that lie further apart.
const HEAP_WORLDS: u64 = 16;
/// Without a heap only the start of the stack can vary, and a few offsets show whether that matters.
const STACK_WORLDS: u64 = 3;

/// What the guest does around one allocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// How many decoys of the block's own size to allocate first. They fill the holes that would fit the
    /// block.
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

/// One world's deviations of the stack, the heap and the content of fresh memory.
fn deviations(
    rng: &mut Rng,
    input: SamplerInput,
    which: Which,
    stack_steps: u16,
    unaligned: bool,
) -> Vec<Deviation> {
    let mut answers = vec![
        Answer::Stack(MALLOC_ALIGNMENT as u16 * (8 * rng.below(31) as u16 + stack_steps)),
        Answer::Place { seed: rng.seed(), which },
        Answer::Content(1 + rng.below(255) as u8),
    ];
    if unaligned && input.scope.extreme {
        answers.push(Answer::Unaligned);
    }
    answers.into_iter().map(Deviation::throughout).collect()
}

impl Rules for Answer {
    fn worth(input: SamplerInput) -> u64 {
        if input.profile.count(PLACE) > 0 { HEAP_WORLDS } else { STACK_WORLDS }
    }

    // Any two blocks fewer than eight apart differ in one of these bits, so one of these worlds
    // moves the first and not the second.
    fn aimed(rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        let bits = (0..3).flat_map(|bit| [false, true].map(|value| Which::Bit { bit, value }));
        // The stack's stack_steps bits count up, so that the few worlds of a small test cover them.
        bits.zip(1..)
            .map(|(which, stack_steps)| deviations(rng, input, which, stack_steps, stack_steps % 2 == 1))
            .collect()
    }

    fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        let (stack_steps, unaligned) = (1 + rng.below(8) as u16, rng.one_in(2));
        world.extend(deviations(rng, input, Which::Half, stack_steps, unaligned));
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
}
