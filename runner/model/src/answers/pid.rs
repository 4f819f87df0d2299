//! The questions of the `pid` factor, and its deviating answers.

use super::describe::Describe;
use crate::choice::CountsAsChoice;
use crate::{Extent, Factor, Question, Span};
use serde::{Deserialize, Serialize};

/// The question for the process id.
pub const ID: Question = Question::new(Factor::Pid, 0, Extent::Run);
/// Asked at a spawn, only so that the rules know that the test has children.
pub const SPAWN: Question = Question::new(Factor::Pid, 1, Extent::Each).counting(CountsAsChoice::Never);

/// An ordinary id of four digits, so that other worlds can have both fewer and more.
/// The id in the baseline.
pub const BASELINE: u32 = 4242;

/// The process id, where it is not the baseline's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Answer(pub u32);

impl Describe for Answer {
    fn question(&self) -> Question {
        ID
    }

    fn margin(&self) -> Option<String> {
        let side = if self.0 > BASELINE { "more" } else { "less" };
        Some(format!("the process id is {} or {side}", self.0))
    }

    fn describe(&self, _: Span) -> String {
        format!("the process id is {}", self.0)
    }

    fn rarity(&self) -> u32 {
        2
    }

    fn advice(&self) -> &'static str {
        "an id has one to seven digits: allow for all of them, or pass the id in"
    }
}
