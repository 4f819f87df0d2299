//! The `order` factor: another test of the same binary runs before this one, or beside it.

pub use crate::answers::order::*;

use crate::sampling::rules::Rules;
use crate::stream::Rng;
use crate::{Deviation, SamplerInput, Span};

impl Rules for Answer {
    fn worth(input: SamplerInput) -> u64 {
        input.scope.other_tests.len() as u64
    }

    fn aimed(_: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        input.scope.other_tests.iter().map(|answer| vec![Deviation::throughout(answer.clone())]).collect()
    }

    fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        // The aimed worlds have tried every pairing, and a second test makes a run slower, so this is
        // rare.
        if let (Some(answer), true) = (rng.pick(&input.scope.other_tests), rng.one_in(16)) {
            world.push(Deviation::throughout(answer.clone()));
        }
    }

    fn simpler(&self, span: Span, _: SamplerInput) -> Vec<Deviation> {
        match self {
            Answer::After(_) => Vec::new(),
            Answer::Beside { test, .. } => vec![Deviation::new(Answer::After(test.clone()), span)],
        }
    }
}
