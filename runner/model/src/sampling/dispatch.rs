//! Passes each call of a [`Rules`] method on to the factor that it is about.

use crate::factor::with_factors;
use crate::sampling::rules::Rules;
use crate::stream::Rng;
use crate::{Answer, Deviation, Factor, SamplerInput, Scale, Span, factors};

macro_rules! dispatch {
    ($($(#[$doc:meta])* $variant:ident = $file:ident,)*) => {
        impl Factor {
            // It is public only for the engine, and no part of the API that `ndwasm::report` exports.
            #[doc(hidden)]
            pub fn worth(self, input: SamplerInput) -> u64 {
                match self { $(Factor::$variant => factors::$file::Answer::worth(input),)* }
            }

            pub(crate) fn aimed(self, rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
                match self { $(Factor::$variant => factors::$file::Answer::aimed(rng, input),)* }
            }

            pub(crate) fn draw(self, rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
                match self {
                    $(Factor::$variant => factors::$file::Answer::draw(rng, input, world),)*
                }
            }
        }

        impl Answer {
            pub fn simpler(&self, span: Span, input: SamplerInput) -> Vec<Deviation> {
                match self { $(Answer::$variant(it) => it.simpler(span, input),)* }
            }

            pub fn scale(&self, input: SamplerInput) -> Option<Scale> {
                match self { $(Answer::$variant(it) => it.scale(input),)* }
            }

            pub fn scaled(&self, position: u64, input: SamplerInput) -> Option<Answer> {
                match self {
                    $(Answer::$variant(it) => it.scaled(position, input).map(Into::into),)*
                }
            }
        }
    };
}
with_factors!(dispatch);
