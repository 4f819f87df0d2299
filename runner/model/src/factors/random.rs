//! The `random` factor: the bytes of the system's random source.

pub use crate::answers::random::*;

use crate::oracle::profile::Sample;
use crate::sampling::rules::{ENDLESS, Rules, from_both_ends, simpler_seeds};
use crate::stream::{Purpose, Rng, StreamKey};
use crate::{Deviation, Factor, Oracle, SamplerInput, Span, units};

/// A default world forces at most this many bytes. Two given bytes come up once in 65,536 real draws, so
/// a busy CI system does meet them.
pub const NATURAL_BYTES: u32 = 2;
/// How many bytes of a draw are kept so that `--extreme` can repeat them. It covers any usual key or id.
const REPEATABLE: usize = 64;

/// The random source of one run.
#[derive(Default)]
pub struct Entropy {
    /// The start of the last draw.
    previous: Vec<u8>,
}

impl Entropy {
    /// Fills `bytes` with one draw.
    pub fn draw(&mut self, oracle: &mut Oracle, bytes: &mut [u8]) {
        if bytes.is_empty() {
            return;
        }
        let (occurrence, stream) = oracle.ask_about(STREAM, "", None);
        match stream {
            Some(Answer::Real(entropy)) => {
                StreamKey::of_entropy(entropy).fill(Purpose::Answer, Factor::Random, [0, occurrence], bytes)
            }
            Some(&Answer::Stream(seed)) => oracle.fill(Factor::Random, seed, occurrence, bytes),
            _ => oracle.fill(Factor::Random, 0, occurrence, bytes),
        }
        match oracle.ask_about(FORCED, "", Some(bytes.len() as u64)).1 {
            Some(&Answer::Forced { offset, len, value }) => {
                let forced = bytes.iter_mut().skip(offset as usize).take(len as usize);
                forced.for_each(|byte| *byte = value);
            }
            Some(&Answer::Repeat { len }) => {
                let pairs = bytes.iter_mut().zip(&self.previous).take(len as usize);
                pairs.for_each(|(byte, before)| *byte = *before);
            }
            _ => {}
        }
        self.previous.clear();
        self.previous.extend(bytes.iter().take(REPEATABLE));
        oracle.tell(|| {
            let start = data_encoding::HEXLOWER.encode(&bytes[..bytes.len().min(16)]);
            let more = if bytes.len() > 16 { "..." } else { "" };
            format!("{}: {start}{more}", units::count(bytes.len() as u64, "random byte"))
        });
    }
}

/// The edge cases of one draw, with up to `most` bytes forced.
fn edges(draw: Sample, most: u32) -> Vec<Deviation> {
    let size = u32::try_from(draw.detail).unwrap_or(u32::MAX);
    let len = most.min(size);
    let mut answers = Vec::new();
    for value in [0, 0xff] {
        answers.push(Answer::Forced { offset: 0, len, value });
        if len < size {
            answers.push(Answer::Forced { offset: size - len, len, value });
        }
    }
    if draw.occurrence > 0 {
        answers.push(Answer::Repeat { len: len.min(REPEATABLE as u32) });
    }
    answers.into_iter().map(|answer| Deviation::new(answer, Span::at(draw.occurrence))).collect()
}

/// How many bytes may be forced at once, the likeliest to find a bug first.
fn widths(input: SamplerInput) -> &'static [u32] {
    if input.scope.extreme { &[u32::MAX, NATURAL_BYTES, 1, 4, 8] } else { &[NATURAL_BYTES, 1] }
}

impl Rules for Answer {
    fn worth(input: SamplerInput) -> u64 {
        if input.profile.count(STREAM) > 0 { ENDLESS } else { 0 }
    }

    fn aimed(rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        let draws = input.profile.samples(FORCED);
        let forced =
            widths(input).iter().flat_map(|most| from_both_ends(draws).flat_map(|draw| edges(*draw, *most)));
        forced.map(|it| vec![Deviation::throughout(Answer::Stream(rng.seed())), it]).collect()
    }

    fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        world.push(Deviation::throughout(Answer::Stream(rng.seed())));
        let draw = rng.pick(input.profile.samples(FORCED));
        let (Some(draw), Some(&most), true) = (draw, rng.pick(widths(input)), rng.one_in(3)) else {
            return;
        };
        if rng.one_in(2) {
            world.extend(rng.pick(&edges(*draw, most)).cloned());
        } else {
            let offset = rng.below(draw.detail) as u32;
            let len = u64::from(most).min(draw.detail - u64::from(offset)) as u32;
            let value = if rng.one_in(2) { 0 } else { 0xff };
            let answer = Answer::Forced { offset, len, value };
            world.push(Deviation::new(answer, Span::at(draw.occurrence)));
        }
    }

    fn simpler(&self, span: Span, input: SamplerInput) -> Vec<Deviation> {
        let same_span = |answer| Deviation::new(answer, span);
        match *self {
            // A forced byte tells the reader what matters about a draw, which a seed does not, so it is
            // simpler.
            Answer::Stream(seed) => {
                let draws = input.profile.samples(FORCED).iter();
                let own = draws.filter(|draw| span == Span::at(draw.occurrence));
                let forced = own.flat_map(|draw| edges(*draw, 1));
                forced.chain(simpler_seeds(seed).map(Answer::Stream).map(same_span)).collect()
            }
            Answer::Forced { offset, len: len @ 2.., value } => {
                let half = len / 2;
                let halves = [(offset, half), (offset.saturating_add(half), len - half)];
                halves.map(|(offset, len)| same_span(Answer::Forced { offset, len, value })).into()
            }
            Answer::Real(_) => Answer::Stream(u32::MAX).simpler(span, input),
            Answer::Forced { .. } | Answer::Repeat { .. } => Vec::new(),
        }
    }
}
