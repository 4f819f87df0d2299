//! Keeps the traced choices, for `--trace` and to find the source line of a deviation.

use super::event::{Event, Origin, Stack};
use super::stream::Reader;
use ndwasm_model::Asked;

/// A traced choice, and the calls that led to it.
#[derive(Clone, Debug)]
pub struct Traced {
    pub asked: Asked,
    pub stack: Stack,
    /// The step of a harness in which it was made.
    pub step: Option<usize>,
}

#[derive(Default)]
pub struct ChoiceLog {
    pub choices: Vec<Traced>,
    step: Option<usize>,
}

impl Reader for ChoiceLog {
    fn read(&mut self, _: Origin, event: &Event) {
        match *event {
            Event::StepBegan => self.step = Some(self.step.map_or(0, |step| step + 1)),
            Event::Choice { asked, stack } => {
                self.choices.push(Traced { asked: asked.clone(), stack: stack.clone(), step: self.step })
            }
            _ => {}
        }
    }
}
