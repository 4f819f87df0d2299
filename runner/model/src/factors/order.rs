//! The `order` factor: other tests of the same binary run before this one, or beside it.

pub use crate::answers::order::*;

use crate::sampling::rules::Rules;
use crate::stream::Rng;
use crate::{Deviation, SamplerInput, Span};

/// A list of other tests is cut into at most this many parts, to see which of them can go.
const MOST_PARTS: usize = 64;

/// The list without one of its halves, then without one of its quarters, and so on.
fn shorter_lists<T: Clone>(tests: &[T]) -> impl Iterator<Item = Vec<T>> {
    let mut lengths = Vec::from_iter((1..=MOST_PARTS.ilog2()).map(|level| tests.len().div_ceil(1 << level)));
    lengths.dedup();
    lengths.into_iter().filter(|_| tests.len() > 1).flat_map(move |length| {
        let without = move |start| [&tests[..start], &tests[tests.len().min(start + length)..]].concat();
        (0..tests.len()).step_by(length).map(without)
    })
}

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
        if let (Some(answer), true) = (rng.pick(&input.scope.other_tests), rng.one_in(16))
            && !matches!(answer, Answer::AfterAll(_) | Answer::BesideAll { .. })
        {
            world.push(Deviation::throughout(answer.clone()));
        }
    }

    fn simpler(&self, span: Span, _: SamplerInput) -> Vec<Deviation> {
        match self {
            Answer::After(_) => Vec::new(),
            Answer::Beside { test, .. } => vec![Deviation::new(Answer::After(test.clone()), span)],
            Answer::AfterAll(tests) if let [test] = &tests[..] => {
                vec![Deviation::new(Answer::After(test.clone()), span)]
            }
            Answer::AfterAll(tests) => {
                shorter_lists(tests).map(|tests| Deviation::new(Answer::AfterAll(tests), span)).collect()
            }
            Answer::BesideAll { tests, theirs } if let ([test], [touch]) = (&tests[..], &theirs[..]) => {
                vec![Deviation::new(
                    Answer::Beside { test: test.clone(), theirs: Some(*touch), ours: None },
                    span,
                )]
            }
            Answer::BesideAll { tests, theirs } => {
                let fewer = shorter_lists(tests).zip(shorter_lists(theirs));
                let fewer = fewer.map(|(tests, theirs)| Answer::BesideAll { tests, theirs });
                [Answer::AfterAll(tests.clone())]
                    .into_iter()
                    .chain(fewer)
                    .map(|it| Deviation::new(it, span))
                    .collect()
            }
        }
    }
}
