//! Deletes runs of lines.
//!
//! Contract: when it finds nothing, no single line can go.

use crate::reduce::evaluator::Evaluator;
use crate::reduce::passes::sweep::{ranges, sweep_text};

pub fn run(evaluator: &mut dyn Evaluator) {
    sweep_text(evaluator, |text| ranges(text.split_inclusive(|letter| *letter == b'\n').map(<[u8]>::len)));
}
