//! The questions of the `order` factor, and its deviating answers.

use super::describe::Describe;
use crate::choice::CountsAsChoice;
use crate::{Extent, Factor, Question, Span};
use serde::{Deserialize, Serialize};

/// Asked once, before the test, and only by a world that has an answer.
pub const OTHER_TEST: Question = Question::new(Factor::Order, 0, Extent::Run).counting(CountsAsChoice::Never);

/// A description names no more tests than this.
const MOST_NAMED: usize = 5;

/// Which other tests share the instance. In the baseline a test runs alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Answer {
    After(String),
    /// The other test runs on a thread of its own. A touch is a scheduling point at a static or a file.
    ///
    /// If `theirs` is given, the other test first runs up to its touch of that number. It runs the rest
    /// when this test reaches its touch number `ours`, or blocks.
    Beside {
        test: String,
        theirs: Option<u32>,
        ours: Option<u32>,
    },
    /// These run first, in this order. As under libtest, the run goes on if one of them fails.
    AfterAll(Vec<String>),
    /// Each of these has a thread of its own, and first runs up to its touch of that number. They go on when this test blocks.
    BesideAll {
        tests: Vec<String>,
        theirs: Vec<u32>,
    },
}

impl Answer {
    /// The names of the other tests.
    pub fn tests(&self) -> &[String] {
        match self {
            Answer::After(test) | Answer::Beside { test, .. } => std::slice::from_ref(test),
            Answer::AfterAll(tests) | Answer::BesideAll { tests, .. } => tests,
        }
    }
}

fn names(tests: &[String]) -> Vec<String> {
    let rest = (tests.len() > MOST_NAMED).then(|| format!("{} more", tests.len() - MOST_NAMED));
    tests.iter().take(MOST_NAMED).map(|test| format!("`{test}`")).chain(rest).collect()
}

impl Describe for Answer {
    fn question(&self) -> Question {
        OTHER_TEST
    }

    fn describe(&self, _: Span) -> String {
        match self {
            Answer::After(test) => format!("it runs after `{test}`"),
            Answer::Beside { test, .. } => format!("it runs at the same time as `{test}`"),
            Answer::AfterAll(tests) => format!("it runs after {}", names(tests).join(", then ")),
            Answer::BesideAll { tests, .. } => {
                format!("it runs at the same time as {}", names(tests).join(" and "))
            }
        }
    }

    fn rarity(&self) -> u32 {
        match self {
            Answer::After(_) | Answer::AfterAll(_) => 1,
            Answer::Beside { .. } => 2,
            Answer::BesideAll { .. } => 3,
        }
    }

    fn advice(&self) -> &'static str {
        match self {
            Answer::After(_) | Answer::AfterAll(_) => {
                "have each test set up what it needs, in a value or a directory of its own"
            }
            Answer::Beside { .. } | Answer::BesideAll { .. } => {
                "give each test state of its own, or have both hold one lock while they use it"
            }
        }
    }
}
