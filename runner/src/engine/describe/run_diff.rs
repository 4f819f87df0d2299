//! Describes one of two runs, from where they part.

use super::frame::{answer, frame};
use crate::engine;
use crate::report::{Event, Side, text};

/// A report shows the start of each line, and `replay` the rest.
const LONGEST_LINE: usize = 200;
/// Room for the message of a failed `assert_eq!` with both its values.
const LONGEST_ENDING: usize = 600;

impl Side {
    pub(super) fn of(side: &engine::ComparedRun) -> Side {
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
