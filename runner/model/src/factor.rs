//! The list of factors, and the rules that each factor's file supplies.

use crate::stream::Rng;
use crate::{Deviation, Question, SamplerInput, Span, factors};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// What a factor's file says about its deviating answers.
pub trait Rules: Sized {
    /// The question that this answers.
    fn question(&self) -> Question;

    /// What the question is about, where it is about something.
    fn resource(&self) -> &str {
        ""
    }

    /// How many worlds it takes to try what the factor can do to this test. Zero if nothing.
    fn worth(input: SamplerInput) -> u64;

    /// The factor's share of the first worlds: boundaries that chance would seldom hit.
    /// The most telling come first, since a slow test gets only a few worlds.
    fn aimed(_dice: &mut Rng, _ground: SamplerInput) -> Vec<Vec<Deviation>> {
        Vec::new()
    }

    /// Adds the factor's share of any later world. The test may not have asked anything of the
    /// factor in the baseline, and still do so where another factor deviates.
    fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>);

    /// Deviations that could stand in for this one, simplest first. Each must be strictly simpler,
    /// so that following them ends.
    fn simpler(&self, _span: Span, _ground: SamplerInput) -> Vec<Deviation> {
        Vec::new()
    }

    /// The same kind of answer from another stream, if it comes from a stream.
    fn reseeded(&self, _seed: u32) -> Option<Self> {
        None
    }

    /// Where this answer lies on a line that leads away from the baseline, if there is one.
    fn scale(&self, _ground: SamplerInput) -> Option<Scale> {
        None
    }

    /// The answer at another position of [`Rules::scale`].
    fn scaled(&self, _position: u64, _ground: SamplerInput) -> Option<Self> {
        None
    }

    /// Completes "fails once ...", for an answer at which a result tips over.
    fn margin(&self) -> Option<String> {
        None
    }

    /// What happens, as a clause.
    fn describe(&self, span: Span) -> String;

    /// What happens, said beside the source line where it does.
    fn point_out(&self, span: Span) -> String {
        self.describe(span)
    }

    /// Real runs meet it about once in ten to the power of this. It is a rough guess, to rank findings by.
    fn rarity(&self) -> u32;

    /// One line on how to stop depending on it.
    fn advice(&self) -> &'static str;
}

/// A place on a line of answers. The baseline is at zero.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub position: u64,
    /// The farthest position that a world may have.
    pub end: u64,
}

macro_rules! factors {
    ($($(#[$doc:meta])* $variant:ident = $file:ident,)*) => {
        /// A source of differences between two real machines.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "lowercase")]
        #[non_exhaustive]
        pub enum Factor {
            $($(#[$doc])* $variant,)*
        }

        impl Factor {
            /// Every factor.
            pub const ALL: &[Factor] = &[$(Factor::$variant),*];

            /// The name that flags and reports use.
            pub fn name(self) -> &'static str {
                match self { $(Factor::$variant => stringify!($file),)* }
            }

            pub fn worth(self, input: SamplerInput) -> u64 {
                match self { $(Factor::$variant => factors::$file::Answer::worth(input),)* }
            }

            pub(super) fn aimed(self, rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
                match self { $(Factor::$variant => factors::$file::Answer::aimed(rng, input),)* }
            }

            pub(super) fn draw(self, rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
                match self {
                    $(Factor::$variant => factors::$file::Answer::draw(rng, input, world),)*
                }
            }
        }

        /// A deviating answer of any factor. Its methods are those of [`Rules`].
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Answer {
            $($variant(factors::$file::Answer),)*
        }

        impl Answer {
            pub fn question(&self) -> Question {
                match self { $(Answer::$variant(it) => it.question(),)* }
            }

            pub fn resource(&self) -> &str {
                match self { $(Answer::$variant(it) => it.resource(),)* }
            }

            pub fn simpler(&self, span: Span, input: SamplerInput) -> Vec<Deviation> {
                match self { $(Answer::$variant(it) => it.simpler(span, input),)* }
            }

            pub fn reseeded(&self, seed: u32) -> Option<Answer> {
                match self { $(Answer::$variant(it) => it.reseeded(seed).map(Into::into),)* }
            }

            pub fn scale(&self, input: SamplerInput) -> Option<Scale> {
                match self { $(Answer::$variant(it) => it.scale(input),)* }
            }

            pub fn scaled(&self, position: u64, input: SamplerInput) -> Option<Answer> {
                match self {
                    $(Answer::$variant(it) => it.scaled(position, input).map(Into::into),)*
                }
            }

            pub fn margin(&self) -> Option<String> {
                match self { $(Answer::$variant(it) => it.margin(),)* }
            }

            pub fn describe(&self, span: Span) -> String {
                match self { $(Answer::$variant(it) => it.describe(span),)* }
            }

            pub fn point_out(&self, span: Span) -> String {
                match self { $(Answer::$variant(it) => it.point_out(span),)* }
            }

            pub fn advice(&self) -> &'static str {
                match self { $(Answer::$variant(it) => it.advice(),)* }
            }

            pub fn rarity(&self) -> u32 {
                match self { $(Answer::$variant(it) => it.rarity(),)* }
            }
        }

        $(
            impl From<factors::$file::Answer> for Answer {
                fn from(answer: factors::$file::Answer) -> Self {
                    Answer::$variant(answer)
                }
            }

            impl<'a> TryFrom<&'a Answer> for &'a factors::$file::Answer {
                type Error = ();

                fn try_from(answer: &'a Answer) -> Result<Self, ()> {
                    match answer {
                        Answer::$variant(it) => Ok(it),
                        _ => Err(()),
                    }
                }
            }
        )*
    };
}

// Tokens store a position in this list, and in each factor's `Answer`: add at the end only.
factors! {
    /// The date, the clock's resolution, and pauses.
    Clock = clock,
    /// The keys of hash maps and sets.
    Hash = hash,
    /// The system's random bytes.
    Random = random,
    /// Environment variables, and the CPU count.
    Env = env,
    /// Listing order, inode numbers, file times, and short reads and writes.
    Fs = fs,
    /// Heap and stack addresses.
    Layout = layout,
    /// The process id.
    Pid = pid,
    /// Which thread runs, and when.
    Schedule = schedule,
    /// Which other test runs before a test, or beside it.
    Order = order,
}

impl fmt::Display for Factor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Factor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Factor::ALL.iter().find(|factor| factor.name() == text.trim());
        found.copied().ok_or_else(|| {
            let names: Vec<_> = Factor::ALL.iter().map(|factor| factor.name()).collect();
            format!("there is no such factor; choose from {}", names.join(", "))
        })
    }
}

/// A set of factors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FactorSet(u16);

impl FactorSet {
    pub fn all() -> Self {
        Factor::ALL.iter().copied().collect()
    }

    pub fn only(factor: Factor) -> Self {
        FactorSet(1 << factor as u16)
    }

    pub fn contains(self, factor: Factor) -> bool {
        self.0 & Self::only(factor).0 != 0
    }

    pub fn union(self, other: Self) -> Self {
        FactorSet(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        FactorSet(self.0 & !other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn iter(self) -> impl Iterator<Item = Factor> {
        Factor::ALL.iter().copied().filter(move |factor| self.contains(*factor))
    }
}

impl FromIterator<Factor> for FactorSet {
    fn from_iter<I: IntoIterator<Item = Factor>>(factors: I) -> Self {
        factors.into_iter().map(Self::only).fold(Self::default(), Self::union)
    }
}
