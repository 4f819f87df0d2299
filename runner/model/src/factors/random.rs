//! The `random` factor: the bytes of the system's random source.

use super::{ENDLESS, ends, simpler_seeds};
use crate::factor::Rules;
use crate::profile::Sample;
use crate::stream::{Key, Purpose, Rng};
use crate::{Deviation, Extent, Factor, Oracle, Question, SamplerInput, Span, units};
use serde::{Deserialize, Serialize};

/// Which stream a draw comes from.
const STREAM: Question = Question::new(Factor::Random, 0, Extent::Each).per_thread();
/// Whether some bytes of a draw are forced. Its samples are the lengths of the draws.
pub const FORCED: Question = Question::new(Factor::Random, 1, Extent::Each).per_thread();

/// A default world forces at most this many bytes, which nature does once in 65,536 times.
pub const NATURAL_BYTES: u32 = 2;
/// The most that is repeated of a draw, under `--extreme`.
const REPEATABLE: usize = 64;

/// Other random bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Answer {
    /// Bytes from the stream with this seed. The baseline's stream is number zero.
    Stream(u32),
    /// `len` bytes from `offset` all have one value.
    Forced { offset: u32, len: u32, value: u8 },
    /// The first `len` bytes are those of the draw before.
    Repeat { len: u32 },
    /// Bytes that are spun out of this much of a real machine's entropy, as a kernel does it.
    Real([u8; 32]),
}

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
                Key::of_entropy(entropy).fill(Purpose::Answer, Factor::Random, [0, occurrence], bytes)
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

fn widths(input: SamplerInput) -> &'static [u32] {
    if input.scope.extreme { &[u32::MAX, NATURAL_BYTES, 1, 4, 8] } else { &[NATURAL_BYTES, 1] }
}

impl Rules for Answer {
    fn question(&self) -> Question {
        if matches!(self, Answer::Stream(_) | Answer::Real(_)) { STREAM } else { FORCED }
    }

    fn worth(input: SamplerInput) -> u64 {
        if input.profile.count(STREAM) > 0 { ENDLESS } else { 0 }
    }

    fn aimed(rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        let draws = input.profile.samples(FORCED);
        let forced = widths(input).iter().flat_map(|most| ends(draws).flat_map(|draw| edges(*draw, *most)));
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
            // A forced byte says what matters about a draw, where another stream says nothing.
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
