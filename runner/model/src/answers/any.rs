//! One type for the answers of all factors.

use super::describe::Describe;
use crate::factor::with_factors;
use crate::{Question, Span};
use serde::{Deserialize, Serialize};

macro_rules! define_answer {
    ($($(#[$doc:meta])* $variant:ident = $file:ident,)*) => {
        /// A deviating answer of any factor. Its methods are those of `Describe`.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Answer {
            $($variant(super::$file::Answer),)*
        }

        impl Answer {
            pub fn question(&self) -> Question {
                match self { $(Answer::$variant(it) => it.question(),)* }
            }

            pub fn resource(&self) -> &str {
                match self { $(Answer::$variant(it) => it.resource(),)* }
            }

            pub fn reseeded(&self, seed: u32) -> Option<Answer> {
                match self { $(Answer::$variant(it) => it.reseeded(seed).map(Into::into),)* }
            }

            pub fn margin(&self) -> Option<String> {
                match self { $(Answer::$variant(it) => it.margin(),)* }
            }

            pub fn delay(&self) -> Option<u64> {
                match self { $(Answer::$variant(it) => it.delay(),)* }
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
            impl From<super::$file::Answer> for Answer {
                fn from(answer: super::$file::Answer) -> Self {
                    Answer::$variant(answer)
                }
            }

            impl<'a> TryFrom<&'a Answer> for &'a super::$file::Answer {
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
with_factors!(define_answer);
