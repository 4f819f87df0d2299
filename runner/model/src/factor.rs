//! The list of factors, and sets of them.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// Calls a macro with the list of factors, each as its variant and the name of its two files.
///
/// Tokens store positions in this list, and in each factor's `Answer`, so add only at the end.
macro_rules! with_factors {
    ($callback:ident) => {
        $callback! {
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
            /// When things arrive over TCP and UDP, and which ports sockets get.
            Net = net,
        }
    };
}
pub(crate) use with_factors;

macro_rules! define_factor {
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
        }
    };
}
with_factors!(define_factor);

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
