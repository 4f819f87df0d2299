//! The `order` factor: another test of the same binary runs before this one, or beside it.

use crate::choice::Counts;
use crate::factor::Rules;
use crate::stream::Rng;
use crate::{Deviation, Extent, Factor, Question, SamplerInput, Span};
use serde::{Deserialize, Serialize};

/// Asked once, before the test, and only by a world that has an answer.
pub const OTHER_TEST: Question = Question::new(Factor::Order, 0, Extent::Run).counting(Counts::Never);

/// Another test in the same instance. In the baseline a test is alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Answer {
    After(String),
    /// The other test runs on a thread of its own. It first runs up to its touch number `theirs`, if
    /// that is given. It runs the rest when this test reaches its touch number `ours`, or blocks.
    /// A touch is a point at a static or a file.
    Beside {
        test: String,
        theirs: Option<u32>,
        ours: Option<u32>,
    },
}

impl Answer {
    /// The other test's name.
    pub fn test(&self) -> &str {
        let (Answer::After(test) | Answer::Beside { test, .. }) = self;
        test
    }
}

impl Rules for Answer {
    fn question(&self) -> Question {
        OTHER_TEST
    }

    fn worth(input: SamplerInput) -> u64 {
        input.scope.other_tests.len() as u64
    }

    fn aimed(_: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        input.scope.other_tests.iter().map(|answer| vec![Deviation::throughout(answer.clone())]).collect()
    }

    fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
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

    fn describe(&self, _: Span) -> String {
        match self {
            Answer::After(test) => format!("it runs after `{test}`"),
            Answer::Beside { test, .. } => format!("it runs at the same time as `{test}`"),
        }
    }

    fn rarity(&self) -> u32 {
        match self {
            Answer::After(_) => 1,
            Answer::Beside { .. } => 2,
        }
    }

    fn advice(&self) -> &'static str {
        match self {
            Answer::After(_) => "have each test set up what it needs, in a value or a directory of its own",
            Answer::Beside { .. } => {
                "give each test state of its own, or have both hold one lock while they use it"
            }
        }
    }
}
