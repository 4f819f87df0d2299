//! How a cause was come by: the two runs that disagree, and the reduction.

use super::cause::Frame;
use super::describe::{answer, frame};
use super::{Factor, text};
use crate::engine;
use serde::{Deserialize, Serialize};

const LONGEST_LINE: usize = 200;
const LONGEST_ENDING: usize = 600;

/// One of two runs, from where they part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Side {
    /// Its first choices that the other run did not make alike.
    pub choices: Vec<Event>,
    /// Its first lines of output that the other run does not have.
    pub output: Vec<String>,
    /// How it fails or is stopped, unless it passes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ending: Option<String>,
}

/// One choice of one of two runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Event {
    /// The factor that it belongs to.
    pub factor: Factor,
    /// The answer, in words.
    pub answer: String,
    /// The innermost frame in the user's own code.
    #[serde(flatten)]
    pub frame: Frame,
}

/// The options of a reduction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Shrinking {
    /// What the sizes count: `deviating choices` or `steps`.
    pub unit: String,
    /// Each size that it had, in order.
    pub sizes: Vec<u64>,
}

impl Side {
    pub(super) fn of(side: &engine::Side) -> Side {
        let choices = side.choices.iter().map(|(asked, own)| Event {
            factor: asked.choice.question.factor,
            answer: answer(asked),
            frame: own.as_ref().map(frame).unwrap_or_default(),
        });
        let line = |line: &Vec<u8>| {
            text::cut(&text::decode(&line[..line.len().min(2 * LONGEST_LINE)]), LONGEST_LINE)
        };
        let passes = side.outcome == crate::wasm::Outcome::Pass;
        let ending = (!passes).then(|| text::cut(&side.outcome.to_string(), LONGEST_ENDING));
        Side { choices: choices.collect(), output: side.output.iter().map(line).collect(), ending }
    }
}

impl Shrinking {
    /// `None` if it had only one size.
    pub(super) fn of(unit: &str, sizes: &[u64]) -> Option<Shrinking> {
        (sizes.len() > 1).then(|| Shrinking { unit: unit.to_owned(), sizes: sizes.to_vec() })
    }
}
